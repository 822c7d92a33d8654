// The gel map: zooming, panning, and turning a click or a key into a place on the reference.
/** @import { Pictures } from "spotcore/pictures.js" */
/** @import { Store } from "spotcore/store.js" */
/** @import { Spot, Study } from "spotcore/study.js" */
/** @import { Point } from "spotcore/warp.js" */
import { byId, contextOf, control, download, encloses } from "spotcore/dom.js";
import { COLOURS } from "spotcore/format.js";
import { Pen } from "spotcore/pen.js";
import { OFF_GEL_COLOUR } from "spotcore/pictures.js";
import { direction, FUSED } from "spotcore/study.js";
import { clamp } from "spotcore/warp.js";

const FLICKER_MS = 600;
const USUAL_BLACK = 1.5; // signal, where strong spots are near 1
const MAX_ZOOM = 60;
const KEY_ZOOM = 1.5;
const WHEEL_ZOOM = 1.25;
const CLOSE_UP_SIGMAS = 70; // the width of the view around a chosen spot
const PICK_SIGMAS = 3; // a click so near to a spot chooses it
const DOUBT_SHADE = "#ffb00099";
const MOST_NUMBERED_SPOTS = 120; // more numbers would hide the gel
const MOST_NUMBERED_HITS = 80;
// In screen pixels:
const PICK_PX = 8; // a click so near always does, however small the spots are drawn
const DRAG_PX = 4; // a hand moves less during a click
const MARGIN_PX = 40; // spots so far outside the view may reach into it
const PAN_PX = 30;
const FINE_PAN_PX = 2;

export class GelMap {
  /** @type {(place: Point) => void} Called for a click, and for Enter. */
  onPlace = () => {};
  /** @type {(step: number) => void} Called with 1 for the next spot, and -1 for the previous one. */
  onStep = () => {};
  /** @type {(pen: Pen) => void} Called to draw over the spots. */
  onDraw = () => {};

  /** @type {((places: Point[], isDone: boolean) => void) | null} While it is set, a drag draws and does not pan. */
  onTrace = null;

  canvas = /** @type {HTMLCanvasElement} */ (byId("map"));
  /** @type {HTMLCanvasElement[]} One, or two that flicker. */
  #frames = [];
  #latestRequest = 0;
  #usesKeyboard = false;

