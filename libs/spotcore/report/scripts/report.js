// Where the offline report starts. A page that gets its study from a server calls `startReview` in the same way.
import { spotCard } from "spotcore/card.js";
import { byId } from "spotcore/dom.js";
import { startLeftOut } from "spotcore/left_out.js";
import { startReview } from "spotcore/review.js";
import { FUSED, unpackStudy } from "spotcore/study.js";

const study = unpackStudy(JSON.parse(byId("data").textContent ?? ""));
const { store, pictures } = startReview(study);
startLeftOut(store);
await pictures.bitmap(FUSED);
document.body.dataset.ready = "map";
for (const spot of study.topSpots) {
  byId(`spot-${spot.number}`).replaceChildren(...(await spotCard(study, pictures, spot)));
}
document.body.dataset.ready = "all";
