// The review's edits, as the server keeps them, and their list on the page.
/** @import { Store } from "spotcore/store.js" */
/** @import { Study } from "spotcore/study.js" */
/** @import { Edit } from "spotcore/tools.js" */
import { byId, element } from "spotcore/dom.js";
import { beyond, editInWords } from "spotcore/tools.js";
import { send } from "workbench/server.js";

export class Journal {
  /** @type {Edit[]} */
  #stored = [];
  /** @type {Edit[]} Made here, and not yet answered. */
  #unanswered = [];
  /** @type {Edit[]} Being taken back. */
  #leaving = [];
  /** @type {Edit[][]} What each action on this page recorded, so that one Undo takes a whole lasso back. */
  #actions = [];
  #listed = "";

  /** @param {Study} study @param {Store} store */
  constructor(study, store) {
    this.study = study;
    this.store = store;
  }

  get edits() {
    return beyond([...this.#stored, ...this.#unanswered], this.#leaving);
  }

  /** @param {Edit[]} edits */
  record(edits) {
    this.#unanswered.push(...edits);
    this.#actions.push(edits);
    this.show();
    send("edits", edits, () => this.#unanswered.splice(0, edits.length));
  }

  undo() {
    const { edits } = this;
    this.#actions = this.#actions.filter((action) => !beyond(action, edits).length);
    this.takeBack(this.#actions.pop() ?? edits.slice(-1));
  }

  /** @param {Edit[]} edits */
  takeBack(edits) {
    this.#leaving.push(...edits);
    send("take-back", edits, () => this.#leaving.splice(0, edits.length));
  }

  /** Mark those on the map that the shown numbers lack, and list all. @param {Edit[]} stored */
  show(stored = this.#stored) {
    this.#stored = stored;
    const { edits, study } = this;
    const pending = beyond(edits, study.edits.edits);
    const listed = JSON.stringify([edits, pending]);
    if (listed === this.#listed) return;
    this.#listed = listed;
    this.store.change({ edits: pending });
    byId("edits-count").textContent = edits.length ? String(edits.length) : "";
    const lines = edits.map((edit) => {
      const button = element("button", {}, "Take back");
      button.onclick = () => this.takeBack([edit]);
      const number = Number(edit.new_spot ?? edit.spot);
      const words = editInWords(study, edit);
      const link = study.spotByNumber.has(number)
        ? element("a", { href: "#review", "data-spot": number }, words)
        : words;
      return element("li", {}, button, link);
    });
    byId("history").replaceChildren(...lines.reverse());
  }
}