  /** @param {Study} study @param {Store} store @param {Pictures} pictures */
  constructor(study, store, pictures) {
    this.study = study;
    this.store = store;
    this.pictures = pictures;
    this.view = { x: this.#middle[0], y: this.#middle[1], zoom: 1 };
    this.#listenToPointer();
    this.#listenToControls();
    this.canvas.addEventListener("keydown", (event) => this.#pressKey(event));
    new ResizeObserver(() => this.#draw()).observe(this.canvas);
    setInterval(() => this.#flicker(), FLICKER_MS);

    store.watch(["image", "mode", "revision"], () => this.#showImage());
    store.watch(["spot"], ({ centre }) => {
      const { spot } = store.state;
      const closeUp = study.size[0] / (CLOSE_UP_SIGMAS * study.sigma);
      if (centre && spot) this.#moveTo(spot.x, spot.y, Math.max(this.view.zoom, closeUp));
    });
    store.watch(["spot", "contrast", "edits", "clicks"], () => this.#draw());
  }

  /** Screen pixels per pixel of the reference. */
  get scale() {
    const [width, height] = this.study.size;
    return this.view.zoom * Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height);
  }

  /** @returns {Point} */
  get #middle() {
    const { origin, size } = this.study;
    return [origin[0] + size[0] / 2, origin[1] + size[1] / 2];
  }

  /**
   * The spot whose outline holds a place; among several, or failing any, the nearest.
   * @param {Point} place
   * @param {Spot | null} [preferred] wins if its outline holds the place
   */
  spotAt([x, y], preferred) {
    if (preferred && encloses(preferred.outline, x, y)) return preferred;
    const distance = (/** @type {Spot} */ spot) => Math.hypot(spot.x - x, spot.y - y);
    const byDistance = [...this.study.spots].sort((first, second) => distance(first) - distance(second));
    const reach = Math.max(PICK_SIGMAS * this.study.sigma, PICK_PX / this.scale);
    const around = byDistance.find((spot) => encloses(spot.outline, x, y));
    return around ?? byDistance.find((spot) => distance(spot) < reach) ?? null;
  }

  /** Draw again, after a change in what `onDraw` shows. */
  redraw() {
    this.#draw();
  }

  async #showImage() {
    const { image } = this.store.state;
    control("image").value = String(image);
    control("mode").value = this.store.state.mode;
    control("mode").disabled = image === FUSED;
    const request = ++this.#latestRequest;
    const black = USUAL_BLACK * 2 ** -control("gain").valueAsNumber;
    const mode = image === FUSED ? "alone" : this.store.state.mode;
    const reference = this.study.referenceImage;
    const frames = [await this.pictures.wholeGel(image, black, mode === "overlay" ? reference : undefined)];
    if (mode === "flicker") frames.push(await this.pictures.wholeGel(reference, black));
    if (request !== this.#latestRequest) return;
    this.#frames = frames;
    this.#draw();
    this.canvas.dataset.showing = `${image} ${mode}`;
  }

  #flicker() {
    if (this.#frames.length < 2) return;
    this.#frames.reverse();
    this.#draw();
  }

  #draw() {
    const { canvas, view, scale } = this;
    if (!scale) return; // it is hidden
    const { spot } = this.store.state;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const context = contextOf(canvas);
    context.fillStyle = `rgb(${OFF_GEL_COLOUR})`;
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.translate(canvas.width / 2, canvas.height / 2);
    context.scale(devicePixelRatio * scale, devicePixelRatio * scale);
    context.translate(-view.x, -view.y);
    const [left, top] = this.study.origin;
    if (this.#frames.length) context.drawImage(this.#frames[0], left - 0.5, top - 0.5, ...this.study.size);
    const pen = new Pen(context, scale);
    if (control("outlines").checked) this.#drawSpots(pen);
    if (control("doubts").checked) this.#drawDoubts(pen);
    if (spot) pen.mark(spot.outline);
    this.onDraw(pen);
    if (this.#usesKeyboard) pen.mark(pen.cross(view.x, view.y));
    canvas.dataset.view = JSON.stringify({ x: view.x, y: view.y, scale });
  }

  /** @param {Pen} pen */
  #drawSpots(pen) {
    const { study, view } = this;
    const reachX = (this.canvas.clientWidth / 2 + MARGIN_PX) / pen.scale;
    const reachY = (this.canvas.clientHeight / 2 + MARGIN_PX) / pen.scale;
    /** @param {number} x @param {number} y */
    const isVisible = (x, y) => Math.abs(x - view.x) < reachX && Math.abs(y - view.y) < reachY;
    const style = (/** @type {Spot} */ spot) => direction(study, this.store.state.contrast, spot);
    for (const [x, y] of study.dropped) {
      if (isVisible(x, y)) pen.stroke(pen.cross(x, y, 3), COLOURS.dropped, 1);
    }
    const visible = study.spots.filter((spot) => isVisible(spot.x, spot.y));
    for (const spot of visible) pen.stroke(spot.outline, COLOURS[style(spot)], style(spot) === "plain" ? 0.6 : 1.8);

    let numbered = visible;
    if (visible.length >= MOST_NUMBERED_SPOTS) {
      const hits = visible.filter((spot) => style(spot) !== "plain");
      numbered = hits.length < MOST_NUMBERED_HITS ? hits : study.topSpots;
    }
    const offset = 1.4 * study.sigma;
    for (const spot of numbered) pen.write(String(spot.number), spot.x + offset, spot.y - offset, COLOURS[style(spot)]);
  }

  /** On the fused image, those that are doubtful on any gel. @param {Pen} pen */
  #drawDoubts(pen) {
    const { study } = this;
    const { image } = this.store.state;
    const images = image === FUSED ? [...study.images.keys()] : [image];
    for (const spot of study.spots) {
      const measurements = images.map((index) => study.measurement(spot, index));
      if (measurements.some(({ isDoubtful, status }) => isDoubtful && status !== "off_gel")) {
        pen.fill(spot.outline, DOUBT_SHADE);
      }
    }
  }

  /** @param {number} factor @param {Point} fixed the place that stays where it is */
  #zoomBy(factor, [x, y] = [this.view.x, this.view.y]) {
    const zoom = clamp(this.view.zoom * factor, 1, MAX_ZOOM);
    const shrink = this.view.zoom / zoom;
    this.#moveTo(x + (this.view.x - x) * shrink, y + (this.view.y - y) * shrink, zoom);
  }

  /** @param {number} x @param {number} y */
  #moveTo(x, y, zoom = this.view.zoom) {
    const [left, top] = this.study.origin;
    const [width, height] = this.study.size;
    this.view = { x: clamp(x, left, left + width), y: clamp(y, top, top + height), zoom };
    this.#draw();
  }

  /** @param {MouseEvent} event @returns {Point} */
  #placeOf(event) {
    const box = this.canvas.getBoundingClientRect();
    return [
      this.view.x + (event.clientX - box.left - box.width / 2) / this.scale,
      this.view.y + (event.clientY - box.top - box.height / 2) / this.scale,
    ];
  }

