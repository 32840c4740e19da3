// The chat's rows. In a long chat, each batch of earlier rows is a gap until it comes into view.
import * as activity from "./activity.js";
import { ask } from "./api.js";
import { all, morph, morphChildren, one, parse } from "./dom.js";

const log = one("#log");
const rows = one("#rows");
const batch = 80;

let epoch = -1;
/** The rows from here on came down the event stream. */
let first = 0;
let following = true;
let lastTop = 0;
/** @type {WeakMap<HTMLElement, Promise<void>>} */
const loading = new WeakMap();
const gaps = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting && target instanceof HTMLElement) close(target);
}, { root: log, rootMargin: "600px" });

/** @param {number} index */
export function rowAt(index) {
  return /** @type {HTMLElement | null} */ (rows.querySelector(`:scope > [data-index="${index}"]`));
}

export function latest() {
  follow(true);
  settle();
}

/** @param {boolean} on */
export function follow(on) {
  following = on;
  one("#latest").hidden = on;
}

export function atEnd() {
  return log.scrollHeight - log.scrollTop - log.clientHeight < 8;
}

function settle() {
  if (following) log.scrollTop = log.scrollHeight;
  lastTop = log.scrollTop;
}

/** Makes the next update start afresh, as the server does for a new stream. */
export function forget() {
  epoch = -1;
}

/** @param {import("./api.js").Update} update */
export function apply(update) {
  const afresh = update.epoch !== epoch;
  if (afresh) begin(update);
  for (const row of update.rows) {
    const [fresh, old] = [one(".row", parse(row.html)), afresh ? null : rowAt(row.index)];
    fresh.querySelector("details")?.toggleAttribute("open", Boolean(old?.querySelector("details[open]")));
    if (old && row.kept) morphChildren(one(".prose", old), one(".prose", fresh), row.kept);
    else if (old) morph(old, fresh);
    else if (row.index >= first) rows.append(fresh);
    activity.apply(row);
  }
  if (afresh) latest();
}

/** @param {import("./api.js").Update} update */
function begin(update) {
  [epoch, first] = [update.epoch, update.rows[0]?.index ?? 0];
  gaps.disconnect();
  rows.replaceChildren();
  activity.begin(first);
  for (let to = first; to > 0; to -= batch) {
    const gap = Object.assign(document.createElement("div"), { className: "gap" });
    Object.assign(gap.dataset, { from: Math.max(0, to - batch), to });
    rows.prepend(gap);
    gaps.observe(gap);
  }
}

/**
 * Puts a gap's rows in its place, without moving what the reader sees below it.
 * @param {HTMLElement} gap
 */
function close(gap) {
  const load = async () => {
    /** @type {import("./api.js").Row[]} */
    const earlier = await ask(`rows?from=${gap.dataset.from}&to=${gap.dataset.to}`).finally(() => loading.delete(gap));
    if (!gap.isConnected) return;
    const above = gap.getBoundingClientRect().bottom < log.getBoundingClientRect().bottom;
    const fromEnd = log.scrollHeight - log.scrollTop;
    gaps.unobserve(gap);
    gap.replaceWith(parse(earlier.map((row) => row.html).join("")));
    if (above) log.scrollTop = log.scrollHeight - fromEnd;
    settle();
  };
  return loading.get(gap) ?? loading.set(gap, load()).get(gap);
}

/**
 * Brings in a row and its neighbours.
 * @param {number} index
 */
export function reach(index) {
  const near = all(".gap", rows).filter(({ dataset }) => Number(dataset.from) <= index + 30 && Number(dataset.to) > index - 30);
  return Promise.all(near.map(close));
}

log.addEventListener("scroll", () => {
  // Growth below moves nothing, so only a move upwards is the reader's.
  if (atEnd()) follow(true);
  else if (log.scrollTop < lastTop) follow(false);
  lastTop = log.scrollTop;
});

const growth = new ResizeObserver(settle);
for (const element of [log, rows, one("#progress")]) growth.observe(element);
