// Where the offline report starts.
import { spotCard } from "spotcore/card.js";
import { byId } from "spotcore/dom.js";
import { Draft } from "spotcore/draft.js";
import { startReview } from "spotcore/review.js";
import { Store } from "spotcore/store.js";
import { FUSED, unpackStudy } from "spotcore/study.js";

const study = unpackStudy(JSON.parse(byId("data").textContent ?? ""));
const store = new Store();
const draft = new Draft(study, store);
const { pictures } = startReview(study, store, draft);
draft.restore();
await pictures.bitmap(FUSED);
document.body.dataset.ready = "map";
for (const spot of study.topSpots) {
  byId(`spot-${spot.number}`).replaceChildren(...(await spotCard(study, pictures, spot)));
}
document.body.dataset.ready = "all";
