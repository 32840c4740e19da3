// Find in the chat. The server searches and counts, since most rows of a long chat are not in the page.
import { act } from "./api.js";
import { all, one } from "./dom.js";
import { atEnd, follow, reach, rowAt } from "./log.js";

const bar = one("#finder");
/** @type {HTMLInputElement} */
const input = one("input", bar);

/** The elements that hold what the server searches. No match leads from one into another. */
const blocks = ".prose :is(p, li, h1, h2, h3, h4, h5, h6, th, td), pre, .text, .bubble, summary b, .diff code, .changes code";
/** In these a line break is shown as one. Elsewhere it is a space. */
const verbatim = "pre, .text, .bubble";

/** Counts the steps, so that the answer to one that has been overtaken is dropped. */
let steps = 0;

export function open() {
  bar.hidden = false;
  input.focus();
  input.select();
}

export function close() {
  bar.hidden = true;
  steps++;
  act("find", { text: "" });
  if (atEnd()) follow(true);
  CSS.highlights.clear();
  one("textarea").focus();
}

/**
 * Joins a row's text as it is shown, and notes where each of its nodes starts.
 * @param {HTMLElement} row
 */
function textOf(row) {
  /** @type {{node: Text, start: number}[]} */
  const nodes = [];
  let text = "";
  let last = null;
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node instanceof HTMLBRElement) text += "\n";
    const block = node.parentElement?.closest(blocks);
    if (!(node instanceof Text) || !block || node.parentElement?.closest("figcaption, .aside")) continue;
    if (block !== last) text += "\n";
    last = block;
    nodes.push({ node, start: text.length });
    text += block.matches(verbatim) ? node.data : node.data.replaceAll("\n", " ");
  }
  return { text, nodes };
}

/**
 * Finds the matches in a row, in the order in which the server counts them.
 * @param {HTMLElement | null} row
 * @param {RegExp} pattern
 */
function rangesIn(row, pattern) {
  if (!row) return [];
  const { text, nodes } = textOf(row);
  let at = 0;
  return [...text.matchAll(pattern)].map((match) => {
    const [range, end] = [new Range(), match.index + match[0].length];
    while (nodes[at + 1]?.start <= match.index) at++;
    range.setStart(nodes[at].node, match.index - nodes[at].start);
    while (nodes[at + 1]?.start < end) at++;
    range.setEnd(nodes[at].node, end - nodes[at].start);
    return range;
  });
}

/** @param {string} query */
function patternOf(query) {
  const literal = (/** @type {string} */ word) => word.replace(/[^\p{L}\p{N}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);
  return new RegExp(query.split(/[ \t]+/).map(literal).join("[ \\t]+"), "giu");
}

/**
 * Brings a match to the middle of each box that scrolls around it, such as a long output and then the chat.
 * @param {Range} range
 */
function reveal(range) {
  for (let box = range.startContainer.parentElement; box?.closest("#log"); box = box.parentElement) {
    const [match, frame] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    box.scrollTop += match.top - frame.top - box.clientHeight / 2;
    if (match.left < frame.left || match.right > frame.right) box.scrollLeft += match.left - frame.left - box.clientWidth / 2;
  }
}

/** @param {number} direction */
export async function step(direction) {
  const [text, own] = [input.value, ++steps];
  /** @type {{row: number, nth: number, number: number, total: number}} */
  const match = await act("find", { text, id: direction });
  if (match.total) await reach(match.row);
  if (own !== steps) return;
  one("output", bar).textContent = match.total ? `${match.number} of ${match.total}` : text && "No match";
  CSS.highlights.clear();
  const row = rowAt(match.row);
  if (!match.total || !row) return;

  for (const details of all("details", row)) details.toggleAttribute("open", true);
  const pattern = patternOf(text);
  const marks = new Highlight();
  for (let index = match.row - 30; index <= match.row + 30; index++) {
    for (const range of rangesIn(rowAt(index), pattern)) marks.add(range);
  }
  CSS.highlights.set("match", marks);
  follow(false);
  const current = rangesIn(row, pattern)[match.nth];
  if (!current) return row.scrollIntoView({ block: "center" });
  CSS.highlights.set("current", new Highlight(current));
  reveal(current);
}

input.addEventListener("input", () => step(-1));

bar.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target === input) step(event.shiftKey ? 1 : -1);
  else if (event.key === "Escape") close();
  else return;
  event.preventDefault();
});
