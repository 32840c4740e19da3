// What read.js and act.js share. The three files are the body of one function, which runs
// afresh for each call; only the refs last, as long as their document does.

// A symbol, because an element's id would show up under any plain name.
const refs = (globalThis[Symbol.for("refs")] ??= { ofElement: new WeakMap(), elements: new Map() });
let nextRef = 0;

function refOf(node) {
  if (!refs.ofElement.has(node)) {
    refs.ofElement.set(node, nextRef);
    refs.elements.set(nextRef++, new WeakRef(node));
  }
  return refs.ofElement.get(node);
}

function element(ref) {
  const node = refs.elements.get(ref)?.deref();
  if (!node?.isConnected) throw `e${ref} is no longer on the page; take a snapshot`;
  return node;
}

const squash = (text) => String(text ?? "").replace(/\s+/g, " ").trim();
// A cut takes the whole of a word that may be a token, since a part of one could not be masked.
const cut = (text, limit) => {
  if (text.length <= limit) return text;
  const kept = text.slice(0, limit).replace(/(?<![\w-])[\w-]{16,}$/, (word) => (/\d/.test(word) ? "" : word));
  return kept.toWellFormed() + "…";
};

// A form's fields hide its properties of the same name, so these go by the prototypes.
const is = (node, selector) => Element.prototype.matches.call(node, selector);
const attribute = (node, name) => Element.prototype.getAttribute.call(node, name);
const childNodesOf = Object.getOwnPropertyDescriptor(Node.prototype, "childNodes").get;

// The children as they are drawn, through shadow roots and slots.
function children(node) {
  if (node.shadowRoot instanceof ShadowRoot) return node.shadowRoot.childNodes;
  if (node instanceof HTMLSlotElement && node.assignedNodes().length) return node.assignedNodes();
  if (node instanceof HTMLDetailsElement && !node.open) return node.querySelectorAll(":scope > summary");
  return childNodesOf.call(node);
}

const parent = (node) => node.assignedSlot ?? node.parentNode ?? node.host;

function holds(outer, node) {
  while (node && node !== outer) node = parent(node);
  return !!node;
}

// The style of an element that takes part in the page, or else null.
function styleOf(node) {
  if (!(node instanceof Element) || ["script", "style", "noscript", "head"].includes(node.localName)) return null;
  const style = getComputedStyle(node);
  return style.display === "none" || (style.contentVisibility === "hidden" && node.localName !== "details") ? null : style;
}

const isFrame = (node) => node.localName === "iframe" || node.localName === "frame";
const isDisabled = (node) => is(node, ":disabled, [aria-disabled=true]");
const isInline = (style) => style.display.startsWith("inline") || style.display === "contents";

// The words that an element shows, with the names of its pictures.
function textOf(node, limit = 300) {
  let text = "";
  const visit = (child, visible) => {
    if (text.length > limit * 4) return;
    if (child instanceof Text) return void (text += visible ? child.data.replace(/\s+/g, " ") : "");
    const style = styleOf(child);
    if (!style || (child !== node && is(child, "select, textarea, [aria-hidden=true]"))) return;
    const gap = isInline(style) && child.localName !== "br" ? "" : " ";
    const label = child !== node && (attribute(child, "aria-label") || attribute(child, "alt"));
    text += gap;
    if (label) text += ` ${label} `;
    else for (const inner of children(child)) visit(inner, style.visibility === "visible");
    text += gap;
  };
  visit(node, true);
  return cut(squash(text), limit);
}
