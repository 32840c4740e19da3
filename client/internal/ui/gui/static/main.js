// Puts the server's updates in place, and passes clicks and keys on.
import { act, ask, enter, follow, Refused } from "./api.js";
import * as composer from "./composer.js";
import * as dialog from "./dialog.js";
import { all, fill, one, toast } from "./dom.js";
import * as find from "./find.js";
import "./keys.js";
import * as log from "./log.js";
import * as place from "./place.js";

/** @type {HTMLInputElement} */
const search = one("#search");
/** @type {import("./api.js").Update | undefined} */
let shown;
let unseen = false;
let searchTimer = 0;

/** @param {import("./api.js").Update} update */
function apply(update) {
  const moved = update.place !== shown?.place;
  const inChat = update.page === "chat";
  const switched = update.composing !== shown?.composing;
  if (moved && shown) place.leave(shown, update);
  shown = update;
  one("#gone").hidden = true;
  [one("#chat").hidden, one("#page").hidden] = [!inChat, inChat];
  // A dialog that closes gives the focus back, which the other regions then keep.
  const { dialog: modal, ...regions } = update.regions;
  if (modal !== undefined) dialog.show(modal);
  /** @type {HTMLInputElement} */
  const explaining = one("#approval form:not([data-closed]) input[type=text]");
  if ((regions.approval !== undefined || switched) && explaining?.value) {
    composer.append(explaining.value);
    explaining.value = "";
  }
  for (const [id, html] of Object.entries(regions)) fill(one(`#${id}`), html);
  if (switched) one("#chat-list [aria-current]")?.scrollIntoView({ block: "nearest" });
  log.apply(update);
  composer.apply(update);
  [one("#stop").hidden, one("#continue").hidden] = [!update.busy, update.busy || !update.resumable];
  [search.hidden, search.placeholder] = [!update.search, update.search];
  if (moved) arrive(update);
  else if (!document.activeElement?.checkVisibility() || (document.activeElement === document.body && getSelection()?.isCollapsed)) takeFocus();
  place.settle(update);
  if (update.regions.approval) one("#approval input")?.focus();
  if (update.toast) toast(update.toast);
  if (update.alert && !document.hasFocus()) notify(update.alert);
  else if (update.alert && !inChat && !update.toast) toast(`${update.alert}.`);
  showTitle();
  if (update.left) close();
}

/** @param {import("./api.js").Update} update */
function arrive({ page, query }) {
  const current = ["review", "worktree", "history", "activity", "jobs"].includes(page) ? "chat" : page;
  for (const button of all("#sidebar [data-page]")) button.ariaCurrent = button.dataset.page === current ? "page" : null;
  search.value = query;
  one("#page").scrollTop = 0;
  takeFocus();
}

function takeFocus() {
  if (shown?.page === "chat") composer.focus();
  else one("#page").focus({ preventScroll: true });
}

function showTitle() {
  const title = `${unseen ? "● " : ""}${shown?.title} – Agent Code`;
  if (document.title !== title) document.title = title;
}

/** @param {string} text */
async function notify(text) {
  unseen = true;
  if (await ask("notify", {})) return;
  if ((await Notification.requestPermission()) === "granted") new Notification("Agent Code", { body: text }).onclick = () => focus();
}

/** @param {string} text */
async function copy(text) {
  if (text) await navigator.clipboard.writeText(text);
  toast(text ? "Copied." : "There is no answer to copy yet.");
}

/**
 * Switches a class of the body, and remembers that.
 * @param {string} name
 */
function toggle(name) {
  document.body.classList.toggle(name);
  localStorage.setItem("view", document.body.className);
}

/**
 * What the page does itself for a control's data-do. Any other value is a verb of the server's.
 * @type {Record<string, (data: DOMStringMap, control: HTMLElement) => unknown>}
 */
const local = {
  go: ({ page, item = "", anchor }) => {
    search.value = ""; // The page in view starts afresh too.
    if (anchor) place.awaitHeading(item, anchor);
    return act("go", { page, item });
  },
  open: ({ item }) => act("open", { item }).then(composer.focus),
  heading: ({ anchor = "" }, control) => place.showHeading(control.closest(".prose") ?? control, anchor),
  send: composer.send,
  say: ({ text }) => act("send", { text }),
  model: () => act("send", { text: "/model" }),
  attach: composer.chooseImages,
  edit: ({ id, event }) => composer.edit(Number(id), event ?? ""),
  "edit-cancel": composer.cancelEdit,
  copy: async ({ id }) => copy((await ask("source", { id: Number(id) })).text),
  "copy-code": (_, control) => copy(control.closest("figure")?.querySelector("code")?.textContent ?? ""),
  expand: (_, control) => control.closest(".row")?.querySelector("details")?.toggleAttribute("open", true),
  find: find.open,
  "find-step": ({ id }) => find.step(Number(id)),
  "find-close": find.close,
  latest: log.latest,
  panel: () => toggle("panel-switched"),
  split: () => toggle("unified"),
  reveal: ({ id }) => {
    one(`#file-${id}`).scrollIntoView();
    one(`#file-${id}`).focus({ preventScroll: true });
  },
};

document.addEventListener("click", (event) => {
  // The second half of a double click would land on what the first brought: the next question, or Keep in the place of Revert.
  if (event.detail > 1 && event.target instanceof Element && event.target.closest(".question button, [data-do=press], #stop, #continue")) return event.preventDefault();
  const control = event.target instanceof Element && event.target.closest("[data-do]");
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  const { do: verb = "", id = 0 } = control.dataset;
  if (verb === "dismiss") control.closest("form")?.setAttribute("data-closed", "");
  if (verb === "new" || verb === "continue") composer.focus();
  if (local[verb]) local[verb](control.dataset, control);
  else act(verb, { id: Number(id) });
});

search.addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => act("search", { text: search.value }), 120);
});
addEventListener("focus", () => {
  unseen = false;
  if (shown) showTitle();
});
// The browser asks in words of its own, so the page says what is at stake.
addEventListener("beforeunload", (event) => {
  if (!shown?.jobs || shown.left || !one("#gone").hidden) return;
  event.preventDefault();
  toast(`Closing this window ends ${shown.jobs === 1 ? "a background job" : `${shown.jobs} background jobs`}. /jobs lists them.`);
});
// A new launch address differs only in its hash, which loads nothing.
addEventListener("hashchange", () => location.reload());
addEventListener("error", (event) => event.error && toast(event.error.message));
addEventListener("unhandledrejection", (event) => toast(event.reason.message));

document.body.className = localStorage.getItem("view") ?? "";
await enter();
for (let refused = false; !refused; await new Promise((resolve) => setTimeout(resolve, 1000))) {
  log.forget();
  refused = await follow(apply, composer.takenBack()).then(() => false, (error) => error instanceof Refused);
  one("#gone").hidden = false;
  one("#gone").textContent = refused ? "This address works only once. Run agent-code gui for another." : "Agent Code does not answer. If it has ended, run agent-code gui again.";
}
