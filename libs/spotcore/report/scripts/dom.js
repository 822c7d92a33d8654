// Finding and making elements. Users' text only ever becomes a text node or an attribute's value.
const SVG_TAGS = ["svg", "circle", "line", "text", "title"];
const UNTRANSFORMED = contextOf(newCanvas(1, 1));

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no element #${id}.`);
  return found;
}

/**
 * A form control: an input, a select or a button.
 * @param {string} id
 */
export function control(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {string} tag
 * @param {Record<string, string | number | boolean>} attributes
 * @param {...(Node | string)} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {CanvasRenderingContext2DSettings} [settings]
 */
export function contextOf(canvas, settings) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", settings));
}

/** Whether a point lies inside a closed path. @param {Path2D} path @param {number} x @param {number} y */
export function encloses(path, x, y) {
  return UNTRANSFORMED.isPointInPath(path, x, y);
}

/** Have the browser save a file. @param {string} name @param {string} url */
export function download(name, url) {
  Object.assign(document.createElement("a"), { download: name, href: url }).click();
}

/** @param {number} width @param {number} height */
export function newCanvas(width, height) {
  return Object.assign(document.createElement("canvas"), { width, height });
}

/**
 * A browser may refuse storage to a page from a file. Edits then last only as the saved file.
 * @template T
 * @param {(storage: Storage) => T} use
 */
export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
