// Talking to the workbench's server. Every tab asks for its status, which keeps the tabs in step.
/** @import { Edit } from "spotcore/tools.js" */
import { byId } from "spotcore/dom.js";

/** @typedef {{quantity: string, value: number, x: number, y: number}} Marker */
/**
 * @typedef {object} StudyStatus
 * @property {string} version another whenever the numbers have changed
 * @property {string} layout another whenever the page must be built anew
 * @property {string} headline
 * @property {{max_q: number | null, max_p: number | null, min_fold: number}} criteria
 * @property {Edit[]} edits all that are on disk
 * @property {Marker[]} markers
 * @property {string[]} files that can be downloaded
 * @property {string} folder where they lie
 * @property {boolean} isWritten whether the results were written from this version
 */
/**
 * @typedef {object} Status
 * @property {{title: string, stage: string, done: number, total: number, canCancel: boolean} | null} job
 * @property {string} problem why the latest job failed
 * @property {StudyStatus | null} study
 */

const BUSY_POLL_MS = 100;
const IDLE_POLL_MS = 1000;
const UNREACHABLE = "The workbench does not answer. All that was shown as saved is on disk; start it again to go on.";

/** @type {((status: Status) => void)[]} */
const watchers = [];
/** @type {Promise<unknown>} Changes and questions go in turn, so that no answer overtakes a later one. */
let queue = Promise.resolve();
let unsent = 0;
let timer = 0;
let lastProblem = "";

/** @param {string} text */
export function showProblem(text) {
  byId("problem-text").textContent = text;
  byId("problem").hidden = !text;
}

/**
 * The response; or null, once the reason has been shown.
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function ask(path, options) {
  const response = await fetch(path, options).catch(() => null);
  if (response?.ok) return response;
  showProblem(response ? await response.text() : UNREACHABLE);
  return null;
}

/**
 * Ask for a change. It is on disk when the promise gives an answer; null means that it was refused.
 * @param {string} path
 * @param {unknown} [content] a file, or else sent as JSON
 * @param {() => void} [onAnswer] called before the watchers hear of the change
 */
export function send(path, content, onAnswer) {
  countUnsent(1);
  const answered = queue.then(async () => {
    const response = await ask(path, {
      method: "POST",
      body: content instanceof Blob ? content : JSON.stringify(content),
    });
    if (response) showProblem("");
    lastProblem = "";
    const status = await fetchStatus();
    countUnsent(-1);
    byId("saved").textContent = unsent ? "Saving…" : response && status?.study ? "Saved" : "";
    onAnswer?.();
    publish(status);
    return response?.json() ?? null;
  });
  queue = answered.catch(reportError);
  return answered;
}

/** @param {(status: Status) => void} watcher */
export function watchStatus(watcher) {
  watchers.push(watcher);
  poll();
}

/** @param {number} step */
function countUnsent(step) {
  unsent += step;
  document.body.dataset.sending = unsent ? "true" : "";
  if (unsent) byId("saved").textContent = "Saving…";
}

function poll() {
  queue = queue.then(async () => publish(await fetchStatus())).catch(reportError);
}

/** @returns {Promise<Status | undefined>} */
async function fetchStatus() {
  return (await ask("status"))?.json();
}

/** @param {Status | undefined} status */
function publish(status) {
  clearTimeout(timer);
  timer = setTimeout(poll, status?.job ? BUSY_POLL_MS : IDLE_POLL_MS);
  if (!status) return;
  if (status.problem !== lastProblem) showProblem(status.problem);
  lastProblem = status.problem;
  for (const watcher of watchers) watcher(status);
}

window.addEventListener("beforeunload", (event) => unsent && event.preventDefault());
