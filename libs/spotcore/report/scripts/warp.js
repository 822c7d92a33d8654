// A gel's warp, interpolated as spotcore.Warp does it.
/** @typedef {[number, number]} Point x and y, in pixels */
/**
 * @typedef {object} Warp An even grid of nodes on the reference, and where each lies on the gel.
 * @property {number[]} x of each column of nodes, of which there are four or more
 * @property {number[]} y of each row
 * @property {ArrayLike<number>} positions rows x columns x 2
 * @property {number[][]} linear the mean linear map, by which the warp goes on beyond the grid
 */

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/**
 * From a place on the reference to the gel's own pixels.
 * @param {Warp} warp
 * @param {Point} point
 * @returns {Point}
 */
export function warpPoint({ x, y, positions, linear }, point) {
  const insideX = clamp(point[0], x[0], x[x.length - 1]);
  const insideY = clamp(point[1], y[0], y[y.length - 1]);
  const coordinate = (/** @type {number} */ axis) => {
    const rows = y.map((_, row) => x.map((_, column) => positions[2 * (row * x.length + column) + axis]));
    const alongRows = rows.map((values) => cubicSpline(x, values, insideX));
    const beyond = linear[axis][0] * (point[0] - insideX) + linear[axis][1] * (point[1] - insideY);
    return cubicSpline(y, alongRows, insideY) + beyond;
  };
  return [coordinate(0), coordinate(1)];
}

/**
 * The not-a-knot cubic spline through values at evenly spaced nodes.
 * @param {number[]} nodes
 * @param {number[]} values
 * @param {number} place
 */
function cubicSpline(nodes, values, place) {
  const steps = (place - nodes[0]) / (nodes[1] - nodes[0]);
  const cell = clamp(Math.floor(steps), 0, nodes.length - 2);
  const after = steps - cell;
  const before = 1 - after;
  const curvatures = secondDerivatives(values);
  const bend = (before ** 3 - before) * curvatures[cell] + (after ** 3 - after) * curvatures[cell + 1];
  return before * values[cell] + after * values[cell + 1] + bend / 6;
}

/**
 * Solves m[i-1] + 4 m[i] + m[i+1] = 6 (second difference at i) by elimination.
 * Not-a-knot: the two cells at each end are one cubic, which fixes m at the node between them.
 * @param {number[]} values
 */
function secondDerivatives(values) {
  const last = values.length - 1;
  const difference = (/** @type {number} */ i) => values[i - 1] - 2 * values[i] + values[i + 1];
  const m = new Float64Array(values.length);
  const coupling = new Float64Array(values.length);
  m[1] = difference(1);
  m[last - 1] = difference(last - 1);
  for (let i = 2; i < last - 1; i++) {
    coupling[i] = 1 / (4 - coupling[i - 1]);
    m[i] = (6 * difference(i) - m[i - 1]) * coupling[i];
  }
  for (let i = last - 2; i >= 2; i--) m[i] -= coupling[i] * m[i + 1];
  m[0] = 2 * m[1] - m[2];
  m[last] = 2 * m[last - 1] - m[last - 2];
  return m;
}
