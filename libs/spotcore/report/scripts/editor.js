// The controls for editing, the list of pending edits, and their marks on the map.
/** @import { GelMap } from "spotcore/map.js" */
/** @import { Pen } from "spotcore/pen.js" */
/** @import { Store } from "spotcore/store.js" */
/** @import { Study } from "spotcore/study.js" */
/** @import { Edit } from "spotcore/tools.js" */
/** @import { Point } from "spotcore/warp.js" */
import { byId, control, element } from "spotcore/dom.js";
import { COLOURS } from "spotcore/format.js";
import { FUSED } from "spotcore/study.js";
import { editInWords, editsFile, hasTag, isRemoved, isSplit, isTag, spotFields, TOOLS } from "spotcore/tools.js";

const COLOUR_KEY = "This gel is green and the reference magenta; spots that coincide are dark.";

export class Editor {
  /** @type {Edit[]} */
  #saved = [];
  #toolButtons = document.querySelectorAll("[data-tool]");

  /** @param {Study} study @param {Store} store @param {GelMap} map */
  constructor(study, store, map) {
    this.study = study;
    this.store = store;
    this.map = map;
    const { state } = store;
    for (const button of this.#toolButtons) {
      button.addEventListener("click", () => this.#chooseTool(button.getAttribute("data-tool") ?? "select"));
    }
    control("exclude").onclick = () => this.#record({ action: "exclude", image: study.images[state.image].name });
    control("undo").onclick = () => store.change({ edits: state.edits.slice(0, -1), clicks: [] });
    control("save").onclick = () => this.#save();
    byId("naming").onsubmit = (event) => {
      event.preventDefault();
      this.#label({ action: "name", name: control("name").value.replace(/\s+/g, " ").trim() });
    };
    byId("tagging").onsubmit = (event) => {
      event.preventDefault();
      this.#toggleTag(control("tag").value.replace(/\s+/g, " ").trim());
    };
    document.addEventListener("keydown", (event) => {
      const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
      if (isUndo && !(event.target instanceof HTMLInputElement)) control("undo").click();
    });
    window.addEventListener("beforeunload", (event) => {
      if (state.edits.length && state.edits !== this.#saved) event.preventDefault();
    });
    store.watch(["tool", "clicks", "image", "mode", "edits"], () => this.#showControls());
  }

  /**
   * Give the current tool one more place.
   * @param {Point} place
   */
  useTool(place) {
    const { study, store, map } = this;
    const { state } = store;
    const tool = TOOLS[state.tool];
    if (!tool.make) return store.change({ spot: map.spotAt(place) });
    if (tool.needsGel && state.image === FUSED) return;
    if (place.some((value, axis) => value < study.origin[axis] || value > study.origin[axis] + study.size[axis] - 1))
      return say("That place is not on the gel.");
    const clicks = [...state.clicks, place];
    const spots = [];
    for (const click of clicks.slice(0, tool.spotClicks ?? 0)) {
      const spot = map.spotAt(click);
      if (!spot || isRemoved(spot, state.edits) || isSplit(spot, state.edits)) {
        return say("There is no spot there, or an edit has changed it.");
      }
      spots.push(spot);
    }
    if (clicks.length < tool.prompts.length) return store.change({ clicks });
    const outcome = tool.make({ study, state, clicks, spots });
    store.change({ clicks: [] });
    if (typeof outcome === "string") say(outcome);
    else this.#record({ action: state.tool, ...outcome });
  }

  /** @param {Pen} pen */
  draw(pen) {
    const { sigma, images, spotByNumber } = this.study;
    const { state } = this.store;
    for (const [x, y] of state.clicks) pen.cross(x, y, COLOURS.ink, 6);
    for (const [place, edit] of state.edits.entries()) {
      const isOnAnotherGel = "image" in edit && edit.image !== images[state.image]?.name;
      if (edit.action === "exclude" || isOnAnotherGel) continue;
      const other = spotByNumber.get(Number(edit.other));
      if (other) pen.stroke(`M${edit.x} ${edit.y}L${other.x} ${other.y}`, COLOURS.ink, 2);
      if (edit.action === "damage")
        pen.stroke(`M${edit.x1} ${edit.y1}H${edit.x2}V${edit.y2}H${edit.x1}z`, COLOURS.ink, 2);
      const x = Number(edit.x1 ?? edit.x);
      const y = Number(edit.y1 ?? edit.y);
      pen.cross(x, y, COLOURS.ink, 5);
      if ("x2" in edit) pen.cross(Number(edit.x2), Number(edit.y2), COLOURS.ink, 5);
      pen.write(`${place + 1}. ${edit.action}`, x + sigma, y + 3 * sigma, COLOURS.ink);
    }
  }

  /** @param {string} tool */
  #chooseTool(tool) {
    if (tool === "landmark") this.store.change({ mode: "overlay" });
    this.store.change({ tool, clicks: [] });
    this.map.canvas.focus({ preventScroll: true });
  }

  /** @param {Edit} edit */
  #record(edit) {
    this.store.change({ edits: [...this.store.state.edits, edit] });
  }

  /** @param {string} tag */
  #toggleTag(tag) {
    const { spot, edits } = this.store.state;
    if (!isTag(tag)) return say("A tag is words that start with a letter, other than “hits”.");
    this.#label({ action: spot && hasTag(spot, tag, edits) ? "untag" : "tag", tag });
  }

  /** @param {Edit} edit which lacks only the chosen spot */
  #label(edit) {
    const { spot, edits } = this.store.state;
    if (!spot || isRemoved(spot, edits)) return say("Choose a spot first.");
    // A split spot has moved, so its old place would fail the check on replay.
    const fields = isSplit(spot, edits) ? { spot: spot.number } : spotFields(spot);
    this.#record({ ...fields, ...edit });
  }

  #save() {
    const { edits } = this.store.state;
    const link = document.createElement("a");
    link.download = "edits.json";
    link.href = URL.createObjectURL(new Blob([editsFile(this.study, edits)], { type: "application/json" }));
    link.click();
    this.#saved = edits;
  }

  #showControls() {
    const { tool, clicks, image, mode, edits } = this.store.state;
    const { prompts, needsGel } = TOOLS[tool];
    if (needsGel && image === FUSED) say("Choose a gel under Show first.");
    else say(prompts[clicks.length] || (image !== FUSED && mode === "overlay" ? COLOUR_KEY : ""));
    for (const button of this.#toolButtons) {
      button.setAttribute("aria-pressed", String(button.getAttribute("data-tool") === tool));
    }
    const isExcluded = edits.some((edit) => edit.action === "exclude" && edit.image === this.study.images[image]?.name);
    control("exclude").disabled = image === FUSED || isExcluded;
    control("undo").disabled = !edits.length;
    control("save").disabled = !edits.length;
    byId("replay").hidden = !edits.length;
    byId("pending").replaceChildren(...edits.map((edit) => element("li", {}, editInWords(this.study, edit))));
  }
}

/** @param {string} text */
function say(text) {
  byId("hint").textContent = text;
}
