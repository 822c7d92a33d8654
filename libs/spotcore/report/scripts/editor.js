// The controls for editing, and the marks of edits on the map.
/** @import { GelMap } from "spotcore/map.js" */
/** @import { Pen } from "spotcore/pen.js" */
/** @import { Store } from "spotcore/store.js" */
/** @import { Study } from "spotcore/study.js" */
/** @import { Edit } from "spotcore/tools.js" */
/** @import { Point } from "spotcore/warp.js" */
import { byId, control } from "spotcore/dom.js";
import { MARK } from "spotcore/format.js";
import { FUSED } from "spotcore/study.js";
import { hasTag, isRemoved, isSplit, isTag, spotFields, TOOLS } from "spotcore/tools.js";

/**
 * @typedef {object} Keeper Where edits go: into a file to save, or to the workbench. It sets the state's `edits`.
 * @property {Edit[]} edits those that can be undone
 * @property {(edits: Edit[]) => void} record
 * @property {() => void} undo
 */

const COLOUR_KEY = "This gel is green and the reference magenta; spots that coincide are dark.";
const DAMAGE_SHADE = `${MARK}22`;
export const TAG_RULE = "A tag is words that start with a letter, other than “hits”.";

export class Editor {
  #toolButtons = document.querySelectorAll("[data-tool]");

  /** @param {Study} study @param {Store} store @param {GelMap} map @param {Keeper} keeper */
  constructor(study, store, map, keeper) {
    this.study = study;
    this.store = store;
    this.map = map;
    this.keeper = keeper;
    const { state } = store;
    for (const button of this.#toolButtons) {
      button.addEventListener("click", () => this.#chooseTool(button.getAttribute("data-tool") ?? "select"));
    }
    control("exclude").onclick = () => keeper.record([{ action: "exclude", image: study.images[state.image].name }]);
    control("undo").onclick = () => {
      store.change({ clicks: [] });
      keeper.undo();
    };
    byId("naming").onsubmit = (event) => {
      event.preventDefault();
      this.#label({ action: "name", name: typed("name") });
    };
    byId("noting").onsubmit = (event) => {
      event.preventDefault();
      this.#label({ action: "note", note: typed("note") });
    };
    byId("tagging").onsubmit = (event) => {
      event.preventDefault();
      this.#toggleTag(typed("tag"));
    };
    document.addEventListener("keydown", (event) => {
      const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
      if (isUndo && !(event.target instanceof HTMLInputElement)) control("undo").click();
    });
    store.watch(["tool", "clicks", "image", "mode", "edits"], () => this.#showControls());
  }

  /** The number that the latest edit gives to a spot, while no other spot is chosen and it is not yet fitted. */
  get #justAdded() {
    const { spot, edits } = this.store.state;
    return spot ? undefined : edits.filter((edit) => edit.action === "add").pop()?.new_spot;
  }

  /**
   * Give the current tool one more place.
   * @param {Point} place
   */
  async useTool(place) {
    const { study, store, map } = this;
    const { state } = store;
    const tool = TOOLS[state.tool];
    if (!tool.make) return store.change({ spot: map.spotAt(place) });
    if (tool.needsGel && state.image === FUSED) return;
    if (state.tool !== "damage" && !(await map.pictures.isOnGel(place))) return say("That place is not on the gel.");
    const clicks = [...state.clicks, place];
    const spots = [];
    for (const [order, click] of clicks.slice(0, tool.spotClicks ?? 0).entries()) {
      const spot = map.spotAt(click, order === 0 ? state.spot : null);
      if (!spot || isRemoved(spot, state.edits) || isSplit(spot, state.edits)) {
        return say("There is no spot there, or an edit has changed it.");
      }
      spots.push(spot);
    }
    if (clicks.length < tool.prompts.length) return store.change({ clicks });
    const outcome = tool.make({ study, state, clicks, spots });
    store.change({ clicks: [] });
    if (typeof outcome === "string") return say(outcome);
    if (state.tool === "add") store.change({ spot: null });
    this.keeper.record([{ action: state.tool, ...outcome }]);
  }

  /** @param {Pen} pen */
  draw(pen) {
    const { sigma, images, spotByNumber, edits: applied } = this.study;
    const { state } = this.store;
    const isShown = (/** @type {Edit} */ edit) => !("image" in edit) || edit.image === images[state.image]?.name;
    for (const edit of [...applied.edits, ...state.edits]) {
      if (edit.action !== "damage" || !(isShown(edit) || state.image === FUSED)) continue;
      const area = `M${edit.x1} ${edit.y1}H${edit.x2}V${edit.y2}H${edit.x1}z`;
      pen.fill(area, DAMAGE_SHADE);
      pen.mark(area);
      const left = Math.min(Number(edit.x1), Number(edit.x2));
      pen.write(`damaged on ${edit.image}`, left, Math.min(Number(edit.y1), Number(edit.y2)) - 5 / pen.scale, MARK);
    }
    for (const [x, y] of state.clicks) pen.mark(pen.cross(x, y));
    for (const [place, edit] of state.edits.entries()) {
      if (!("x" in edit) || !isShown(edit)) continue;
      const other = spotByNumber.get(Number(edit.other));
      if (other) pen.mark(`M${edit.x} ${edit.y}L${other.x} ${other.y}`);
      const x = Number(edit.x1 ?? edit.x);
      const y = Number(edit.y1 ?? edit.y);
      pen.mark(pen.cross(x, y));
      if ("x2" in edit) pen.mark(pen.cross(Number(edit.x2), Number(edit.y2)));
      pen.write(`${place + 1}. ${edit.action}`, x + sigma, y + 3 * sigma, MARK);
    }
  }

  /** @param {string} tool */
  #chooseTool(tool) {
    if (tool === "landmark") this.store.change({ mode: "overlay" });
    this.store.change({ tool, clicks: [] });
    this.map.canvas.focus({ preventScroll: true });
  }

  /** @param {string} tag */
  #toggleTag(tag) {
    const { spot, edits } = this.store.state;
    if (!isTag(tag)) return say(TAG_RULE);
    this.#label({ action: spot && hasTag(spot, tag, edits) ? "untag" : "tag", tag });
  }

  /** @param {Edit} edit which lacks only the chosen spot */
  #label(edit) {
    const { spot, edits } = this.store.state;
    if (this.#justAdded) return this.keeper.record([{ spot: this.#justAdded, ...edit }]);
    if (!spot || isRemoved(spot, edits)) return say("Choose a spot first.");
    // A split spot has moved, so its old place would fail the check on replay.
    const fields = isSplit(spot, edits) ? { spot: spot.number } : spotFields(spot);
    this.keeper.record([{ ...fields, ...edit }]);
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
    control("undo").disabled = !this.keeper.edits.length;
  }
}

/** What was typed into a field, on one line. @param {string} id */
export function typed(id) {
  return control(id)
    .value.replace(/[\s\p{C}]+/gu, " ")
    .trim();
}

/** Put a line beside the map. @param {string} text */
export function say(text) {
  byId("hint").textContent = text;
}
