// The sortable, filterable table of spots, and the volcano plots beside it.
/** @import { Store } from "spotcore/store.js" */
/** @import { Spot, Study } from "spotcore/study.js" */
import { byId, control, element } from "spotcore/dom.js";
import { asFold, asNumber, asPercent, asProbability, MISSING } from "spotcore/format.js";
import { direction } from "spotcore/study.js";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(spot: Spot) => string} text
 * @property {(spot: Spot) => number | string} key what it is sorted by; NaN comes last
 * @property {(spot: Spot) => number} [rank] decides before the key
 * @property {(spot: Spot) => string} [style] a CSS class
 */

const PAGE_ROWS = 10;

/**
 * To show another column, add it here.
 * @param {Study} study
 * @param {Store} store
 */
function columnsOf(study, store) {
  /** @type {(title: string, value: (spot: Spot) => number, format: (value: number) => string) => Column} */
  const numeric = (title, value, format) => ({ title, key: value, text: (spot) => format(value(spot)) });
  const tests = () => study.contrasts[store.state.contrast];
  const isHit = (/** @type {Spot} */ spot) => direction(study, store.state.contrast, spot) !== "plain";
  const columns = [numeric("Spot", (spot) => spot.number, String)];
  if (study.spots.some((spot) => spot.label)) {
    columns.push({
      title: "Name",
      key: (spot) => spot.label || NaN,
      text: (spot) => spot.label || MISSING,
      style: () => "text",
    });
  }
  if (study.contrasts.length) {
    columns.push({
      ...numeric("Change", (spot) => tests().change[spot.row], asFold),
      style: (spot) => (isHit(spot) ? direction(study, store.state.contrast, spot) : ""),
    });
    columns.push({
      ...numeric("q", (spot) => tests().q[spot.row], asProbability),
      key: (spot) => tests().p[spot.row],
      // Among the hits, and among the rest, a spot with a grave caution does not lead.
      rank: (spot) => (isHit(spot) ? 0 : 2) + (spot.suspect ? 1 : 0),
    });
  }
  columns.push(numeric("Volume", (spot) => spot.volume, asNumber));
  const optional = [
    numeric("pI", (spot) => spot.pi, asNumber),
    numeric("MW", (spot) => spot.mw, asNumber),
    numeric("Protein", (spot) => spot.proteinProbability, asPercent),
  ];
  return [...columns, ...optional.filter((column) => study.spots.some((spot) => !Number.isNaN(column.key(spot))))];
}

export class SpotTable {
  #table = /** @type {HTMLTableElement} */ (byId("spots"));
  /** @type {Spot[]} Those that pass the filter, in order. */
  #rows = [];
  #firstShown = 0;
  #ascending = true;
  /** @type {Column[]} */
  columns = [];
  /** @type {Element[]} */
  headers = [];
  /** The title of the column that the rows are sorted by. */
  #sortedTitle = "q";

