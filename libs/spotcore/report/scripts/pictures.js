// Gels arrive as coded grey levels, so that the page can choose their contrast.
/** @import { Study } from "spotcore/study.js" */
import { contextOf, newCanvas } from "spotcore/dom.js";
import { FUSED } from "spotcore/study.js";
import { clamp } from "spotcore/warp.js";

/** @typedef {{image: number, pixels: ImageData}} Layer The coded levels of part of an image. */
/** @typedef {{left: number, top: number, width: number, height: number}} Box In pixels of the reference. */

export const OFF_GEL_COLOUR = [226, 232, 240];
const OFF_GEL_BELOW = 12; // grey level: halfway from 0, off the gel, to the lowest on it, as JPEG blurs both
const GAMMA = 0.7; // lifts faint spots

export class Pictures {
  /** @type {Map<string, Promise<ImageBitmap>>} By URL. */
  #bitmaps = new Map();

  /** @param {Study} study */
  constructor(study) {
    this.study = study;
  }

  get medianUnit() {
    const units = this.study.images.map((image) => image.unit).sort((a, b) => a - b);
    return units[Math.floor(units.length / 2)];
  }

  /** Whether any gel reaches a place. @param {[number, number]} place */
  async isOnGel([x, y]) {
    const { pixels } = await this.layer(FUSED, { left: x - 0.5, top: y - 0.5, width: 1, height: 1 }, 1);
    return pixels.data[0] >= OFF_GEL_BELOW;
  }

  /** @param {number} image */
  bitmap(image) {
    const url = image === FUSED ? this.study.fused : this.study.images[image].picture;
    let bitmap = this.#bitmaps.get(url);
    if (!bitmap) {
      const loading = new Image();
      loading.src = url;
      bitmap = loading.decode().then(() => createImageBitmap(loading));
      this.#bitmaps.set(url, bitmap);
    }
    return bitmap;
  }

  /**
   * @param {number} image
   * @param {Box} box
   * @param {number} [side] of the square layer, in pixels; without it, the layer is as large as the stored picture
   * @returns {Promise<Layer>}
   */
  async layer(image, box, side) {
    const bitmap = await this.bitmap(image);
    const width = side ?? bitmap.width;
    const height = side ?? bitmap.height;
    const context = contextOf(newCanvas(width, height), { willReadFrequently: true });
    const across = bitmap.width / this.study.size[0];
    const down = bitmap.height / this.study.size[1];
    const left = (box.left - this.study.origin[0] + 0.5) * across;
    const top = (box.top - this.study.origin[1] + 0.5) * down;
    context.drawImage(bitmap, left, top, box.width * across, box.height * down, 0, 0, width, height);
    return { image, pixels: context.getImageData(0, 0, width, height) };
  }

  /**
   * The normalised signal that each grey level of an image stands for.
   * @param {number} image
   */
  signals(image) {
    const scale = image === FUSED ? 1 : this.study.images[image].unit / this.medianUnit;
    return this.study.levels.map((signal) => signal * scale);
  }

  /**
   * Dark spots on white. The layer's pixels are overwritten.
   * @param {Layer} layer
   * @param {number} black the signal that is shown as black
   * @param {Layer} behind if given, it is magenta and the first layer green
   */
  paint(layer, black, behind = layer) {
    const frontBrightness = this.#brightness(layer.image, black);
    const backBrightness = this.#brightness(behind.image, black);
    const front = layer.pixels.data;
    const back = behind.pixels.data;
    for (let i = 0; i < front.length; i += 4) {
      const level = front[i];
      front[i + 1] = backBrightness[back[i]];
      front[i] = frontBrightness[level];
      front[i + 2] = frontBrightness[level];
      front[i + 3] = 255;
      if (level < OFF_GEL_BELOW) front.set(OFF_GEL_COLOUR, i);
    }
    const canvas = newCanvas(layer.pixels.width, layer.pixels.height);
    contextOf(canvas).putImageData(layer.pixels, 0, 0);
    return canvas;
  }

  /** @param {number} image @param {number} black @param {number} [behind] an image to lay it over */
  async wholeGel(image, black, behind) {
    const [x, y] = this.study.origin;
    const box = { left: x - 0.5, top: y - 0.5, width: this.study.size[0], height: this.study.size[1] };
    const front = await this.layer(image, box);
    return this.paint(front, black, behind === undefined ? front : await this.layer(behind, box));
  }

  /** @param {number} image @param {number} black */
  #brightness(image, black) {
    return Uint8Array.from(this.signals(image), (signal) => 255 * (1 - clamp(signal / black, 0, 1) ** GAMMA));
  }
}
