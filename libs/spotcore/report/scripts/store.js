// What the user has chosen. Every view watches it, which links each view to all the others.
/** @import { Spot } from "spotcore/study.js" */
/** @import { Edit } from "spotcore/tools.js" */
/** @import { Point } from "spotcore/warp.js" */
import { FUSED } from "spotcore/study.js";

/**
 * @typedef {object} State
 * @property {number} revision counts the times that the study's numbers were replaced
 * @property {Spot | null} spot
 * @property {number} image an index, or FUSED
 * @property {string} mode how that image is shown: "alone", "overlay" or "flicker"
 * @property {number} contrast an index
 * @property {string} tool
 * @property {Point[]} clicks the places that the tool has been given so far
 * @property {Edit[]} edits not yet applied
 */
/** @typedef {{centre?: boolean}} Options `centre` brings the chosen spot to the middle of the map. */

export class Store {
  /** @type {State} */
  state = { revision: 0, spot: null, image: FUSED, mode: "alone", contrast: 0, tool: "select", clicks: [], edits: [] };
  /** @type {{names: (keyof State)[], listener: (options: Options) => void}[]} */
  #watchers = [];

  /** @param {Partial<State>} changes @param {Options} options */
  change(changes, options = {}) {
    Object.assign(this.state, changes);
    for (const { names, listener } of this.#watchers) {
      if (names.some((name) => name in changes)) listener(options);
    }
  }

  /** @param {(keyof State)[]} names @param {(options: Options) => void} listener */
  watch(names, listener) {
    this.#watchers.push({ names, listener });
  }
}
