import { MARK } from "spotcore/format.js";

/** Draws at places on the reference, with lines and letters whose size on the screen does not follow the zoom. */
export class Pen {
  /** @param {CanvasRenderingContext2D} context @param {number} scale screen pixels per pixel of the reference */
  constructor(context, scale) {
    this.context = context;
    this.scale = scale;
  }

  /** @param {Path2D | string} path @param {string} colour @param {number} width */
  stroke(path, colour, width) {
    this.context.strokeStyle = colour;
    this.context.lineWidth = width / this.scale;
    this.context.stroke(typeof path === "string" ? new Path2D(path) : path);
  }

  /** A line with a white rim, which shows on any ground. @param {Path2D | string} path */
  mark(path) {
    this.stroke(path, "#fff", 4.5);
    this.stroke(path, MARK, 2);
  }

  /** @param {Path2D | string} path @param {string} colour */
  fill(path, colour) {
    this.context.fillStyle = colour;
    this.context.fill(typeof path === "string" ? new Path2D(path) : path);
  }

  /** The path of a cross. @param {number} x @param {number} y @param {number} size from its centre to a side */
  cross(x, y, size = 6) {
    const arm = size / this.scale;
    return `M${x - arm} ${y - arm}L${x + arm} ${y + arm}M${x + arm} ${y - arm}L${x - arm} ${y + arm}`;
  }

  /** @param {string} text @param {number} x @param {number} y @param {string} colour */
  write(text, x, y, colour) {
    const { context } = this;
    context.save();
    context.translate(x, y);
    context.scale(1 / this.scale, 1 / this.scale);
    Object.assign(context, { font: "bold 11px sans-serif", fillStyle: colour, strokeStyle: "#fff", lineWidth: 3 });
    context.strokeText(text, 0, 0);
    context.fillText(text, 0, 0);
    context.restore();
  }
}
