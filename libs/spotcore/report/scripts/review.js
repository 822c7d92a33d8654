// Links the map, the table, the card and the editor on a page that has the elements of bench.html.
/** @import { Keeper } from "spotcore/editor.js" */
/** @import { Store } from "spotcore/store.js" */
/** @import { Study } from "spotcore/study.js" */
import { spotCard } from "spotcore/card.js";
import { byId } from "spotcore/dom.js";
import { Editor } from "spotcore/editor.js";
import { startLeftOut } from "spotcore/left_out.js";
import { GelMap } from "spotcore/map.js";
import { Pictures } from "spotcore/pictures.js";
import { FUSED } from "spotcore/study.js";
import { SpotTable } from "spotcore/table.js";

/** @param {Study} study @param {Store} store @param {Keeper} keeper */
export function startReview(study, store, keeper) {
  const pictures = new Pictures(study);
  const map = new GelMap(study, store, pictures);
  const table = new SpotTable(study, store);
  const editor = new Editor(study, store, map, keeper);
  startLeftOut(store, keeper);
  map.onPlace = (place) => editor.useTool(place);
  map.onStep = (step) => table.step(step);
  map.onDraw = (pen) => editor.draw(pen);

  store.watch(["spot"], async () => {
    const { spot } = store.state;
    const content = spot ? await spotCard(study, pictures, spot) : [];
    if (spot === store.state.spot) byId("detail").replaceChildren(...content);
  });
  document.addEventListener("click", (event) => followLink(event, study, store));
  document.addEventListener("keydown", stepThroughQueue);

  store.change({ image: FUSED, contrast: study.firstContrast, edits: [] });
  store.change({ spot: study.topSpots[0] ?? study.spots.find((spot) => !spot.suspect) ?? study.spots[0] });
  return { pictures, map, table, editor };
}

/** J goes to the next thing that deserves a look, and K to the one before. @param {KeyboardEvent} event */
function stepThroughQueue(event) {
  const step = { j: 1, k: -1 }[event.key];
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  if (!step || isTyping || event.ctrlKey || event.metaKey) return;
  const links = [...document.querySelectorAll(".queue a")];
  const next = links[links.findIndex((link) => link.hasAttribute("aria-current")) + step];
  if (!(next instanceof HTMLElement)) return;
  next.click();
  next.scrollIntoView({ block: "nearest" });
}

/**
 * Anything on the page that names a spot or an image chooses it.
 * @param {MouseEvent} event
 * @param {Study} study
 * @param {Store} store
 */
function followLink(event, study, store) {
  if (!(event.target instanceof Element)) return;
  if (event.target.closest(".volcano svg a")) event.preventDefault();
  const link = event.target.closest("[data-spot], [data-image]");
  if (link?.closest(".queue")) {
    document.querySelector(".queue [aria-current]")?.removeAttribute("aria-current");
    link.setAttribute("aria-current", "true");
  }
  const image = link?.getAttribute("data-image");
  const spot = link?.getAttribute("data-spot");
  if (image) store.change({ image: Number(image), mode: "overlay", clicks: [] });
  if (spot) store.change({ spot: study.spotByNumber.get(Number(spot)) ?? null }, { centre: true });
}
