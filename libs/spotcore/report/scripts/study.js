// A study's numbers, unpacked from the JSON that spotcore/study/outputs/report.py makes.
/** @import { Edit } from "spotcore/tools.js" */

/**
 * @typedef {object} PackedImage
 * @property {string} name
 * @property {string} group
 * @property {number} gel the channels of one gel share it
 * @property {string} picture the URL of the aligned image, in coded grey levels
 * @property {number} unit the normalised signal that a decoded level of 1 stands for
 * @property {{x: number[], y: number[], positions: string, linear: number[][]}} warp
 */
/**
 * @typedef {object} PackedStudy Long arrays of numbers are base64 text.
 * @property {PackedImage[]} images
 * @property {string} fused the URL of the fused image
 * @property {number[]} levels the signal that each grey level stands for
 * @property {[number, number]} origin the first pixel of the pictures, which may lie before the reference's own
 * @property {[number, number]} size their width and height, in pixels of the reference
 * @property {number} sigma of a typical spot, in pixels
 * @property {{spot: number[], outline: string[], label: string[], tags: string[], note: string[], cautions: string[], suspect: boolean[]}} spots
 * @property {Record<string, string>} numbers by column, one for each spot
 * @property {Record<string, string>[]} contrasts
 * @property {string} valueName
 * @property {string} values spots x images
 * @property {string[]} statuses
 * @property {string} status spots x images: places in `statuses`
 * @property {string} doubtful spots x images: 1 where the warp is
 * @property {string} fits spots x images x 4: the shift in x and y, and the log of the stretch in x and y
 * @property {[number, number, string][]} dropped x, y and the reason
 * @property {[string, string][]} groups each with its CSS class
 * @property {string[]} axisNames for each group: its name, or a letter where the names are too long for a small plot
 * @property {string[]} shortContrasts for each contrast: its name, with those letters if it is long
 * @property {string[]} shortNames for each image: the part of its name that tells it from the others
 * @property {number[]} top the spots that lead the report
 * @property {number} firstContrast
 * @property {{reference: string, edits: Edit[]}} edits the file of those already applied
 * @property {Record<string, string>} words for each action, a sentence with {fields}
 * @property {number} highest spot number ever given
 */
/** @typedef {ReturnType<typeof unpackStudy>} Study */
/** @typedef {ReturnType<typeof unpackSpots>[number]} Spot */

/** In place of an image's index: the fusion of all. */
export const FUSED = -1;

/** @param {PackedStudy} packed */
export function unpackStudy(packed) {
  const spots = unpackSpots(packed);
  const spotByNumber = new Map(spots.map((spot) => [spot.number, spot]));
  const values = new Float32Array(bytes(packed.values));
  const statusCodes = new Uint8Array(bytes(packed.status));
  const doubtful = new Uint8Array(bytes(packed.doubtful));
  const fits = new Float32Array(bytes(packed.fits));
  return {
    ...packed,
    spots,
    spotByNumber,
    topSpots: packed.top.flatMap((number) => spotByNumber.get(number) ?? []),
    groups: new Map(packed.groups),
    images: packed.images.map((image) => ({ ...image, warp: unpackWarp(image.warp) })),
    referenceImage: packed.images.findIndex((image) => image.name === packed.edits.reference),
    contrasts: packed.contrasts.map((contrast) => ({
      name: contrast.name,
      change: new Float64Array(bytes(contrast.log2_fold_change)),
      low: new Float64Array(bytes(contrast.ci_low)),
      high: new Float64Array(bytes(contrast.ci_high)),
      p: new Float64Array(bytes(contrast.p_value)),
      q: new Float64Array(bytes(contrast.q_value)),
      hit: new Uint8Array(bytes(contrast.hit)),
    })),
    /** @param {Spot} spot @param {number} image */
    measurement(spot, image) {
      const place = spot.row * packed.images.length + image;
      const fit = fits.subarray(4 * place, 4 * place + 4);
      return {
        value: values[place],
        status: packed.statuses[statusCodes[place]],
        fit,
        isDoubtful: doubtful[place] > 0,
      };
    },
  };
}

/** @param {PackedImage["warp"]} packed */
export function unpackWarp(packed) {
  return { ...packed, positions: new Float32Array(bytes(packed.positions)) };
}

/**
 * Which way a spot changed in a contrast; "plain" if it is no hit there.
 * @param {Study} study
 * @param {number} contrast
 * @param {Spot} spot
 */
export function direction(study, contrast, spot) {
  const tests = study.contrasts[contrast];
  if (!tests?.hit[spot.row]) return "plain";
  // A test across several groups has no change of its own.
  const change = Number.isNaN(tests.change[spot.row]) ? spot.direction : tests.change[spot.row];
  return change < 0 ? "down" : "up";
}

/** From a spot's centre to the furthest side of its outline, in pixels. @param {Spot} spot */
export function radius(spot) {
  return Math.max(...spot.corners.map((value, place) => Math.abs(value - (place % 2 ? spot.y : spot.x))));
}

/** @param {PackedStudy} packed */
function unpackSpots({ spots, numbers }) {
  const columns = Object.fromEntries(
    Object.entries(numbers).map(([name, text]) => [name, new Float32Array(bytes(text))]),
  );
  return spots.spot.map((number, row) => ({
    number,
    row,
    label: spots.label[row],
    tags: spots.tags[row],
    note: spots.note[row],
    cautions: spots.cautions[row],
    suspect: spots.suspect[row],
    outline: new Path2D(`M${spots.outline[row]}z`),
    corners: spots.outline[row].split(" ").map(Number),
    x: columns.x[row],
    y: columns.y[row],
    volume: columns.mean_volume[row],
    proteinProbability: columns.protein_probability[row],
    pi: columns.pi[row],
    mw: columns.mw[row],
    direction: columns.direction[row],
  }));
}

/** @param {string} base64 */
function bytes(base64) {
  const binary = atob(base64);
  const decoded = new Uint8Array(binary.length);
  for (let i = 0; i < decoded.length; i++) decoded[i] = binary.charCodeAt(i);
  return decoded.buffer;
}
