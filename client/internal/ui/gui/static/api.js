// Talks to the server.

/** @typedef {{index: number, html: string, kept: number, side: string}} Row kept counts the leading blocks of an answer that html leaves out */
/** @typedef {{number: number, text: string, images: {name: string, url: string}[], instead: string}} Unsent */

/**
 * @typedef {object} Update
 * @property {Record<string, string>} regions the new HTML of the elements that changed, by id
 * @property {number} epoch moves when the rows are those of another chat
 * @property {Row[]} rows the rows that are new or changed
 * @property {string} page the kind of page in view
 * @property {string} place tells one page from another, whatever its query
 * @property {string} query
 * @property {string} search the hint of the page's search field, if it has one
 * @property {string} title
 * @property {boolean} busy
 * @property {boolean} resumable
 * @property {string} toast
 * @property {string} alert
 * @property {string} composing the chat that the composer writes to; empty for a new one, and while another is being opened
 * @property {Unsent[]} unsent the messages that have come back to this window since the last update
 * @property {number} jobs how many background jobs closing the window would end
 * @property {boolean} left the person has chosen to leave
 */

/** Thrown when this page has no credential that the server takes. */
export class Refused extends Error {}

// The server keeps a view for each name. A copy of a tab gets its storage too, so a name is there only between a page's end and its reload.
const name = sessionStorage.getItem("window") ?? crypto.randomUUID();

/** Says that this page shows the same view as the one before it. */
export const reloaded = sessionStorage.getItem("window") !== null;
sessionStorage.removeItem("window");
addEventListener("pagehide", () => sessionStorage.setItem("window", name));

/** Trades the address's token for the credential, if there is one. */
export async function enter() {
  const token = location.hash.slice(1);
  history.replaceState(null, "", "/");
  if (token) {
    const response = await fetch("/enter", { method: "POST", headers: { Authorization: `Bearer ${token}` } });
    if (response.ok) localStorage.setItem("credential", await response.json());
  }
}

/**
 * @param {string} path
 * @param {object} [body]
 */
async function request(path, body) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("credential")}`, "Agent-Code-Window": name };
  const response = await fetch(`/api/${path}`, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  if (!response.ok) throw new (response.status === 401 ? Refused : Error)(await response.text());
  return response;
}

/**
 * Asks for something that changes nothing.
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function ask(path, body) {
  return (await request(path, body)).json();
}

/** @type {Promise<unknown>} */
let last = Promise.resolve();

/**
 * Does something, after all that was done before it.
 * @param {string} verb
 * @param {object} [body]
 */
export function act(verb, body = {}) {
  const done = last.then(() => ask(verb, body));
  last = done.catch(() => {});
  return done;
}

/**
 * Follows the event stream until it breaks. EventSource cannot send the credential.
 * @param {(update: Update) => void} apply
 * @param {number} unsent how many messages have come back so far
 */
export async function follow(apply, unsent) {
  const reader = (await request(`events?unsent=${unsent}`)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    for (const line of lines) if (line) apply(JSON.parse(line.slice("data: ".length)));
  }
}
