// One spot on every gel, with its fit and its values by group.
const TILE = 76;

async function tiles(spot) {
  const offsets = spot.corners.map((value, place) => Math.abs(value - (place % 2 ? spot.y : spot.x)));
  const reach = Math.max(3 * Math.max(...offsets), 4 * data.sigma);
  const box = [spot.x - reach, spot.y - reach, 2 * reach, 2 * reach];
  const layers = await Promise.all(images.map(async (_, image) => ({ image, pixels: await levelsOf(image, box, [TILE, TILE]) })));
  const middle = 4 * (TILE * (TILE >> 1) + (TILE >> 1));
  const top = 1.1 * Math.max(data.levels[80], ...layers.map(({ image, pixels }) => signals(image)[pixels.data[middle]]));
  return layers.map((layer) => {
    const [canvas, { value, status, fit }] = [paint(layer, top), measurement(spot, layer.image)];
    if (status !== "off_gel") {
      const [context, zoom, outline] = [canvas.getContext("2d"), TILE / (2 * reach), new Path2D()];
      const placed = new DOMMatrix().translate(TILE / 2 + zoom * fit[0], TILE / 2 + zoom * fit[1]);
      outline.addPath(spot.outline, placed.scale(zoom * Math.exp(fit[2]), zoom * Math.exp(fit[3])).translate(-spot.x, -spot.y));
      context.strokeStyle = status === "saturated" ? colours.up : colours.plain;
      context.setLineDash(status === "measured" ? [] : [3, 2]);
      context.stroke(outline);
    }
    const [name, remark] = [images[layer.image].name, status === "measured" ? asNumber(value) : status.replace("_", " ")];
    return element("figure", { title: `${name}: ${asNumber(value)}, ${status.replace("_", " ")}` }, canvas, element("figcaption", {}, `${name}\n${remark}`));
  });
}

function byGroup(spot) {
  const all = images.map((_, image) => measurement(spot, image).value);
  const [low, high] = [Math.min, Math.max].map((pick) => pick(0, ...all.filter(Number.isFinite)));
  const down = (value) => 140 - (115 * (value - low)) / (high - low || 1);
  const chart = element("svg", { viewBox: "0 0 250 170", role: "img", "aria-label": "Values by group" }, element("text", { x: 0, y: 11 }, data.valueName));
  for (const value of [0, high / 2, high]) {
    const text = value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 2 });
    chart.append(element("line", { class: "grid", x1: 42, x2: 250, y1: down(value), y2: down(value) }));
    chart.append(element("text", { x: 38, y: down(value) + 4, "text-anchor": "end" }, text));
  }
  [...groups].forEach(([group, style], place) => {
    const [width, own] = [208 / groups.size, [...images.keys()].filter((image) => images[image].group === group && Number.isFinite(all[image]))];
    const middle = 42 + width * (place + 0.5);
    chart.append(element("text", { x: middle, y: 162, "text-anchor": "middle" }, group.slice(0, 30 / groups.size)));
    own.forEach((image, rank) => {
      const cx = middle + (rank - (own.length - 1) / 2) * Math.min(10, (0.6 * width) / own.length);
      chart.append(element("circle", { class: style, cx, cy: down(all[image]), r: 3.6 }, element("title", {}, `${images[image].name}: ${asNumber(all[image])}`)));
    });
  });
  return chart;
}

async function card(spot) {
  const figures = await tiles(spot);
  const strips = [...groups].map(([group, style]) => element("div", { class: style }, element("div", { class: "key" }, group),
    element("div", { class: "strip" }, ...figures.filter((_, image) => images[image].group === group))));
  const facts = contrasts.filter((own) => !Number.isNaN(own.change[spot.row]))
    .map((own) => {
      const change = `${own.name}: ${asFold(own.change[spot.row])}`;
      if (Number.isNaN(own.q[spot.row])) return change;
      const interval = `95% CI ${asFold(own.low[spot.row])} to ${asFold(own.high[spot.row])}`;
      return `${change} (${interval}), q = ${asProbability(own.q[spot.row])}`;
    });
  const text = element("p", { class: "soft" }, facts.join(" · "), " ", element("span", { class: "flag" }, spot.cautions));
  const title = element("h3", {}, `Spot ${spot.number}${spot.label && ` · ${spot.label}`}`);
  return [element("div", {}, title, text, element("div", { class: "strips" }, ...strips)), byGroup(spot)];
}

when(["spot"], async () => {
  const spot = state.spot;
  const content = spot ? await card(spot) : [];
  if (spot === state.spot) $("detail").replaceChildren(...content);
});
