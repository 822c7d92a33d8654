// pI and MW markers, set by clicking.
/** @import { GelMap } from "spotcore/map.js" */
/** @import { Pen } from "spotcore/pen.js" */
/** @import { Store } from "spotcore/store.js" */
/** @import { Point } from "spotcore/warp.js" */
/** @import { Marker } from "workbench/server.js" */
import { byId, control, element } from "spotcore/dom.js";
import { say } from "spotcore/editor.js";
import { COLOURS } from "spotcore/format.js";
import { placeFields, TOOLS } from "spotcore/tools.js";
import { send } from "workbench/server.js";

TOOLS.marker = { prompts: ["Type a pI or an MW below, then click where it lies."] };

export class Markers {
  /** @type {Marker[]} */
  #markers = [];

  /** @param {Store} store @param {GelMap} map */
  constructor(store, map) {
    this.map = map;
    store.watch(["tool"], () => {
      byId("marking").hidden = store.state.tool !== "marker";
    });
  }

  /** @param {Point} place */
  add(place) {
    const value = control("marker-value").valueAsNumber;
    if (!(value > 0)) return say("Type the value first, below.");
    control("marker-value").value = "";
    control("marker-value").focus();
    send("markers", { quantity: control("marker-quantity").value, value, ...placeFields(place) });
  }

  /** @param {Marker[]} markers as they are stored */
  show(markers) {
    if (JSON.stringify(markers) === JSON.stringify(this.#markers)) return;
    this.#markers = markers;
    const lines = markers.map((marker) => {
      const button = element("button", {}, "Take back");
      button.onclick = () => send("markers/take-back", marker);
      return element("li", {}, button, `Marker: ${inWords(marker)}`);
    });
    byId("markers").replaceChildren(...lines);
    this.map.redraw();
  }

  /** @param {Pen} pen */
  draw(pen) {
    for (const marker of this.#markers) {
      pen.mark(pen.cross(marker.x, marker.y, 4));
      pen.write(inWords(marker), marker.x + 8 / pen.scale, marker.y, COLOURS.ink);
    }
  }
}

/** @param {Marker} marker */
function inWords({ quantity, value }) {
  return `${quantity === "pi" ? "pI" : "MW"} ${value}`;
}
