// The study's numbers, unpacked, and small helpers. Users' text only ever becomes a text node.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);

function unpack(text, Kind = Float32Array) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Kind(bytes.buffer);
}

function element(tag, attributes = {}, ...children) {
  const drawn = ["svg", "circle", "line", "text", "title"].includes(tag);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const images = data.images;
const groups = new Map(data.groups);
const referenceImage = images.findIndex((image) => image.name === data.edits.reference);
const values = unpack(data.values);
const statusCodes = unpack(data.status, Uint8Array);
const fits = unpack(data.fits);
const contrasts = data.contrasts.map((own) => ({
  name: own.name,
  change: unpack(own.log2_fold_change, Float64Array),
  low: unpack(own.ci_low, Float64Array),
  high: unpack(own.ci_high, Float64Array),
  p: unpack(own.p_value, Float64Array),
  q: unpack(own.q_value, Float64Array),
}));

const numbers = Object.entries(data.numbers).map(([name, text]) => [name, unpack(text)]);
const spots = data.spots.spot.map((number, row) => ({
  number,
  row,
  label: data.spots.label[row],
  cautions: data.spots.cautions[row],
  suspect: data.spots.suspect[row],
  outline: new Path2D(`M${data.spots.outline[row]}z`),
  corners: data.spots.outline[row].split(" ").map(Number),
  ...Object.fromEntries(numbers.map(([name, column]) => [name, column[row]])),
}));
const spotByNumber = new Map(spots.map((spot) => [spot.number, spot]));

function measurement(spot, image) {
  const place = spot.row * images.length + image;
  return { value: values[place], status: data.statuses[statusCodes[place]], fit: fits.subarray(4 * place, 4 * place + 4) };
}

// From the reference to an image's own pixels, between the nodes of its warp.
function onImage(image, point) {
  const { columns, rows, positions } = images[image].warp;
  const nodes = unpack(positions);
  const [[i, u], [j, v]] = [columns, rows].map((count, axis) => {
    const place = ((point[axis] + 0.5) / data.scanSize[axis]) * (count - 1);
    const cell = Math.min(Math.max(Math.floor(place), 0), count - 2);
    return [cell, place - cell];
  });
  const along = (row, axis) => (1 - u) * nodes[2 * (row * columns + i) + axis] + u * nodes[2 * (row * columns + i + 1) + axis];
  return [0, 1].map((axis) => (1 - v) * along(j, axis) + v * along(j + 1, axis));
}

const known = (format) => (value) => (Number.isNaN(value) ? "–" : format(value));
const asNumber = known((value) => value.toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 }));
const asProbability = known((value) => (value >= 0.001 ? value.toFixed(3) : value.toExponential(1)));
const asFold = known((change) => `${asNumber(2 ** Math.abs(change))}× ${change > 0 ? "up" : "down"}`);
const colours = { up: "#c8500a", down: "#0b6bb0", plain: "#00876c", dropped: "#7b3fb3", ink: "#1b2430" };
