// Many spots at a time, chosen with a line around them or from the table.
/** @import { Keeper } from "spotcore/editor.js" */
/** @import { GelMap } from "spotcore/map.js" */
/** @import { Pen } from "spotcore/pen.js" */
/** @import { Store } from "spotcore/store.js" */
/** @import { Spot, Study } from "spotcore/study.js" */
/** @import { Edit } from "spotcore/tools.js" */
/** @import { Point } from "spotcore/warp.js" */
import { byId, control, encloses } from "spotcore/dom.js";
import { say, TAG_RULE, typed } from "spotcore/editor.js";
import { MARK } from "spotcore/format.js";
import { hasTag, isRemoved, isSplit, isTag, spotFields, TOOLS } from "spotcore/tools.js";

TOOLS.lasso = { prompts: ["Drag a line around the spots."] };

export class Lasso {
  /** @type {number[]} */
  #numbers = [];
  #line = "";

  /** @param {Study} study @param {Store} store @param {GelMap} map @param {Keeper} keeper */
  constructor(study, store, map, keeper) {
    this.study = study;
    this.store = store;
    this.map = map;
    this.keeper = keeper;
    store.watch(["tool"], () => {
      map.onTrace = store.state.tool === "lasso" ? (places, isDone) => this.#trace(places, isDone) : null;
    });
    byId("many").onsubmit = (event) => {
      event.preventDefault();
      this.#tag("tag");
    };
    control("many-untag").onclick = () => this.#tag("untag");
    control("many-delete").onclick = () => this.#edit(this.#spots, { action: "delete" });
    control("many-clear").onclick = () => this.choose([]);
  }

  /** Those that are chosen, and still as they are shown. */
  get #spots() {
    const { edits } = this.store.state;
    const spots = this.#numbers.flatMap((number) => this.study.spotByNumber.get(number) ?? []);
    return spots.filter((spot) => !isRemoved(spot, edits) && !isSplit(spot, edits));
  }

  /** @param {Spot[]} spots */
  choose(spots) {
    this.#numbers = spots.map((spot) => spot.number);
    byId("many").hidden = !spots.length;
    byId("many-count").textContent = spots.length === 1 ? "1 spot" : `${spots.length} spots`;
    this.map.redraw();
  }

  /** @param {Pen} pen */
  draw(pen) {
    for (const spot of this.#spots) pen.fill(spot.outline, `${MARK}66`);
    pen.mark(this.#line);
  }

  /** @param {Point[]} places @param {boolean} isDone */
  #trace(places, isDone) {
    const line = `M${places.flat().join(" ")}z`;
    this.#line = isDone ? "" : line;
    if (!isDone) return this.map.redraw();
    const loop = new Path2D(line);
    this.choose(this.study.spots.filter((spot) => encloses(loop, spot.x, spot.y)));
  }

  /** @param {"tag" | "untag"} action */
  #tag(action) {
    const tag = typed("many-tag");
    if (!isTag(tag)) return say(TAG_RULE);
    const { edits } = this.store.state;
    const changing = this.#spots.filter((spot) => hasTag(spot, tag, edits) === (action === "untag"));
    this.#edit(changing, { action, tag });
  }

  /** @param {Spot[]} spots @param {Edit} edit which lacks only the spot */
  #edit(spots, edit) {
    if (spots.length) this.keeper.record(spots.map((spot) => ({ ...edit, ...spotFields(spot) })));
    this.choose([]);
  }
}
