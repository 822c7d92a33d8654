// A slide that can be zoomed, dragged and pointed at, with its rows and columns numbered.
import { isSuspect } from "spotcore/array-features.js";
import { contextOf } from "spotcore/dom.js";

/** @typedef {import("spotcore/array-features.js").Feature} Feature */
const COLOURS = { found: "#0072b2", faint: "#96a0aa", suspect: "#e66100", chosen: "#c51b8a" };
const NUMBER_ROOM = 16; // px on the screen that a line's number needs
const CLICK_SLACK = 4; // px that a pointer may move in a click

export class SlideView {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(feature: Feature | undefined, x: number, y: number) => void} onClick With the place on the scan.
   * @param {(feature: Feature | undefined) => void} onPoint
   */
  constructor(canvas, onClick, onPoint) {
    this.canvas = canvas;
    this.image = new Image();
    this.size = [1, 1];
    this.pitch = 1;
    /** @type {Feature[]} */
    this.features = [];
    /** @type {Set<Feature>} */
    this.chosen = new Set();
    this.zoom = 1;
    this.centre = { x: 0, y: 0 };
    let dragged = 0;
    canvas.addEventListener("pointerdown", () => {
      dragged = 0;
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!event.buttons) return onPoint(this.featureAt(this.onScan(event)));
      dragged += Math.hypot(event.movementX, event.movementY);
      this.centre = { x: this.centre.x - event.movementX / this.zoom, y: this.centre.y - event.movementY / this.zoom };
      this.draw();
    });
    canvas.addEventListener("click", (event) => {
      const place = this.onScan(event);
      if (dragged < CLICK_SLACK) onClick(this.featureAt(place), place.x, place.y);
    });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.25 : 0.8, this.onScan(event));
    });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** @param {import("spotcore/array-features.js").Slide} slide @param {Feature[]} features */
  async show(slide, features) {
    const image = new Image();
    image.src = slide.picture;
    await image.decode();
    Object.assign(this, { image, features, size: slide.size, pitch: slide.pitch });
    this.fit();
  }

  fit() {
    this.zoom = 0.95 * Math.min(this.canvas.clientWidth / this.size[0], this.canvas.clientHeight / this.size[1]);
    this.centre = { x: this.size[0] / 2, y: this.size[1] / 2 };
    this.draw();
  }

  /** @param {number} factor @param {{x: number, y: number}} still The place that stays where it is. */
  zoomBy(factor, still = this.centre) {
    this.zoom *= factor;
    this.centre = { x: still.x + (this.centre.x - still.x) / factor, y: still.y + (this.centre.y - still.y) / factor };
    this.draw();
  }

  /** @param {MouseEvent} event */
  onScan(event) {
    return {
      x: this.centre.x + (event.offsetX - this.canvas.clientWidth / 2) / this.zoom,
      y: this.centre.y + (event.offsetY - this.canvas.clientHeight / 2) / this.zoom,
    };
  }

  /** @param {{x: number, y: number}} place */
  onScreen({ x, y }) {
    return {
      x: (x - this.centre.x) * this.zoom + this.canvas.clientWidth / 2,
      y: (y - this.centre.y) * this.zoom + this.canvas.clientHeight / 2,
    };
  }

  /** @param {{x: number, y: number}} place */
  featureAt({ x, y }) {
    return this.features.find((feature) => Math.hypot(feature.x - x, feature.y - y) < this.pitch / 2);
  }

  draw() {
    const { canvas, zoom } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    if (!this.features.length) return;
    const pen = contextOf(canvas);
    pen.scale(devicePixelRatio, devicePixelRatio);
    const corner = this.onScreen({ x: -0.5, y: -0.5 });
    pen.drawImage(this.image, corner.x, corner.y, this.size[0] * zoom, this.size[1] * zoom);
    for (const feature of this.features) {
      const { x, y } = this.onScreen(feature);
      const isChosen = this.chosen.has(feature);
      const usual = feature.status === "below_detection" ? COLOURS.faint : COLOURS.found;
      pen.strokeStyle = isChosen ? COLOURS.chosen : isSuspect(feature) ? COLOURS.suspect : usual;
      pen.lineWidth = isChosen ? 3 : isSuspect(feature) ? 2 : Math.min((this.pitch * zoom) / 15, 1);
      pen.setLineDash(feature.flags.includes("grid_doubtful") ? [3, 2] : []);
      pen.beginPath();
      pen.arc(x, y, ((feature.diameter ?? this.pitch / 2) * zoom) / 2 + 1, 0, 2 * Math.PI);
      pen.stroke();
    }
    this.numberLines(pen);
  }

  /**
   * Each number stands beside the outermost feature of its line that is in view.
   * @param {CanvasRenderingContext2D} pen
   */
  numberLines(pen) {
    const step = this.pitch * this.zoom;
    const every = [1, 2, 5, 10, 50].find((count) => count * step >= NUMBER_ROOM) ?? 100;
    const [first] = this.features;
    const along =
      [...this.features]
        .reverse()
        .find((other) => other.row === first.row && other.block === first.block && other.copy === first.copy) ?? first;
    const rowsAreLevel = Math.abs(along.x - first.x) >= Math.abs(along.y - first.y);
    /** @type {Map<string, {x: number, y: number, line: number, isLevel: boolean}>} */
    const ends = new Map();
    for (const feature of this.features) {
      const { x, y } = this.onScreen(feature);
      if (x < 0.8 * step || y < 0.8 * step) continue;
      for (const isLevel of [true, false]) {
        const line = isLevel === rowsAreLevel ? feature.row : feature.column;
        const key = `${feature.copy} ${feature.block} ${isLevel} ${line}`;
        const end = ends.get(key);
        if (line % every === 0 && (!end || (isLevel ? x < end.x : y < end.y))) ends.set(key, { x, y, line, isLevel });
      }
    }
    Object.assign(pen, { font: "11px sans-serif", textAlign: "center", textBaseline: "middle", lineWidth: 3 });
    Object.assign(pen, { fillStyle: "#1b2430", strokeStyle: "#fff" });
    pen.setLineDash([]);
    const gap = 0.5 * step + 6;
    for (const { x, y, line, isLevel } of ends.values()) {
      pen.strokeText(String(line), isLevel ? x - gap : x, isLevel ? y : y - gap);
      pen.fillText(String(line), isLevel ? x - gap : x, isLevel ? y : y - gap);
    }
  }

  /** @param {Feature} feature @param {HTMLCanvasElement} canvas Gets the feature's own picture. */
  drawFeature(feature, canvas) {
    const scale = this.image.width / this.size[0];
    const side = 1.6 * this.pitch * scale;
    const left = (feature.x + 0.5) * scale - side / 2;
    const top = (feature.y + 0.5) * scale - side / 2;
    contextOf(canvas).drawImage(this.image, left, top, side, side, 0, 0, canvas.width, canvas.height);
    return canvas;
  }
}
