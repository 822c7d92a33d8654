// The scans with their design, the options of the study, and its start.
import { byId, control, element } from "spotcore/dom.js";
import { clamp } from "spotcore/warp.js";
import { ask, send, watchStatus } from "workbench/server.js";

/** @typedef {Record<string, string> & {used: boolean}} Row A row of the sample sheet. */
/** @typedef {{findings: string[], width?: number, height?: number, bits?: number, stain?: string}} Surveyed */

const COLUMNS = ["name", "group", "subject", "batch", "gel", "dye"];
const LEAST_REGION_SHARE = 0.03; // of the picture's side; a smaller drag is a click, which clears the region

/** @type {Row[]} */
let rows = [];
/** @type {Record<string, Surveyed>} By file. */
let survey = {};
/** @type {number[] | null} Two corners, as shares of the reference's width and height. */
let region = null;

export async function startSetUp() {
  rows = (await (await ask("design"))?.json()) ?? [];
  const lines = rows.map(designLine);
  byId("design")
    .querySelector("tbody")
    ?.replaceChildren(...lines);
  control("keep").onchange = showPlan;
  control("reference").onchange = () => showRegion(null);
  listenToRegion();
  showPlan();
  showRegion(null);
  watchStatus(({ job }) => {
    control("run").disabled = Boolean(job);
  });
  byId("plan").onsubmit = (event) => {
    event.preventDefault();
    send("run", plan());
  };

  survey = (await (await ask("survey"))?.json()) ?? {};
  for (const [place, row] of rows.entries()) showSurvey(lines[place], row);
  byId("design").dataset.surveyed = "true";
}

/** @param {Row} row */
function designLine(row) {
  const used = /** @type {HTMLInputElement} */ (
    element("input", { type: "checkbox", "aria-label": `Use ${row.file}` })
  );
  used.checked = row.used;
  used.onchange = () => {
    row.used = used.checked;
    showPlan();
  };
  const fields = COLUMNS.map((column) => {
    const attributes = { type: "text", value: row[column], maxlength: 200, "aria-label": `${column} of ${row.file}` };
    const field = /** @type {HTMLInputElement} */ (element("input", attributes));
    if (column === "group") field.setAttribute("list", "groups");
    field.oninput = () => {
      row[column] = field.value.trim();
    };
    field.onchange = showPlan;
    return element("td", {}, field);
  });
  const picture = element("img", { alt: "", loading: "lazy" });
  return element(
    "tr",
    {},
    element("td", {}, used),
    element("td", {}, picture),
    element("td", { class: "text" }, row.file),
    ...fields,
  );
}

/** @param {Element} line @param {Row} row */
function showSurvey(line, row) {
  const { findings = [], width, height, bits, stain } = survey[row.file] ?? {};
  const cell = line.children[2];
  if (width) {
    line.querySelector("img")?.setAttribute("src", thumbnail(row));
    cell.append(element("div", { class: "soft" }, `${width} × ${height}, ${bits} bits, ${stain}`));
  }
  cell.append(...findings.map((text) => element("div", { class: "flag" }, text)));
}

/** @param {Row} row */
function thumbnail(row) {
  return `thumbnail?${new URLSearchParams({ file: row.file })}`;
}

function showPlan() {
  const used = rows.filter((row) => row.used);
  const groups = [...new Set(used.map((row) => row.group))].filter(Boolean);
  const sizes = groups.map((group) => `${group}: ${used.filter((row) => row.group === group).length}`);
  byId("sizes").textContent = sizes.join(" · ");
  byId("groups").replaceChildren(...groups.map((group) => new Option(group, group)));
  const compared = groups.filter((group) => group.toLowerCase() !== "standard");
  const isKept = control("keep").checked;
  offer("baseline", isKept ? "As before" : "“control”, or the first group", compared);
  for (const option of document.querySelectorAll("[data-usual]")) {
    option.textContent = isKept ? "As before" : option.getAttribute("data-usual");
  }
  const reference = control("reference").value;
  const names = used.map((row) => row.name);
  offer("reference", "The gel with the most clear spots", names);
  if (control("reference").value !== reference) showRegion(null);
  control("frame").disabled = isKept;
}

/** @param {string} id @param {string} usual what no choice means @param {string[]} choices */
function offer(id, usual, choices) {
  const { value } = control(id);
  const options = choices.map((choice) => new Option(choice, choice, false, choice === value));
  byId(id).replaceChildren(new Option(usual, ""), ...options);
}

function referenceRow() {
  return rows.find((row) => row.used && row.name && row.name === control("reference").value);
}

/** @param {number[] | null} corners */
function showRegion(corners) {
  region = corners;
  const row = referenceRow();
  byId("region").hidden = !row;
  byId("region-box").hidden = !corners;
  let hint = "To analyse only part of the gels, choose the reference and draw on it.";
  if (row) {
    const picture = byId("region-picture");
    if (picture.getAttribute("src") !== thumbnail(row)) picture.setAttribute("src", thumbnail(row));
    hint = corners ? "Only spots in this region are listed. Click to clear it." : "Drag to analyse only a region.";
  }
  byId("region-hint").textContent = hint;
  if (!corners) return;
  const [x1, y1, x2, y2] = corners;
  const insets = [Math.min(y1, y2), 1 - Math.max(x1, x2), 1 - Math.max(y1, y2), Math.min(x1, x2)];
  byId("region-box").style.inset = insets.map((share) => `${100 * share}%`).join(" ");
}

function listenToRegion() {
  const area = byId("region");
  /** @param {PointerEvent} event */
  function shares(event) {
    const box = area.getBoundingClientRect();
    return [clamp((event.clientX - box.left) / box.width, 0, 1), clamp((event.clientY - box.top) / box.height, 0, 1)];
  }
  area.onpointerdown = (down) => {
    const start = shares(down);
    area.setPointerCapture(down.pointerId);
    showRegion(null);
    area.onpointermove = (move) => {
      const end = shares(move);
      const isLarge = end.every((share, axis) => Math.abs(share - start[axis]) > LEAST_REGION_SHARE);
      showRegion(isLarge ? [...start, ...end] : null);
    };
  };
  area.onpointerup = () => {
    area.onpointermove = null;
  };
}

function plan() {
  const { width = Number.NaN, height = Number.NaN } = survey[referenceRow()?.file ?? ""] ?? {};
  return {
    rows: rows.filter((row) => row.used),
    ...Object.fromEntries(["reference", "baseline", "stain", "normalize"].map((id) => [id, control(id).value])),
    region: region?.map((share, place) => Math.round(share * (place % 2 ? height : width))) ?? null,
    keep: control("keep").checked,
  };
}
