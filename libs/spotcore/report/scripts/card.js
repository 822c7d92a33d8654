// A spot's card: the spot on every gel, with its fit and its values by group.
/** @import { Pictures } from "spotcore/pictures.js" */
/** @import { Spot, Study } from "spotcore/study.js" */
import { contextOf, element } from "spotcore/dom.js";
import { asFold, asNumber, asProbability, COLOURS } from "spotcore/format.js";
import { radius } from "spotcore/study.js";

const TILE_PX = 76;
const FAINTEST_BLACK = 80; // grey level; a fainter spot is not stretched to black, which would show only noise
const PLOT = { left: 42, right: 250, top: 25, bottom: 140 }; // within the chart, in its own pixels

/** @param {Study} study @param {Pictures} pictures @param {Spot} spot */
export async function spotCard(study, pictures, spot) {
  const figures = await tiles(study, pictures, spot);
  const strips = [...study.groups].map(([group, style], place) => {
    const members = figures.filter((_, image) => study.images[image].group === group);
    const strip = element("div", { class: "strip" }, ...members);
    const key = study.axisNames[place] === group ? group : `${study.axisNames[place]}: ${group}`;
    return element("div", { class: style }, element("div", { class: "key" }, key), strip);
  });
  const title = element("h3", {}, spot.label ? `Spot ${spot.number} · ${spot.label}` : `Spot ${spot.number}`);
  const tags = spot.tags ? [`Tags: ${spot.tags}`] : [];
  const notes = spot.note ? [`Note: ${spot.note}`] : [];
  const cautions = element("span", { class: "flag" }, spot.cautions);
  const lines = [...changesInWords(study, spot), ...tags, ...notes].flatMap((line) => [line, element("br")]);
  const text = element("p", { class: "soft" }, ...lines, cautions);
  return [element("div", {}, title, text, element("div", { class: "strips" }, ...strips)), chartByGroup(study, spot)];
}

/** @param {Study} study @param {Spot} spot */
function changesInWords(study, { row }) {
  return study.contrasts
    .map((contrast, place) => ({ ...contrast, name: study.shortContrasts[place] }))
    .filter(({ change }) => !Number.isNaN(change[row]))
    .map(({ name, change, low, high, q }) => {
      const fold = `${name}: ${asFold(change[row])}`;
      if (Number.isNaN(q[row])) return fold;
      return `${fold} (95% CI ${asFold(low[row])} to ${asFold(high[row])}), q = ${asProbability(q[row])}`;
    });
}

/**
 * A figure for each image, all on one grey scale.
 * @param {Study} study
 * @param {Pictures} pictures
 * @param {Spot} spot
 */
async function tiles(study, pictures, spot) {
  const reach = Math.max(3 * radius(spot), 4 * study.sigma);
  const box = { left: spot.x - reach, top: spot.y - reach, width: 2 * reach, height: 2 * reach };
  const layers = await Promise.all(study.images.map((_, image) => pictures.layer(image, box, TILE_PX)));
  const centreByte = 4 * (TILE_PX + 1) * (TILE_PX / 2);
  const peaks = layers.map(({ image, pixels }) => pictures.signals(image)[pixels.data[centreByte]]);
  const black = 1.1 * Math.max(study.levels[FAINTEST_BLACK], ...peaks);
  return layers.map((layer) => {
    const canvas = pictures.paint(layer, black);
    const { value, status, fit } = study.measurement(spot, layer.image);
    if (status !== "off_gel") {
      const context = contextOf(canvas);
      context.strokeStyle = status === "saturated" ? COLOURS.up : COLOURS.plain;
      context.setLineDash(status === "measured" ? [] : [3, 2]);
      context.stroke(fittedOutline(spot, fit, TILE_PX / box.width));
    }
    const { name } = study.images[layer.image];
    const statusWords = status.replace("_", " ");
    const caption = element(
      "figcaption",
      {},
      `${study.shortNames[layer.image]}\n${status === "measured" ? asNumber(value) : statusWords}`,
    );
    return element("figure", { title: `${name}: ${asNumber(value)}, ${statusWords}` }, canvas, caption);
  });
}

/** @param {Spot} spot @param {Float32Array} fit @param {number} zoom */
function fittedOutline(spot, [shiftX, shiftY, logStretchX, logStretchY], zoom) {
  const placement = new DOMMatrix()
    .translate(TILE_PX / 2 + zoom * shiftX, TILE_PX / 2 + zoom * shiftY)
    .scale(zoom * Math.exp(logStretchX), zoom * Math.exp(logStretchY))
    .translate(-spot.x, -spot.y);
  const outline = new Path2D();
  outline.addPath(spot.outline, placement);
  return outline;
}

/** @param {Study} study @param {Spot} spot */
function chartByGroup(study, spot) {
  const points = study.images
    .map(({ name, group }, image) => ({ name, group, value: study.measurement(spot, image).value }))
    .filter(({ value }) => Number.isFinite(value));
  const low = Math.min(0, ...points.map(({ value }) => value));
  const high = Math.max(0, ...points.map(({ value }) => value));
  /** @param {number} value */
  const down = (value) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * (value - low)) / (high - low || 1);
  const chart = element("svg", { viewBox: "0 0 250 170", role: "img", "aria-label": "Values by group" });
  chart.append(element("text", { x: 0, y: 11 }, study.valueName));
  for (const tick of [0, high / 2, high]) {
    const text = tick.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 2 });
    chart.append(element("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: down(tick), y2: down(tick) }));
    chart.append(element("text", { x: PLOT.left - 4, y: down(tick) + 4, "text-anchor": "end" }, text));
  }
  const width = (PLOT.right - PLOT.left) / study.groups.size;
  for (const [place, [group, style]] of [...study.groups].entries()) {
    const members = points.filter((point) => point.group === group);
    const middle = PLOT.left + width * (place + 0.5);
    const spacing = Math.min(10, (0.6 * width) / members.length);
    const label = study.axisNames[place];
    chart.append(element("text", { x: middle, y: PLOT.bottom + 22, "text-anchor": "middle" }, label));
    for (const [rank, { name, value }] of members.entries()) {
      const cx = middle + (rank - (members.length - 1) / 2) * spacing;
      const title = element("title", {}, `${name}: ${asNumber(value)}`);
      chart.append(element("circle", { class: style, cx, cy: down(value), r: 3.6 }, title));
    }
  }
  return chart;
}
