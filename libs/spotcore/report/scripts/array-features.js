// The features of a run of arrays, and how they are put in words.

/**
 * @typedef {{slide: string, sample: string, copy: number, block: number, row: number, column: number, id: string,
 *   name: string, role: string, channel: string, x: number, y: number, diameter: number | null, signal: number | null,
 *   signal_se: number | null, background: number | null, value: number | null, status: string, flags: string,
 *   dilution?: string, log2_red_over_green_loess?: number | null}} Feature
 * @typedef {{name: string, pitch: number, doubts: string[], size: number[], picture: string}} Slide
 */

/** @type {Record<string, string>} */
const WORDS = {
  saturated: "clipped, so the true signal is higher",
  below_detection: "below detection",
  off_gel: "off the scan, or damaged",
  neighbour_tail: "reached by a bright neighbour",
  user_flagged: "flagged, and left out",
  grid_doubtful: "held back, as its grid is in doubt",
};

/**
 * @param {{columns: string[], data: unknown[][]}} table
 * @returns {Feature[]}
 */
export function unpackFeatures(table) {
  return table.data.map((cells) => {
    const feature = /** @type {Feature} */ (Object.fromEntries(table.columns.map((name, at) => [name, cells[at]])));
    feature.copy ??= 1;
    return feature;
  });
}

/** @param {Feature} feature */
export function remarks(feature) {
  return [feature.status, ...feature.flags.split(" ")].flatMap((flag) => WORDS[flag] ?? []).join("; ");
}

/**
 * Whether the spot itself, and not its grid, needs a look.
 * @param {Feature} feature
 */
export function isSuspect(feature) {
  return /saturated|off_gel|neighbour_tail|user_flagged/.test(feature.status + feature.flags);
}

/** @param {Feature} feature */
export function placeOf(feature) {
  return `${feature.block}, ${feature.row}, ${feature.column}`;
}

/** @param {number | null | undefined} value */
export function shown(value) {
  return value?.toLocaleString("en", { maximumSignificantDigits: 4 }) ?? "–";
}
