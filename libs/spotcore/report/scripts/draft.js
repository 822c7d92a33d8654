// The offline report's edits: remembered by the browser, saved as a file, and joined with files saved before.
/** @import { Store } from "spotcore/store.js" */
/** @import { Study } from "spotcore/study.js" */
/** @import { Edit } from "spotcore/tools.js" */
import { byId, control, download, element, withStorage } from "spotcore/dom.js";
import { say } from "spotcore/editor.js";
import { beyond, editInWords, editsFile, isTaken, newPlaces, nextNumber } from "spotcore/tools.js";

export class Draft {
  /** The JSON of the edits as they were last saved. */
  #saved = "[]";

  /** @param {Study} study @param {Store} store */
  constructor(study, store) {
    this.study = study;
    this.store = store;
    // Another study that is written to the same place must not get these edits.
    this.key = JSON.stringify([location.pathname, study.edits.edits.length, study.highest, study.values.slice(0, 200)]);
    for (const button of document.querySelectorAll("#save, [data-do=save]")) {
      button.addEventListener("click", () => this.#save());
    }
    control("load").onchange = async () => {
      const file = control("load").files?.[0];
      if (file) this.#load(await file.text());
      control("load").value = "";
    };
    window.addEventListener("beforeunload", (event) => this.#isUnsaved && event.preventDefault());
    store.watch(["edits"], () => this.#show());
  }

  get edits() {
    return this.store.state.edits;
  }

  get #isUnsaved() {
    return JSON.stringify(this.edits) !== this.#saved;
  }

  /** @param {Edit[]} edits */
  record(edits) {
    this.#keep([...this.edits, ...edits]);
  }

  undo() {
    this.#keep(this.edits.slice(0, -1));
  }

  /** Go on from where this report was left. */
  restore() {
    const { edits = [], saved = "[]" } = JSON.parse(withStorage((storage) => storage.getItem(this.key)) ?? "{}");
    this.#saved = saved;
    this.store.change({ edits });
    if (edits.length) say(`Earlier edits of this report were restored: ${edits.length}.`);
  }

  /** @param {Edit[]} edits */
  #keep(edits) {
    withStorage((storage) => storage.setItem(this.key, JSON.stringify({ edits, saved: this.#saved })));
    this.store.change({ edits });
  }

  #save() {
    const file = new Blob([editsFile(this.study, this.edits)], { type: "application/json" });
    download("edits.json", URL.createObjectURL(file));
    this.#saved = JSON.stringify(this.edits);
    this.#keep(this.edits);
  }

  /** @param {string} text */
  #load(text) {
    try {
      const { format, reference = this.study.edits.reference, edits } = JSON.parse(text);
      if (format !== "spotcore-edits") throw new Error("It is not a file of edits.");
      if (reference !== this.study.edits.reference) throw new Error("It was made on another reference.");
      const all = joined(this.study, this.edits, edits);
      const count = all.length - this.edits.length;
      this.#keep(all);
      say(`Edits added from the file: ${count}.`);
    } catch (error) {
      say(`The file was not added. ${error instanceof Error ? error.message : ""}`);
    }
    byId("hint").scrollIntoView({ block: "nearest" });
  }

  #show() {
    const { edits, study } = this;
    for (const button of document.querySelectorAll("#save, [data-do=save]")) {
      button.toggleAttribute("disabled", !edits.length && !this.#isUnsaved);
    }
    const isStale = this.#isUnsaved && this.#saved !== "[]";
    byId("save").textContent = isStale ? "Save edits again" : "Save edits";
    byId("unsaved").hidden = !isStale;
    byId("replay").hidden = !edits.length;
    byId("pending").replaceChildren(...edits.map((edit) => element("li", {}, editInWords(study, edit))));
  }
}

/**
 * Own edits, then those of a file that are new. A number that both give to a new spot is changed in the file's.
 * @param {Study} study
 * @param {Edit[]} own
 * @param {Edit[]} loaded
 */
function joined(study, own, loaded) {
  const all = [...own];
  const numbers = new Map();
  for (const original of beyond(loaded, [...study.edits.edits, ...own])) {
    const edit = { ...original };
    if (!Object.hasOwn(study.words, edit.action)) throw new Error("It holds an edit that is not known.");
    for (const field of ["spot", "other"].filter((name) => name in edit)) {
      edit[field] = numbers.get(edit[field]) ?? edit[field];
      const isKnown = study.spotByNumber.has(Number(edit[field])) || all.some((made) => made.new_spot === edit[field]);
      const isGone = all.some((made) => (made.action === "delete" ? made.spot : made.other) === edit[field]);
      if (!isKnown || isGone) throw new Error(`It edits spot ${edit[field]}, which is not there.`);
    }
    const places = newPlaces(edit);
    if (places.some((place) => isTaken(study, all, place, study.spotByNumber.get(Number(edit.spot))))) {
      throw new Error(`There is a spot already where it says: ${editInWords(study, edit)}.`);
    }
    if (places.length) {
      edit.new_spot = nextNumber(study, all);
      numbers.set(original.new_spot, edit.new_spot);
    }
    all.push(edit);
  }
  return all;
}