  #listenToPointer() {
    const { canvas } = this;
    /** @type {{place: Point, start: PointerEvent, moved: boolean, trace: Point[]} | null} */
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      drag = { place: this.#placeOf(event), start: event, moved: false, trace: [this.#placeOf(event)] };
      this.#usesKeyboard = false;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag) return;
      drag.moved ||= Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) > DRAG_PX;
      const [x, y] = this.#placeOf(event);
      drag.trace.push([x, y]);
      if (this.onTrace) this.onTrace(drag.trace, false);
      else if (drag.moved) this.#moveTo(this.view.x + drag.place[0] - x, this.view.y + drag.place[1] - y);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && this.onTrace) this.onTrace(drag.trace, true);
      else if (drag && !drag.moved) this.onPlace(this.#placeOf(event));
      drag = null;
    });
    canvas.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
  }

  /** @param {WheelEvent} event */
  #turnWheel(event) {
    // Only once the map is chosen, so that scrolling down the page does not get caught in it.
    if (document.activeElement !== this.canvas && !event.ctrlKey) return;
    event.preventDefault();
    this.#zoomBy(event.deltaY < 0 ? WHEEL_ZOOM : 1 / WHEEL_ZOOM, this.#placeOf(event));
  }

  #listenToControls() {
    control("zoom-in").onclick = () => this.#zoomBy(KEY_ZOOM);
    control("zoom-out").onclick = () => this.#zoomBy(1 / KEY_ZOOM);
    control("fit").onclick = () => this.#moveTo(...this.#middle, 1);
    control("picture").onclick = () => download("gel-map.png", this.canvas.toDataURL());
    control("image").onchange = () => this.store.change({ image: Number(control("image").value), clicks: [] });
    control("mode").onchange = () => this.store.change({ mode: control("mode").value });
    control("gain").oninput = () => this.#showImage();
    control("outlines").onchange = () => this.#draw();
    control("doubts").onchange = () => this.#draw();
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    const { x, y } = this.view;
    const step = (event.shiftKey ? FINE_PAN_PX : PAN_PX) / this.scale;
    const action = {
      arrowleft: () => this.#moveTo(x - step, y),
      arrowright: () => this.#moveTo(x + step, y),
      arrowup: () => this.#moveTo(x, y - step),
      arrowdown: () => this.#moveTo(x, y + step),
      "+": () => this.#zoomBy(KEY_ZOOM),
      "=": () => this.#zoomBy(KEY_ZOOM),
      "-": () => this.#zoomBy(1 / KEY_ZOOM),
      enter: () => this.onPlace([x, y]),
      escape: () => this.store.change({ tool: "select", clicks: [] }),
      n: () => this.onStep(1),
      p: () => this.onStep(-1),
    }[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.#usesKeyboard = true;
    action();
  }
}
