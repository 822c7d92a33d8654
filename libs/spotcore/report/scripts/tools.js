// The tools that turn clicks into edits, and the file that edits are saved as. Nothing here touches the page.
/** @import { State } from "spotcore/store.js" */
/** @import { Spot, Study } from "spotcore/study.js" */
/** @import { Point } from "spotcore/warp.js" */
import { radius } from "spotcore/study.js";
import { warpPoint } from "spotcore/warp.js";

/** @typedef {Record<string, string | number>} Edit Its `action`, and that action's fields: see docs/review.md. */
/**
 * @typedef {object} Tool
 * @property {string[]} prompts one for each click that it needs
 * @property {number} [spotClicks] so many of the first clicks must be on a spot
 * @property {boolean} [needsGel] whether one gel must be shown, and not the fusion
 * @property {(input: {study: Study, state: State, clicks: Point[], spots: Spot[]}) => Edit | string} [make]
 *   gives the fields, or says in words why there is no edit
 */

const SAME_PLACE_SIGMAS = 1; // a rerun refuses a new spot within 0.7 of another, and a fit may move that one
const MERGE_RADII = 2; // of both spots together: further apart, they are not parts of one

/** @type {Record<string, Tool>} By action. */
export const TOOLS = {
  select: { prompts: [""] },
  add: {
    prompts: ["Click where the new spot is."],
    make({ study, state, clicks }) {
      if (isTaken(study, state.edits, clicks[0])) return "There is a spot there already.";
      return { ...placeFields(clicks[0]), new_spot: nextNumber(study, state.edits) };
    },
  },
  delete: { prompts: ["Click the spot to delete."], spotClicks: 1, make: ({ spots }) => spotFields(spots[0]) },
  split: {
    prompts: ["Click the spot to split, at the centre of its first part.", "Click the centre of its second part."],
    spotClicks: 1,
    make({ study, state, clicks, spots }) {
      const [[x1, y1], [x2, y2]] = clicks;
      if (Math.hypot(x2 - x1, y2 - y1) < study.sigma) return "Those two places are too close together.";
      if (clicks.some((click) => isTaken(study, state.edits, click, spots[0]))) return "Another spot is there already.";
      return { ...spotFields(spots[0]), ...pairFields(clicks), new_spot: nextNumber(study, state.edits) };
    },
  },
  merge: {
    prompts: ["Click the spot that keeps its number.", "Click the spot to merge into it."],
    spotClicks: 2,
    make({ spots: [spot, other] }) {
      if (spot === other) return "That is the same spot.";
      const distance = Math.hypot(spot.x - other.x, spot.y - other.y);
      if (distance > MERGE_RADII * (radius(spot) + radius(other))) return "Those spots are too far apart to be one.";
      return { ...spotFields(spot), other: other.number };
    },
  },
  landmark: {
    prompts: ["Click a spot of the reference, in magenta.", "Click the same spot of this gel, in green."],
    needsGel: true,
    make({ study, state, clicks }) {
      const image = study.images[state.image];
      if (image.gel === study.images[study.referenceImage]?.gel)
        return "This is the reference gel, which is not warped.";
      const onGel = placeFields(warpPoint(image.warp, clicks[1]));
      return { image: image.name, ...placeFields(clicks[0]), image_x: onGel.x, image_y: onGel.y };
    },
  },
  damage: {
    prompts: ["Click one corner of the damaged region.", "Click the opposite corner."],
    needsGel: true,
    make: ({ study, state, clicks }) => ({ image: study.images[state.image].name, ...pairFields(clicks) }),
  },
};

/** @param {Spot} spot */
export function spotFields(spot) {
  return { spot: spot.number, ...placeFields([spot.x, spot.y]) };
}

/** @param {Spot} spot @param {Edit[]} edits */
export function isRemoved(spot, edits) {
  return edits.some((edit) => (edit.action === "delete" ? edit.spot : edit.other) === spot.number);
}

