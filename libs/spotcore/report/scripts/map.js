// The gel map: zooming, panning, and turning a click or a key into a place on the reference.
const FLICKER_MS = 600;
const map = $("map");
const view = { x: data.size[0] / 2, y: data.size[1] / 2, zoom: 1, layers: [], phase: 0, request: 0, keyboard: false };

const scale = () => view.zoom * Math.min(map.clientWidth / data.size[0], map.clientHeight / data.size[1]);

function placeOf(event) {
  const box = map.getBoundingClientRect();
  return [
    view.x + (event.clientX - box.left - box.width / 2) / scale(),
    view.y + (event.clientY - box.top - box.height / 2) / scale(),
  ];
}

async function loadLayers() {
  const request = ++view.request;
  const top = 1.5 * 2 ** -$("gain").value;
  const mode = state.image < 0 ? "alone" : $("mode").value;
  const layers = [await wholeGel(state.image, mode === "overlay" ? referenceImage : undefined, top)];
  if (mode === "flicker") layers.push(await wholeGel(referenceImage, undefined, top));
  if (request !== view.request) return;
  view.layers = layers;
  drawMap();
  map.dataset.showing = `${state.image} ${mode}`;
}

function drawMap() {
  const [ratio, size] = [window.devicePixelRatio, scale()];
  [map.width, map.height] = [map.clientWidth * ratio, map.clientHeight * ratio];
  const context = map.getContext("2d");
  context.fillStyle = `rgb(${OFF_GEL_COLOUR})`;
  context.fillRect(0, 0, map.width, map.height);
  context.setTransform(ratio * size, 0, 0, ratio * size, map.width / 2 - view.x * ratio * size, map.height / 2 - view.y * ratio * size);
  if (view.layers.length) context.drawImage(view.layers[view.phase % view.layers.length], -0.5, -0.5, ...data.size);
  const pen = {
    stroke(path, colour, width) {
      Object.assign(context, { strokeStyle: colour, lineWidth: width / size });
      context.stroke(typeof path === "string" ? new Path2D(path) : path);
    },
    cross(x, y, colour, arm = 3) {
      const a = arm / size;
      pen.stroke(`M${x - a} ${y - a}l${2 * a} ${2 * a}m0 ${-2 * a}l${-2 * a} ${2 * a}`, colour, arm / 3);
    },
    write(text, x, y, colour) {
      context.save();
      context.translate(x, y);
      context.scale(1 / size, 1 / size);
      Object.assign(context, { font: "bold 11px sans-serif", fillStyle: colour, strokeStyle: "#fff", lineWidth: 3 });
      context.strokeText(text, 0, 0);
      context.fillText(text, 0, 0);
      context.restore();
    },
  };
  if ($("outlines").checked) drawSpots(pen, size);
  if (state.spot) pen.stroke(state.spot.outline, colours.ink, 3);
  drawEdits(pen);
  if (view.keyboard) pen.cross(view.x, view.y, colours.ink, 6);
  map.dataset.view = JSON.stringify({ x: view.x, y: view.y, scale: size });
}

function drawSpots(pen, size) {
  const near = (x, y) => Math.abs(x - view.x) * size < map.clientWidth / 2 + 40 && Math.abs(y - view.y) * size < map.clientHeight / 2 + 40;
  const visible = spots.filter((spot) => near(spot.x, spot.y));
  for (const [x, y] of data.dropped) if (near(x, y)) pen.cross(x, y, colours.dropped);
  for (const spot of visible) pen.stroke(spot.outline, colours[direction(spot)], direction(spot) === "plain" ? 0.6 : 1.8);
  const marked = visible.filter((spot) => direction(spot) !== "plain");
  const numbered = visible.length < 120 ? visible : marked.length < 80 ? marked : data.top.map((number) => spotByNumber.get(number));
  for (const spot of numbered) pen.write(spot.number, spot.x + 1.4 * data.sigma, spot.y - 1.4 * data.sigma, colours[direction(spot)]);
}

function zoomBy(factor, [x, y] = [view.x, view.y]) {
  const zoom = Math.min(Math.max(view.zoom * factor, 1), 60);
  moveTo(x + ((view.x - x) * view.zoom) / zoom, y + ((view.y - y) * view.zoom) / zoom, zoom);
}

function moveTo(x, y, zoom = view.zoom) {
  Object.assign(view, { x: Math.min(Math.max(x, 0), data.size[0]), y: Math.min(Math.max(y, 0), data.size[1]), zoom });
  drawMap();
}

function spotAt([x, y]) {
  const distance = (spot) => Math.hypot(spot.x - x, spot.y - y);
  const nearest = spots.reduce((best, spot) => (distance(spot) < distance(best) ? spot : best));
  return distance(nearest) < Math.max(3 * data.sigma, 8 / scale()) ? nearest : null;
}

let drag = null;
map.addEventListener("pointerdown", (event) => {
  drag = { place: placeOf(event), x: event.clientX, y: event.clientY, moved: false };
  view.keyboard = false;
  map.setPointerCapture(event.pointerId);
});
map.addEventListener("pointermove", (event) => {
  if (!drag) return;
  drag.moved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > 4;
  const [x, y] = placeOf(event);
  if (drag.moved) moveTo(view.x + drag.place[0] - x, view.y + drag.place[1] - y);
});
map.addEventListener("pointerup", (event) => {
  if (drag && !drag.moved) act(placeOf(event));
  drag = null;
});
// Only once the map is chosen, so that scrolling down the page does not get caught in it.
map.addEventListener("wheel", (event) => {
  if (document.activeElement !== map && !event.ctrlKey) return;
  event.preventDefault();
  zoomBy(event.deltaY < 0 ? 1.25 : 0.8, placeOf(event));
}, { passive: false });
map.addEventListener("keydown", (event) => {
  const step = (event.shiftKey ? 2 : 30) / scale();
  const action = {
    arrowleft: () => moveTo(view.x - step, view.y),
    arrowright: () => moveTo(view.x + step, view.y),
    arrowup: () => moveTo(view.x, view.y - step),
    arrowdown: () => moveTo(view.x, view.y + step),
    "+": () => zoomBy(1.5),
    "=": () => zoomBy(1.5),
    "-": () => zoomBy(1 / 1.5),
    enter: () => act([view.x, view.y]),
    escape: () => change({ tool: "select", clicks: [] }),
    n: () => stepThrough(1),
    p: () => stepThrough(-1),
  }[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  view.keyboard = true;
  action();
});

$("zoom-in").onclick = () => zoomBy(1.5);
$("zoom-out").onclick = () => zoomBy(1 / 1.5);
$("fit").onclick = () => moveTo(data.size[0] / 2, data.size[1] / 2, 1);
$("image").onchange = () => change({ image: Number($("image").value), clicks: [] });
$("mode").onchange = $("gain").oninput = () => change({ image: state.image });
$("outlines").onchange = drawMap;
new ResizeObserver(drawMap).observe(map);
setInterval(() => view.layers.length > 1 && (view.phase++, drawMap()), FLICKER_MS);

when(["image"], () => {
  $("image").value = state.image;
  $("mode").disabled = state.image < 0;
  loadLayers();
});
when(["spot"], ({ centre }) => {
  if (centre && state.spot) moveTo(state.spot.x, state.spot.y, Math.max(view.zoom, data.size[0] / (70 * data.sigma)));
});
when(["spot", "contrast", "edits", "clicks"], drawMap);
