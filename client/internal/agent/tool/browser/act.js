// What actions do inside a frame. What they throw is shown to the model.

// Mouse events are routed by the last frame drawn, so one must be drawn after scrolling.
const drawn = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(resolve));
    setTimeout(resolve, 1000);
  });

function usable(ref) {
  const node = element(ref);
  if (isDisabled(node)) throw `e${ref} is disabled`;
  return node;
}

function topmost(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let inner; (inner = hit?.shadowRoot?.elementFromPoint?.(x, y)) && inner !== hit; ) hit = inner;
  return hit;
}

const coveredBy = (hit) =>
  hit
    ? `<${hit.localName}> ${JSON.stringify(textOf(hit, 80))} is in the way; close it, or press Escape`
    : "the element is outside the window and cannot be scrolled to";

// aim returns a point at which a click reaches the element.
async function aim(ref) {
  const node = usable(ref);
  node.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  await drawn();
  // A checkbox is often hidden behind its label.
  const targets = [node, ...(node.labels ?? [])];
  const boxes = targets.flatMap((target) => [...target.getClientRects()]).filter((box) => box.width && box.height);
  if (!boxes.length) throw `e${ref} is not visible now; take a snapshot`;
  let hit;
  for (const box of boxes) {
    const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
    const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
    hit = topmost(x, y);
    // Over slotted text, the hit is the shadow root's host.
    if (targets.some((target) => holds(target, hit)) || (hit && hit === node.getRootNode().host)) return { x, y };
  }
  throw coveredBy(hit);
}

// through turns a point in an iframe into one in the frame around it.
async function through(ref, x, y) {
  const iframe = element(ref);
  await drawn();
  const [box, style] = [iframe.getBoundingClientRect(), getComputedStyle(iframe)];
  const scale = box.width / iframe.offsetWidth;
  x = box.left + (iframe.clientLeft + parseFloat(style.paddingLeft) + x) * scale;
  y = box.top + (iframe.clientTop + parseFloat(style.paddingTop) + y) * scale;
  if (topmost(x, y) !== iframe) throw coveredBy(topmost(x, y));
  return { x, y };
}

function focus(ref) {
  const node = usable(ref);
  node.focus();
  if (node.getRootNode().activeElement !== node) throw `e${ref} cannot take the keyboard; it is hidden, behind a dialog, or no control`;
  return node;
}

function announce(node) {
  for (const type of ["input", "change"]) node.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

// textField returns an element that takes text, and whether it is a form's field.
function textField(ref) {
  const node = element(ref);
  const isField = is(node, "textarea, input") && !["button", "checkbox", "radio", "file"].includes(roleOf(node));
  if (!isField && !node.isContentEditable) throw `e${ref} is not a text field; use click or select`;
  if (node.readOnly) throw `e${ref} is read-only`;
  return { node, isField };
}

// fill sets a field that takes no typing, and returns true. In any other it selects the content.
function fill(ref, text) {
  const { node, isField } = textField(ref);
  focus(ref);
  if (!isField) return getSelection().selectAllChildren(node), false;
  if (!["date", "time", "datetime-local", "month", "week", "color", "range"].includes(node.type)) return node.select(), false;
  const before = node.value;
  node.value = text;
  if (text && !node.value) {
    node.value = before;
    throw `e${ref} is a ${node.type} field; write its value in the ISO way, as in 2030-12-31T23:59`;
  }
  announce(node);
  return true;
}

function choose(ref, names) {
  const node = usable(ref);
  if (!(node instanceof HTMLSelectElement)) throw `e${ref} is not a select; click it, and then click the option`;
  if (names.length > 1 && !node.multiple) throw `e${ref} takes one option only`;
  const options = [...node.options].filter((option) => !isDisabled(option));
  const chosen = names.map((name) => {
    const option =
      options.find((o) => squash(o.label).toLowerCase() === squash(name).toLowerCase()) ?? options.find((o) => o.value === name);
    if (!option) throw `e${ref} has no option ${JSON.stringify(name)}; it has ${cut(options.map((o) => o.label).join(" | "), 4000)}`;
    return option;
  });
  for (const option of node.options) option.selected = chosen.includes(option);
  announce(node);
}

// scroll moves what holds the element, or else what is in the middle of the window.
async function scroll(ref, way) {
  const node = ref ? element(ref) : topmost(innerWidth / 2, innerHeight / 2);
  const whole = document.scrollingElement ?? document.documentElement;
  const scrolls = (n) => n instanceof Element && n.scrollHeight > n.clientHeight && /auto|scroll/.test(getComputedStyle(n).overflowY);
  let pane = !ref && whole.scrollHeight > whole.clientHeight ? whole : node;
  while (pane && !scrolls(pane)) pane = parent(pane);
  pane ??= whole;
  const step = pane.clientHeight * 0.9;
  const top = { down: pane.scrollTop + step, up: pane.scrollTop - step, top: 0, bottom: pane.scrollHeight }[way];
  if (way) pane.scrollTo({ top, behavior: "instant" });
  else node.scrollIntoView({ block: "center", behavior: "instant" });
  await drawn();
  const from = Math.round(pane.scrollTop);
  return `in view: pixels ${from} to ${from + pane.clientHeight} of ${pane.scrollHeight}`;
}

// foresee says what an action would meet: the element, or without a ref the one that has the keyboard.
function foresee(ref, action) {
  const node = ref ? usable(ref) : document.activeElement;
  if (action === "type") textField(ref);
  const isControl = node && node !== document.body;
  const role = isControl ? roleOf(node) : "";
  return { address: location.href, role: isControl ? role || "element" : "", name: isControl ? nameOf(node, role) : "" };
}