  /** @param {Study} study @param {Store} store */
  constructor(study, store) {
    this.study = study;
    this.store = store;
    this.#makeColumns();
    control("filter").oninput = () => this.#arrange();
    control("only-hits").onchange = () => this.#arrange();
    control("previous").onclick = () => this.#showPage(this.#firstShown - PAGE_ROWS);
    control("next").onclick = () => this.#showPage(this.#firstShown + PAGE_ROWS);
    if (study.contrasts.length) {
      control("contrast").onchange = () => store.change({ contrast: Number(control("contrast").value) });
    }
    store.watch(["revision"], () => this.#makeColumns());
    store.watch(["contrast", "revision"], () => this.#showContrast());
    store.watch(["spot"], () => this.#showSpot());
  }

  get sortedBy() {
    return this.columns.find((column) => column.title === this.#sortedTitle) ?? this.columns[0];
  }

  /** The spots that pass the filter. */
  get listed() {
    return this.#rows;
  }

  /** Show the volcano of the chosen contrast, with the chosen spot marked on it. */
  markVolcanoes() {
    const { contrast, spot } = this.store.state;
    for (const plot of document.querySelectorAll(".volcano")) {
      plot.toggleAttribute("hidden", plot.getAttribute("data-contrast") !== this.study.contrasts[contrast].name);
    }
    for (const dot of document.querySelectorAll(".volcano .chosen")) dot.classList.remove("chosen");
    for (const dot of document.querySelectorAll(`.volcano [data-spot="${spot?.number}"]`)) dot.classList.add("chosen");
  }

  #makeColumns() {
    this.columns = columnsOf(this.study, this.store);
    this.headers = this.columns.map((column) => {
      const button = element("button", {}, column.title);
      const header = element("th", { class: column.title === "Name" ? "text" : "" }, button);
      header.onclick = () => this.#sortBy(column);
      return header;
    });
    this.#table.tHead?.replaceChildren(element("tr", {}, ...this.headers));
  }

  /**
   * Choose the spot so many rows further down.
   * @param {number} rows
   */
  step(rows) {
    const spot = this.#rows[Math.max(this.#chosenRow() + rows, 0)];
    if (spot) this.store.change({ spot }, { centre: true });
  }

  #chosenRow() {
    const { spot } = this.store.state;
    return spot ? this.#rows.indexOf(spot) : -1;
  }

  /** @param {Column} column */
  #sortBy(column) {
    this.#ascending = column !== this.sortedBy || !this.#ascending;
    this.#sortedTitle = column.title;
    this.#arrange();
  }

  #arrange() {
    const words = control("filter").value.trim().toLowerCase();
    let rows = this.study.spots.filter((spot) =>
      /^\d+$/.test(words)
        ? String(spot.number) === words
        : `${spot.label} ${spot.tags} ${spot.note} ${spot.cautions}`.toLowerCase().includes(words),
    );
    if (control("only-hits").checked) {
      rows = rows.filter((spot) => direction(this.study, this.store.state.contrast, spot) !== "plain");
    }
    this.#rows = rows.sort((first, second) => this.#compare(first, second));
    const order = this.#ascending ? "ascending" : "descending";
    for (const [place, header] of this.headers.entries()) {
      header.setAttribute("aria-sort", this.columns[place] === this.sortedBy ? order : "none");
    }
    this.#showPage(0);
  }

  /** @param {Spot} first @param {Spot} second */
  #compare(first, second) {
    const { key, rank } = this.sortedBy;
    const a = key(first);
    const b = key(second);
    const missingLast = Number(Number.isNaN(a)) - Number(Number.isNaN(b));
    const byRank = rank ? rank(first) - rank(second) : 0;
    const byKey = Number(a > b) - Number(a < b);
    return missingLast || (this.#ascending ? 1 : -1) * (byRank || byKey);
  }

  /** @param {number} first */
  #showPage(first) {
    const count = this.#rows.length;
    const end = Math.min(first + PAGE_ROWS, count);
    const body = this.#table.tBodies[0];
    const hadFocus = body.contains(document.activeElement);
    this.#firstShown = first;
    body.replaceChildren(...this.#rows.slice(first, end).map((spot) => this.#row(spot)));
    const chosen = body.querySelector('[aria-current="true"] button');
    if (hadFocus && chosen instanceof HTMLElement) chosen.focus();
    byId("shown").textContent = count ? `${first + 1} to ${end} of ${count}` : "No such spot";
    control("previous").disabled = first === 0;
    control("next").disabled = end === count;
  }

  /** @param {Spot} spot */
  #row(spot) {
    const cells = this.columns.map((column, place) => {
      const text = column.text(spot);
      return element("td", { class: column.style?.(spot) ?? "" }, place === 0 ? element("button", {}, text) : text);
    });
    return element("tr", { "data-spot": spot.number, "aria-current": spot === this.store.state.spot }, ...cells);
  }

  #showContrast() {
    const { contrast } = this.store.state;
    if (this.study.contrasts.length) control("contrast").value = String(contrast);
    this.markVolcanoes();
    this.#arrange();
  }

  #showSpot() {
    const row = this.#chosenRow();
    this.#showPage(row < 0 ? this.#firstShown : row - (row % PAGE_ROWS));
    this.markVolcanoes();
  }
}