/** @param {Spot} spot @param {Edit[]} edits */
export function isSplit(spot, edits) {
  return edits.some((edit) => edit.action === "split" && edit.spot === spot.number);
}

/** @param {string} text */
export function isTag(text) {
  return /^[\p{L}_][\p{L}\p{N}_ -]*$/u.test(text) && text.toLowerCase() !== "hits";
}

/** @param {Spot} spot @param {string} tag @param {Edit[]} edits not yet applied */
export function hasTag(spot, tag, edits) {
  const wanted = tag.toLowerCase();
  const last = edits
    .filter((edit) => edit.spot === spot.number && String(edit.tag ?? "").toLowerCase() === wanted)
    .pop();
  return last ? last.action === "tag" : spot.tags.toLowerCase().split("; ").includes(wanted);
}

/** @param {Study} study @param {Edit} edit */
export function editInWords(study, edit) {
  return study.words[edit.action].replace(/\{(\w+)(:\.0f)?\}/g, (_, field, isWhole) =>
    String(isWhole ? Math.round(Number(edit[field])) : edit[field]),
  );
}

/**
 * The text of edits.json, with a line for each edit: those already applied, then the new ones.
 * @param {Study} study
 * @param {Edit[]} newEdits
 */
export function editsFile(study, newEdits) {
  const { edits, ...header } = study.edits;
  const fields = Object.entries(header).map(([name, value]) => `  "${name}": ${JSON.stringify(value)},\n`);
  const lines = [...edits, ...newEdits].map(({ action, ...rest }) => `    ${JSON.stringify({ action, ...rest })}`);
  return `{\n${fields.join("")}  "edits": [\n${lines.join(",\n")}\n  ]\n}\n`;
}

/** @param {Point} place */
export function placeFields([x, y]) {
  return { x: Math.round(10 * x) / 10, y: Math.round(10 * y) / 10 };
}

/** @param {Point[]} places */
function pairFields(places) {
  const [first, second] = places.map(placeFields);
  return { x1: first.x, y1: first.y, x2: second.x, y2: second.y };
}

/** @param {Study} study @param {Edit[]} edits not yet applied */
export function nextNumber(study, edits) {
  return Math.max(study.highest, ...edits.map((edit) => Number(edit.new_spot ?? 0))) + 1;
}

/**
 * Whether a spot lies at a place, or will once the edits are applied.
 * @param {Study} study
 * @param {Edit[]} edits
 * @param {Point} place
 * @param {Spot} [ignored]
 */
export function isTaken(study, edits, [x, y], ignored) {
  const isDeleted = (/** @type {Spot} */ spot) =>
    edits.some((edit) => edit.action === "delete" && edit.spot === spot.number);
  const isNear = (/** @type {number[]} */ there) =>
    Math.hypot(there[0] - x, there[1] - y) < SAME_PLACE_SIGMAS * study.sigma;
  const near = study.spots.filter((spot) => spot !== ignored && isNear([spot.x, spot.y]));
  return near.some((spot) => !isDeleted(spot) && !isSplit(spot, edits)) || edits.flatMap(newPlaces).some(isNear);
}

/** Where an edit puts spots. @param {Edit} edit @returns {Point[]} */
export function newPlaces(edit) {
  const ends = { add: [""], split: ["1", "2"] }[String(edit.action)] ?? [];
  return ends.map((end) => [Number(edit[`x${end}`]), Number(edit[`y${end}`])]);
}

/** The edits that `others` lacks, each counted as often as it occurs. @param {Edit[]} edits @param {Edit[]} others */
export function beyond(edits, others) {
  const asText = (/** @type {Edit} */ edit) => JSON.stringify(edit, Object.keys(edit).sort());
  const known = others.map(asText);
  return edits.filter((edit) => {
    const place = known.indexOf(asText(edit));
    if (place >= 0) known.splice(place, 1);
    return place < 0;
  });
}
