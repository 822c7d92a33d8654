// The report's review, with numbers that follow the edits.
/** @import { PackedStudy } from "spotcore/study.js" */
/** @import { StudyStatus } from "workbench/server.js" */
import { byId, control } from "spotcore/dom.js";
import { startReview } from "spotcore/review.js";
import { Store } from "spotcore/store.js";
import { unpackStudy } from "spotcore/study.js";
import { showFigure } from "workbench/hand_over.js";
import { Journal } from "workbench/journal.js";
import { Lasso } from "workbench/lasso.js";
import { Markers } from "workbench/markers.js";
import { ask, watchStatus } from "workbench/server.js";

/** @typedef {{version: string, layout: string, data: PackedStudy, parts: Record<string, string>}} Served */

const CHARTS_PAUSE_MS = 400; // figures are slow to draw, so they wait for a pause in the editing

export async function startLiveReview() {
  /** @type {Served} */
  let served = await (await ask("study"))?.json();
  const study = unpackStudy(served.data);
  const store = new Store();
  const journal = new Journal(study, store);
  const { map, table, editor } = startReview(study, store, journal);
  const lasso = new Lasso(study, store, map, journal);
  const markers = new Markers(store, map);
  map.onPlace = (place) => (store.state.tool === "marker" ? markers.add(place) : editor.useTool(place));
  map.onDraw = (pen) => {
    for (const layer of [editor, lasso, markers]) layer.draw(pen);
  };
  map.canvas.addEventListener("pointerenter", () => {
    if (!(document.activeElement instanceof HTMLInputElement)) map.canvas.focus(); // so that the wheel zooms
  });
  control("choose-listed").onclick = () => lasso.choose(table.listed);
  control("surface").onclick = async () => {
    const isDrawn = await showFigure(byId("close-up-picture"), `surface.png?spots=${store.state.spot?.number ?? ""}`);
    if (isDrawn) /** @type {HTMLDialogElement} */ (byId("close-up")).showModal();
  };
  startTabs();

  let chartsTimer = 0;
  function showParts() {
    fill(served.parts);
    byId("spots-count").textContent = study.spots.length.toLocaleString("en");
    byId("queue-count").textContent = String(document.querySelectorAll(".queue a").length || "");
    document.body.dataset.version = served.version;
    fadeCharts(true);
    clearTimeout(chartsTimer);
    chartsTimer = setTimeout(async () => {
      const { version } = served;
      const charts = await (await ask("charts"))?.json();
      if (!charts || version !== served.version) return;
      fill(charts);
      fadeCharts(false);
      table.markVolcanoes();
    }, CHARTS_PAUSE_MS);
  }

  let isFetching = false;
  /** @param {StudyStatus} status */
  async function follow(status) {
    journal.show(status.edits);
    markers.show(status.markers);
    if (status.version === served.version || isFetching) return;
    isFetching = true;
    const next = await (await ask("study"))?.json();
    isFetching = false;
    if (next?.layout !== served.layout) return;
    served = next;
    const added = store.state.edits.filter((edit) => edit.action === "add").pop();
    const chosen = store.state.spot?.number ?? Number(added?.new_spot);
    Object.assign(study, unpackStudy(served.data));
    store.change({ revision: store.state.revision + 1, spot: study.spotByNumber.get(chosen) ?? null });
    journal.show();
    showParts();
  }

  showParts();
  watchStatus((status) => status.study && follow(status.study));
  return store;
}

/** The server's templates escape users' text. @param {Record<string, string>} parts */
function fill(parts) {
  const current = document.querySelector(".queue [aria-current]")?.textContent;
  for (const [name, html] of Object.entries(parts)) {
    for (const part of document.querySelectorAll(`[data-part=${name}]`)) part.innerHTML = html;
  }
  const same = [...document.querySelectorAll(".queue a")].find((link) => link.textContent === current);
  same?.setAttribute("aria-current", "true");
}

/** @param {boolean} isOutdated */
function fadeCharts(isOutdated) {
  for (const part of document.querySelectorAll("[data-part=volcanoes], [data-part=patterns]")) {
    part.classList.toggle("outdated", isOutdated);
  }
}

function startTabs() {
  const tabs = document.querySelectorAll("[data-tab]");
  for (const chosen of tabs) {
    chosen.addEventListener("click", () => {
      for (const tab of tabs) tab.setAttribute("aria-selected", String(tab === chosen));
      for (const panel of document.querySelectorAll("[data-panel]")) {
        panel.toggleAttribute("hidden", panel.getAttribute("data-panel") !== chosen.getAttribute("data-tab"));
      }
    });
  }
}
