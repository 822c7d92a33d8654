// The coverage report: stepping through the uncertain calls, changing them, and the coverage that follows.
import { byId, control, download, element, withStorage } from "spotcore/dom.js";

/** @typedef {{spot: number, x: number, y: number, on_gel: boolean}} Spot */
/** @typedef {{name: string, calls: string[], scores: number[]}} Blot With a call and a score for each spot. */
/** @typedef {{blot: string, spot: number, call: string}} CallEdit */
/** @typedef {{blot: Blot, row: number}} Place A spot on a blot. */

const RING_SHARE = 1 / 110; // the ring's radius, as a share of the gel's longer side

/** @type {{spots: Spot[], blots: Blot[], file: {edits: CallEdit[]}}} */
const { spots, blots, file } = JSON.parse(byId("data").textContent ?? "");
const storageKey = JSON.stringify([
  location.pathname,
  file,
  blots.map((blot) => [blot.name, blot.scores.slice(0, 50)]),
]);
const remembered = JSON.parse(withStorage((storage) => storage.getItem(storageKey)) ?? "{}");
/** @type {CallEdit[]} */
let edits = remembered.edits ?? file.edits;
/** @type {string} The JSON of the edits as they were last saved. */
let saved = remembered.saved ?? JSON.stringify(file.edits);
/** @type {Place[]} Those that the scores leave uncertain, and any others that were changed or chosen. */
const listed = blots.flatMap((blot) =>
  spots.map((_, row) => ({ blot, row })).filter((place) => blot.calls[place.row] === "uncertain" || editOf(place)),
);
let chosen = 0;

/** @param {Place} place */
function editOf({ blot, row }) {
  return edits.find((edit) => edit.blot === blot.name && edit.spot === spots[row].spot);
}

/** @param {Place} place */
function callOf(place) {
  return editOf(place)?.call ?? place.blot.calls[place.row];
}

/** In percent, by the report's formula. @param {Blot[]} together */
function coverage(together) {
  let found = 0;
  let counted = 0;
  for (const [row, spot] of spots.entries()) {
    const calls = together.map((blot) => callOf({ blot, row }));
    if (calls.includes("present")) found++;
    if (calls.includes("present") || (spot.on_gel && calls.some((call) => call !== "off_blot"))) counted++;
  }
  return `${((100 * found) / counted).toFixed(1)}%`;
}

/** @param {string} call */
function decide(call) {
  const place = listed[chosen];
  if (!place || (call === "uncertain" && !spots[place.row].on_gel)) return;
  const earlier = editOf(place);
  edits = edits.filter((edit) => edit !== earlier);
  if (call !== place.blot.calls[place.row]) edits.push({ blot: place.blot.name, spot: spots[place.row].spot, call });
  choose(chosen + 1);
}

/** @param {number} position in the list */
function choose(position) {
  chosen = Math.max(0, Math.min(position, listed.length - 1));
  withStorage((storage) => storage.setItem(storageKey, JSON.stringify({ edits, saved })));
  showList();
  showCloseUps();
  const shares = blots.map((blot) => `${blot.name}: ${coverage([blot])}`);
  if (blots.length > 1) shares.push(`any blot: ${coverage(blots)}`);
  byId("following").textContent = `Coverage now, ${shares.join(" · ")}`;
  control("save").disabled = JSON.stringify(edits) === saved && !edits.length;
}

function showList() {
  const lines = listed.map((place, position) => {
    const words = `${blots.length > 1 ? `${place.blot.name}, ` : ""}spot ${spots[place.row].spot}: ${callOf(place)}`;
    const link = element("a", { href: "#calls", "aria-current": position === chosen }, words);
    link.onclick = () => choose(position);
    return element("li", {}, link);
  });
  const list = byId("uncertain");
  list.replaceChildren(...(lines.length ? lines : ["No call is uncertain."]));
  list.scrollTop = (list.scrollHeight * chosen) / (lines.length || 1) - list.clientHeight / 2;
}

function showCloseUps() {
  const { blot, row } = listed[chosen] ?? { blot: blots[0], row: 0 };
  const { spot, x, y } = spots[row];
  const picture = /** @type {SVGImageElement} */ (document.querySelector(`[data-blot="${blots.indexOf(blot)}"] image`));
  const longest = Math.max(picture.width.baseVal.value, picture.height.baseVal.value);
  const side = longest / 2 ** control("zoom").valueAsNumber;
  const shown = /** @type {SVGImageElement} */ (byId("blot-close-up").querySelector("image"));
  if (shown.href.baseVal !== picture.href.baseVal) shown.href.baseVal = picture.href.baseVal;
  for (const closeUp of [byId("gel-close-up"), byId("blot-close-up")]) {
    closeUp.setAttribute("viewBox", `${x - side / 2} ${y - side / 2} ${side} ${side}`);
    closeUp
      .querySelector("image")
      ?.setAttribute("style", `filter: invert() brightness(${control("gain").value}) invert()`);
    for (const [name, value] of Object.entries({ cx: x, cy: y, r: RING_SHARE * longest })) {
      closeUp.querySelector("circle")?.setAttribute(name, String(value));
    }
  }
  byId("gel-caption").textContent = `Spot ${spot} on the gel`;
  byId("blot-caption").textContent = `On ${blot.name}: ${blot.scores[row]} standard errors, ${callOf({ blot, row })}`;
}

/** @param {MouseEvent} event */
function chooseClickedSpot({ target }) {
  const circle = target instanceof Element ? target.closest("[data-blot] [data-spot]") : null;
  if (!circle) return;
  const blot = blots[Number(circle.closest("[data-blot]")?.getAttribute("data-blot"))];
  const row = spots.findIndex(({ spot }) => spot === Number(circle.getAttribute("data-spot")));
  const known = listed.findIndex((place) => place.blot === blot && place.row === row);
  choose(known >= 0 ? known : listed.push({ blot, row }) - 1);
  byId("calls").scrollIntoView();
}

function save() {
  const placed = edits.map((edit) => {
    const { x, y } = spots.find(({ spot }) => spot === edit.spot) ?? {};
    return { ...edit, x, y };
  });
  download("calls.json", URL.createObjectURL(new Blob([JSON.stringify({ ...file, edits: placed }, null, 2)])));
  saved = JSON.stringify(edits);
  choose(chosen);
}

for (const button of document.querySelectorAll("[data-call]")) {
  button.addEventListener("click", () => decide(button.getAttribute("data-call") ?? ""));
}
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  const call = { p: "present", a: "absent", u: "uncertain" }[event.key];
  if (step) choose(chosen + step);
  if (call) decide(call);
});
document.addEventListener("click", chooseClickedSpot);
window.addEventListener("beforeunload", (event) => JSON.stringify(edits) !== saved && event.preventDefault());
control("zoom").oninput = showCloseUps;
control("gain").oninput = showCloseUps;
control("save").onclick = save;
choose(0);
document.body.dataset.ready = "all";
