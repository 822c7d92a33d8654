// Gels are stored as coded grey levels, so that the page can choose their contrast.
const OFF_GEL_BELOW = 12;
const OFF_GEL_COLOUR = [226, 232, 240];
const units = images.map((image) => image.unit);
const usualUnit = [...units].sort((a, b) => a - b)[units.length >> 1];
const decoded = new Map();

// Image -1 is the fusion of all.
function picture(image) {
  if (!decoded.has(image)) {
    const loading = new Image();
    loading.src = image < 0 ? data.fused : images[image].picture;
    decoded.set(image, loading.decode().then(() => createImageBitmap(loading)));
  }
  return decoded.get(image);
}

// The grey levels of a box on the reference, as pixels of the given size.
async function levelsOf(image, box, size) {
  const bitmap = await picture(image);
  const [width, height] = size ?? [bitmap.width, bitmap.height];
  const context = element("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
  const [across, down] = [bitmap.width / data.size[0], bitmap.height / data.size[1]];
  context.drawImage(bitmap, (box[0] + 0.5) * across, (box[1] + 0.5) * down, box[2] * across, box[3] * down, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}

function signals(image) {
  const scale = image < 0 ? 1 : units[image] / usualUnit;
  return data.levels.map((signal) => signal * scale);
}

function brightness(image, top) {
  return Uint8Array.from(signals(image), (signal) => 255 * (1 - Math.min(Math.max(signal / top, 0), 1) ** 0.7));
}

// Turns levels into dark spots on white, in place. With a second layer, the first is green and that one magenta.
function paint(layer, top, behind = layer) {
  const [front, back, out] = [brightness(layer.image, top), brightness(behind.image, top), layer.pixels.data];
  const other = behind.pixels.data;
  for (let i = 0; i < out.length; i += 4) {
    const [own, below] = [out[i], other[i]];
    out[i] = out[i + 2] = front[own];
    out[i + 1] = back[below];
    out[i + 3] = 255;
    if (own < OFF_GEL_BELOW) out.set(OFF_GEL_COLOUR, i);
  }
  const canvas = element("canvas", { width: layer.pixels.width, height: layer.pixels.height });
  canvas.getContext("2d").putImageData(layer.pixels, 0, 0);
  return canvas;
}

async function wholeGel(image, behind, top) {
  const layer = async (own) => ({ image: own, pixels: await levelsOf(own, [-0.5, -0.5, ...data.size]) });
  return paint(await layer(image), top, behind === undefined ? undefined : await layer(behind));
}
