// The tools that make edits, and the file that they are saved as.
const rounded = (value) => Math.round(10 * value) / 10;
const about = (spot) => ({ spot: spot.number, x: rounded(spot.x), y: rounded(spot.y) });
const pair = (first, second) => ({ x1: rounded(first[0]), y1: rounded(first[1]), x2: rounded(second[0]), y2: rounded(second[1]) });
const freshNumber = () => Math.max(data.highest, ...state.edits.map((edit) => edit.new_spot ?? 0)) + 1;
const isGone = (spot) => state.edits.some((edit) => (edit.action === "delete" ? edit.spot : edit.other) === spot.number);
const isMoved = (spot) => state.edits.some((edit) => edit.action === "split" && edit.spot === spot.number);
let saved = null;

// Each tool asks for one place after another. It then gives an edit, or says in words why there is none.
const tools = {
  select: { asks: [""] },
  add: {
    asks: ["Click where the new spot is."],
    make: ([[x, y]]) => ({ x: rounded(x), y: rounded(y), new_spot: freshNumber() }),
  },
  delete: { asks: ["Click the spot to delete."], spots: 1, make: (_, [spot]) => about(spot) },
  split: {
    asks: ["Click the spot to split, at the centre of its first part.", "Click the centre of its second part."],
    spots: 1,
    make: ([first, second], [spot]) => (Math.hypot(first[0] - second[0], first[1] - second[1]) < data.sigma
      ? "Those two places are too close together."
      : { ...about(spot), ...pair(first, second), new_spot: freshNumber() }),
  },
  merge: {
    asks: ["Click the spot that keeps its number.", "Click the spot to merge into it."],
    spots: 2,
    make: (_, [spot, other]) => (spot === other ? "That is the same spot." : { ...about(spot), other: other.number }),
  },
  landmark: {
    asks: ["Click a spot of the reference, in magenta.", "Click the same spot of this gel, in green."],
    needsGel: true,
    make: ([[x, y], second]) => {
      if (images[state.image].gel === images[referenceImage]?.gel) return "This is the reference gel, which is not warped.";
      const [across, down] = onImage(state.image, second).map(rounded);
      return { image: images[state.image].name, x: rounded(x), y: rounded(y), image_x: across, image_y: down };
    },
  },
  damage: {
    asks: ["Click one corner of the damaged region.", "Click the opposite corner."],
    needsGel: true,
    make: ([first, second]) => ({ image: images[state.image].name, ...pair(first, second) }),
  },
};

function act(place) {
  const [tool, clicks] = [tools[state.tool], [...state.clicks, place]];
  if (!tool.make) return change({ spot: spotAt(place) });
  if (tool.needsGel && state.image < 0) return;
  const chosen = clicks.slice(0, tool.spots ?? 0).map(spotAt);
  if (place.some((value, axis) => value < 0 || value > data.size[axis] - 1)) return say("That place is not on the gel.");
  if (chosen.some((spot) => !spot || isGone(spot) || isMoved(spot))) return say("There is no spot there, or an edit has changed it.");
  if (clicks.length < tool.asks.length) return change({ clicks });
  const made = tool.make(clicks, chosen);
  change({ clicks: [] });
  if (typeof made === "string") say(made);
  else record({ action: state.tool, ...made });
}

function record(edit) {
  change({ edits: [...state.edits, edit] });
}

function say(text) {
  $("hint").textContent = text;
}

function drawEdits(pen) {
  for (const [x, y] of state.clicks) pen.cross(x, y, colours.ink, 6);
  state.edits.forEach((edit, place) => {
    if (edit.action === "exclude" || ("image" in edit && edit.image !== images[state.image]?.name)) return;
    const other = spotByNumber.get(edit.other);
    if (other) pen.stroke(`M${edit.x} ${edit.y}L${other.x} ${other.y}`, colours.ink, 2);
    if (edit.action === "damage") pen.stroke(`M${edit.x1} ${edit.y1}H${edit.x2}V${edit.y2}H${edit.x1}z`, colours.ink, 2);
    const points = "x1" in edit ? [[edit.x1, edit.y1], [edit.x2, edit.y2]] : [[edit.x, edit.y]];
    for (const [x, y] of points) pen.cross(x, y, colours.ink, 5);
    pen.write(`${place + 1}. ${edit.action}`, points[0][0] + data.sigma, points[0][1] + 3 * data.sigma, colours.ink);
  });
}

function inWords(edit) {
  return data.words[edit.action].replace(/\{(\w+)(:\.0f)?\}/g, (_, name, whole) => (whole ? Math.round(edit[name]) : edit[name]));
}

for (const button of document.querySelectorAll("[data-tool]")) {
  button.onclick = () => {
    if (button.dataset.tool === "landmark") $("mode").value = "overlay";
    change({ tool: button.dataset.tool, clicks: [], image: state.image });
    map.focus({ preventScroll: true });
  };
}
$("exclude").onclick = () => record({ action: "exclude", image: images[state.image].name });
$("undo").onclick = () => change({ edits: state.edits.slice(0, -1), clicks: [] });
$("naming").onsubmit = (event) => {
  event.preventDefault();
  if (!state.spot || isGone(state.spot)) return say("Choose a spot first.");
  const where = isMoved(state.spot) ? { spot: state.spot.number } : about(state.spot);
  record({ action: "name", ...where, name: $("name").value.replace(/\s+/g, " ").trim() });
};
$("save").onclick = () => {
  const { edits, ...head } = data.edits;
  const lines = [...edits, ...state.edits].map(({ action, ...rest }) => `    ${JSON.stringify({ action, ...rest })}`);
  const text = `${JSON.stringify(head, null, 2).slice(0, -2)},\n  "edits": [\n${lines.join(",\n")}\n  ]\n}\n`;
  element("a", { download: "edits.json", href: URL.createObjectURL(new Blob([text], { type: "application/json" })) }).click();
  saved = state.edits;
};
document.addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "z" && event.target.tagName !== "INPUT") $("undo").click();
});
window.addEventListener("beforeunload", (event) => state.edits.length && saved !== state.edits && event.preventDefault());

when(["tool", "clicks", "image", "edits"], () => {
  const tool = tools[state.tool];
  const colourKey = state.image >= 0 && $("mode").value === "overlay" ? "This gel is green and the reference magenta; spots that coincide are dark." : "";
  say(tool.needsGel && state.image < 0 ? "Choose a gel under Show first." : tool.asks[state.clicks.length] || colourKey);
  for (const button of document.querySelectorAll("[data-tool]")) button.setAttribute("aria-pressed", button.dataset.tool === state.tool);
  $("exclude").disabled = state.image < 0 || state.edits.some((edit) => edit.action === "exclude" && edit.image === images[state.image].name);
  $("undo").disabled = $("save").disabled = $("replay").hidden = !state.edits.length;
  $("pending").replaceChildren(...state.edits.map((edit) => element("li", {}, inWords(edit))));
});
