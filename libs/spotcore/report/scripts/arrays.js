// Where the report of a run of arrays starts: the search, the table, a feature's card, and the edits.
import { isSuspect, placeOf, remarks, shown, unpackFeatures } from "spotcore/array-features.js";
import { SlideView } from "spotcore/array-view.js";
import { byId, control, element, newCanvas } from "spotcore/dom.js";

/** @typedef {import("spotcore/array-features.js").Feature} Feature */
const PAGE_ROWS = 100;
const MOST_REPLICATES = 24; // that a card shows
const data = JSON.parse(byId("data").textContent ?? "");
/** @type {import("spotcore/array-features.js").Slide[]} */
const slides = data.slides;
const features = unpackFeatures(data.features);
/** @type {Record<string, unknown>[]} */
const edits = data.file.edits;
let slide = slides[0];
let rowCount = PAGE_ROWS;
/** @type {Feature | undefined} The one whose true place the next click gives. */
let placing;

const view = new SlideView(
  /** @type {HTMLCanvasElement} */ (byId("slide")),
  (feature, x, y) => {
    if (placing) addEdit({ action: "place", ...keyOf(placing), x: Math.round(x), y: Math.round(y) });
    else if (feature) choose(feature);
    placing = undefined;
  },
  (feature) => {
    const pointed = feature ? `${placeOf(feature)}: ${feature.name || feature.id} ${shown(feature.signal)}` : "";
    byId("pointed").textContent = placing ? "Click where this feature truly lies." : pointed;
  },
);

/** @param {Feature} feature */
function keyOf({ slide, copy, block, row, column }) {
  return { slide, copy_number: copy, block, row, column };
}

/** @param {string} label @param {() => void} action */
function button(label, action) {
  const made = element("button", { type: "button" }, label);
  made.addEventListener("click", action);
  return made;
}

/** @param {Record<string, unknown>} edit */
function addEdit(edit) {
  edits.push(edit);
  listEdits();
}

function listEdits() {
  byId("edits").hidden = !edits.length;
  const items = edits.map((edit, number) => {
    const feature = edit.row ? `, feature ${edit.block}, ${edit.row}, ${edit.column}` : "";
    const place = edit.action === "place" ? ` at ${edit.x}, ${edit.y}` : "";
    const remove = button("Remove", () => {
      edits.splice(number, 1);
      listEdits();
    });
    return element("li", {}, `${edit.action}: ${edit.slide}${feature}${place} `, remove);
  });
  byId("edit-list").replaceChildren(...items);
  const file = `data:application/json,${encodeURIComponent(JSON.stringify(data.file, null, 2))}`;
  byId("save").setAttribute("href", file);
}

/** @param {string} name */
async function showSlide(name) {
  slide = slides.find((other) => other.name === name) ?? slide;
  control("slides").value = slide.name;
  const own = features.filter((feature) => feature.slide === slide.name);
  const notes = slide.doubts.flatMap((doubt, index) => {
    const first = own.find((feature) => feature.copy === index + 1);
    if (!doubt || !first) return [];
    const edit = { action: "confirm", slide: slide.name, copy_number: first.copy, x: first.x, y: first.y };
    const text = `The grid of ${first.sample} ${doubt}. To correct it, choose a feature and place it. `;
    return element(
      "p",
      { class: "notes" },
      text,
      button("The grid is right", () => addEdit(edit)),
    );
  });
  byId("doubts").replaceChildren(...notes);
  for (const section of document.querySelectorAll("section[data-slide]")) {
    section.toggleAttribute("hidden", section.getAttribute("data-slide") !== slide.name);
  }
  await view.show(slide, own);
  fillTable();
}

/** @param {Feature} feature */
async function choose(feature) {
  if (feature.slide !== slide.name) await showSlide(feature.slide);
  const replicates = view.features.filter((other) => other.id === feature.id && other.sample === feature.sample);
  view.chosen = new Set(feature.id ? replicates : [feature]);
  view.draw();
  const pictures = [...new Set([feature, ...view.chosen])].slice(0, MOST_REPLICATES).map((spot) => {
    const dilution = spot.dilution ? `, dilution ${spot.dilution}` : "";
    const caption = `${placeOf(spot)}${dilution}: ${shown(spot.signal)} ± ${shown(spot.signal_se)} ${remarks(spot)}`;
    return element("figure", {}, view.drawFeature(spot, newCanvas(96, 96)), element("figcaption", {}, caption));
  });
  byId("card").replaceChildren(
    element("h3", {}, [feature.name || feature.id || "Unnamed", feature.role].filter(Boolean).join(" · ")),
    element("p", { class: "soft" }, `In the summary, for ${feature.sample}: ${shown(feature.value)}`),
    element("div", { class: "replicates" }, ...pictures),
    button("Flag this feature", () => addEdit({ action: "flag", ...keyOf(feature) })),
    button("Place it elsewhere", () => {
      placing = feature;
    }),
  );
}

function fillTable() {
  const query = control("search").value.trim().toLowerCase();
  const order = control("order").value;
  const rows = (query ? features : view.features).filter(
    (feature) =>
      (order !== "suspect" || isSuspect(feature)) &&
      `${feature.id}\n${feature.name}\n${feature.sample}\n${placeOf(feature)}`.toLowerCase().includes(query),
  );
  if (order === "signal") rows.sort((first, second) => (second.signal ?? 0) - (first.signal ?? 0));
  byId("count").textContent = `${rows.length.toLocaleString("en")} rows`;
  byId("more").hidden = rows.length <= rowCount;
  const lines = rows.slice(0, rowCount).map((feature) => {
    const texts = [feature.sample, placeOf(feature), feature.channel];
    const numbers = [feature.signal, feature.background, feature.value];
    return element(
      "tr",
      {},
      element(
        "td",
        { class: "text" },
        button(feature.name || feature.id || "–", () => choose(feature)),
      ),
      ...texts.map((text) => element("td", { class: "text" }, text)),
      ...numbers.map((number) => element("td", {}, shown(number))),
      element("td", { class: "text flag" }, remarks(feature)),
    );
  });
  byId("rows").replaceChildren(...lines);
}

byId("slides").append(...slides.map(({ name }) => element("option", { value: name }, name)));
byId("slides").addEventListener("change", () => showSlide(control("slides").value));
for (const link of document.querySelectorAll("a[data-slide]")) {
  link.addEventListener("click", () => showSlide(link.getAttribute("data-slide") ?? ""));
}
byId("search").addEventListener("input", fillTable);
byId("order").addEventListener("change", fillTable);
byId("more").addEventListener("click", () => {
  rowCount *= 4;
  fillTable();
});
byId("zoom-in").addEventListener("click", () => view.zoomBy(1.6));
byId("zoom-out").addEventListener("click", () => view.zoomBy(1 / 1.6));
byId("zoom-fit").addEventListener("click", () => view.fit());
listEdits();
await showSlide((slides.find(({ doubts }) => doubts.some(Boolean)) ?? slide).name);
document.body.dataset.ready = "all";
