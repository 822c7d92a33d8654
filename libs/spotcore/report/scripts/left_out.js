// Landmarks on a gel that the study went on without: a click on it and one on the fused image make a pair.
/** @import { Keeper } from "spotcore/editor.js" */
/** @import { Store } from "spotcore/store.js" */
/** @import { Point } from "spotcore/warp.js" */
import { element } from "spotcore/dom.js";

const FEWEST_LANDMARKS = 3;
const SNAP_SIGMAS = 2; // a click so near to a spot means its centre
const SNAP_PX = 6; // of the screen: and so near, however small the spots are drawn
const MARK_SHARE = 0.012; // the radius of a mark, as a share of the picture's width

/** @param {Store} store @param {Keeper} keeper */
export function startLeftOut(store, keeper) {
  for (const section of document.querySelectorAll("[data-left-out]")) new LeftOutGel(section, store, keeper);
}

class LeftOutGel {
  /** @type {(Point | null)[]} On the fused image and on the gel, until there is one on each. */
  #clicks = [null, null];

  /** @param {Element} section @param {Store} store @param {Keeper} keeper */
  constructor(section, store, keeper) {
    this.section = section;
    this.keeper = keeper;
    this.image = section.getAttribute("data-left-out") ?? "";
    this.sides = [...section.querySelectorAll("svg")];
    for (const [place, side] of this.sides.entries()) {
      side.addEventListener("click", (event) => this.#click(place, snapped(side, event)));
    }
    this.#button("undo").onclick = () => this.#undo();
    this.#button("exclude").onclick = () => keeper.record([{ action: "exclude", image: this.image }]);
    store.watch(["edits"], () => this.#show());
    this.#show();
  }

  /** @param {string} action */
  #button(action) {
    return /** @type {HTMLButtonElement} */ (this.section.querySelector(`[data-do=${action}]`));
  }

  /** @param {number} side @param {Point} point */
  #click(side, point) {
    this.#clicks[side] = point;
    const [onOthers, onGel] = this.#clicks;
    if (!onOthers || !onGel) return this.#show();
    this.#clicks = [null, null];
    const [x, y] = onOthers;
    this.keeper.record([{ action: "landmark", image: this.image, x, y, image_x: onGel[0], image_y: onGel[1] }]);
  }

  #undo() {
    const wasHalfPair = this.#clicks.some(Boolean);
    this.#clicks = [null, null];
    if (wasHalfPair) this.#show();
    else this.keeper.undo();
  }

  #show() {
    const edits = this.keeper.edits;
    const ofThisGel = edits.filter((edit) => edit.image === this.image);
    const landmarks = ofThisGel.filter((edit) => edit.action === "landmark");
    const isExcluded = ofThisGel.some((edit) => edit.action === "exclude");
    for (const [place, prefix] of ["", "image_"].entries()) {
      const points = landmarks.map((edit) => [Number(edit[`${prefix}x`]), Number(edit[`${prefix}y`])]);
      const click = this.#clicks[place];
      mark(this.sides[place], click ? [...points, click] : points);
    }
    const isHalfPair = this.#clicks.some(Boolean);
    this.#button("undo").disabled = !edits.length && !isHalfPair;
    this.#button("exclude").disabled = isExcluded;
    const missing = FEWEST_LANDMARKS - landmarks.length;
    let words = missing > 0 ? `Set ${missing} more.` : `${landmarks.length} landmarks. More make the warp surer.`;
    if (isHalfPair) words = "Click the same spot on the other picture.";
    if (isExcluded) words = "It will be excluded.";
    this.section.querySelector("[role=status]")?.replaceChildren(words);
  }
}

/**
 * Where a click lies in the scan's pixels: at the centre of the nearest spot, if one is near.
 * @param {SVGSVGElement} side
 * @param {MouseEvent} event
 * @returns {Point}
 */
function snapped(side, event) {
  const toScan = side.getScreenCTM()?.inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScan);
  /** @type {Point} */
  let nearest = [Math.round(10 * x) / 10, Math.round(10 * y) / 10];
  let reach = Math.max(SNAP_SIGMAS * Number(side.dataset.sigma), SNAP_PX * (toScan?.a ?? 1));
  for (const peak of JSON.parse(side.dataset.peaks ?? "[]")) {
    const distance = Math.hypot(peak[0] - x, peak[1] - y);
    if (distance < reach) {
      reach = distance;
      nearest = peak;
    }
  }
  return nearest;
}

/** @param {SVGSVGElement} side @param {number[][]} points */
function mark(side, points) {
  const r = MARK_SHARE * side.viewBox.baseVal.width;
  const marks = points.flatMap(([x, y], place) => [
    element("circle", { cx: x, cy: y, r, style: `fill: none; stroke: var(--up); stroke-width: ${r / 3}px` }),
    element("text", { x: x + 1.3 * r, y: y - r, style: `fill: var(--up); font-size: ${2.4 * r}px` }, String(place + 1)),
  ]);
  side.querySelector("g")?.replaceChildren(...marks);
}
