// Links the map, the table, the card and the editor on a page that has the elements of review.html.
/** @import { Study } from "spotcore/study.js" */
import { spotCard } from "spotcore/card.js";
import { byId } from "spotcore/dom.js";
import { Editor } from "spotcore/editor.js";
import { GelMap } from "spotcore/map.js";
import { Pictures } from "spotcore/pictures.js";
import { Store } from "spotcore/store.js";
import { FUSED } from "spotcore/study.js";
import { SpotTable } from "spotcore/table.js";

/** @param {Study} study */
export function startReview(study) {
  const store = new Store();
  const pictures = new Pictures(study);
  const map = new GelMap(study, store, pictures);
  const table = new SpotTable(study, store);
  const editor = new Editor(study, store, map);
  map.onPlace = (place) => editor.useTool(place);
  map.onStep = (step) => table.step(step);
  map.onDraw = (pen) => editor.draw(pen);

  store.watch(["spot"], async () => {
    const { spot } = store.state;
    const content = spot ? await spotCard(study, pictures, spot) : [];
    if (spot === store.state.spot) byId("detail").replaceChildren(...content);
  });
  document.addEventListener("click", (event) => followLink(event, study, store));

  store.change({ image: FUSED, contrast: study.firstContrast, edits: [] });
  store.change({ spot: study.topSpots[0] ?? study.spots.find((spot) => !spot.suspect) ?? study.spots[0] });
  return { store, pictures };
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
  const image = link?.getAttribute("data-image");
  const spot = link?.getAttribute("data-spot");
  if (image) store.change({ image: Number(image), mode: "overlay", clicks: [] });
  if (spot) store.change({ spot: study.spotByNumber.get(Number(spot)) ?? null }, { centre: true });
}
