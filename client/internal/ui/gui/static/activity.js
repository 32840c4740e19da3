// The panel of tool calls, the newest first. It gets the earlier ones of a long chat as its end comes into view.
import { ask } from "./api.js";
import { morph, one, parse } from "./dom.js";

const list = one("#activity");

/** The calls from this row on come down the event stream. */
let first = 0;

const end = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting && target instanceof HTMLElement) load(target);
}, { root: one("aside"), rootMargin: "300px" });

/**
 * Starts afresh, for a chat whose rows come from that one on.
 * @param {number} from
 */
export function begin(from) {
  first = from;
  end.disconnect();
  list.replaceChildren();
  awaitEarlier(from);
}

/** @param {import("./api.js").Row} row */
export function apply(row) {
  const entry = list.querySelector(`[data-index="${row.index}"]`);
  if (entry) morph(entry, one("li", parse(row.side)));
  else if (row.index >= first) list.prepend(parse(row.side));
}

/** @param {number} before */
function awaitEarlier(before) {
  if (before === 0) return;
  const gap = document.createElement("li");
  gap.dataset.before = String(before);
  list.append(gap);
  end.observe(gap);
}

/** @param {HTMLElement} gap */
async function load(gap) {
  end.unobserve(gap);
  /** @type {{html: string, before: number}} */
  const earlier = await ask(`activity?before=${gap.dataset.before}`);
  if (!gap.isConnected) return;
  gap.replaceWith(parse(earlier.html));
  awaitEarlier(earlier.before);
}
