// What is chosen. Every view listens for a change, which links each to all the others.
const state = { spot: null, image: -1, contrast: 0, tool: "select", clicks: [], edits: [] };
const listeners = [];

function change(changes, options = {}) {
  Object.assign(state, changes);
  for (const [names, listener] of listeners) if (names.some((name) => name in changes)) listener(options);
}

function when(names, listener) {
  listeners.push([names, listener]);
}

function direction(spot) {
  const contrast = contrasts[state.contrast];
  if (!contrast || !(contrast.q[spot.row] < 0.05)) return "plain";
  // A test across several groups has no change of its own.
  const change = Number.isNaN(contrast.change[spot.row]) ? spot.direction : contrast.change[spot.row];
  return change < 0 ? "down" : "up";
}
