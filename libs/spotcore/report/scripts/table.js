// The sortable, filterable table, and the volcano plots.
const PAGE = 10;
const tested = (key) => (spot) => contrasts[state.contrast][key][spot.row];
const has = (key) => spots.some((spot) => !Number.isNaN(spot[key]));
const columns = [
  { title: "Spot", value: (spot) => spot.number, text: String },
  spots.some((spot) => spot.label) && { title: "Name", value: (spot) => spot.label || NaN, text: known(String), style: "text" },
  contrasts.length && { title: "Change", value: tested("change"), text: asFold },
  contrasts.length && { title: "q", value: tested("q"), order: tested("p"), text: asProbability },
  { title: "Volume", value: (spot) => spot.mean_volume, text: asNumber },
  has("pi") && { title: "pI", value: (spot) => spot.pi, text: asNumber },
  has("mw") && { title: "MW", value: (spot) => spot.mw, text: asNumber },
  has("protein_probability") && { title: "Protein", value: (spot) => spot.protein_probability, text: known((p) => `${Math.round(100 * p)}%`) },
].filter(Boolean);
const table = { rows: spots, first: 0, column: columns.find((column) => column.title === "q") ?? columns[0], sign: 1 };

function arrange() {
  const words = $("filter").value.trim().toLowerCase();
  const key = table.column.order ?? table.column.value;
  const wanted = (spot) => `${spot.number}` === words || (!/^\d+$/.test(words) && `${spot.label} ${spot.cautions}`.toLowerCase().includes(words));
  table.rows = spots.filter((spot) => wanted(spot) && (!$("only-hits").checked || direction(spot) !== "plain"));
  table.rows.sort((first, second) => {
    const [a, b] = [key(first), key(second)];
    // Among the surest, a spot with a grave caution does not lead.
    const rank = (spot) => (table.column.order ? 2 * (direction(spot) === "plain") + spot.suspect : 0);
    return Number.isNaN(a) - Number.isNaN(b) || table.sign * (rank(first) - rank(second)) || table.sign * ((a > b) - (a < b));
  });
  for (const column of columns) {
    column.header.setAttribute("aria-sort", column !== table.column ? "none" : table.sign > 0 ? "ascending" : "descending");
  }
  showPage(0);
}

function showPage(first) {
  const [count, body] = [table.rows.length, $("spots").tBodies[0]];
  const hadFocus = body.contains(document.activeElement);
  table.first = first;
  body.replaceChildren(...table.rows.slice(first, first + PAGE).map((spot) => {
    const cells = columns.map((column) => {
      const text = column.text(column.value(spot));
      const style = column.title === "Change" && direction(spot) !== "plain" ? direction(spot) : (column.style ?? "");
      return element("td", { class: style }, column === columns[0] ? element("button", {}, text) : text);
    });
    return element("tr", { "data-spot": spot.number, "aria-current": spot === state.spot }, ...cells);
  }));
  if (hadFocus) body.querySelector('[aria-current="true"] button')?.focus();
  $("shown").textContent = count ? `${first + 1} to ${Math.min(first + PAGE, count)} of ${count}` : "No such spot";
  $("previous").disabled = first === 0;
  $("next").disabled = first + PAGE >= count;
}

function stepThrough(step) {
  const spot = table.rows[Math.max(table.rows.indexOf(state.spot) + step, 0)];
  if (spot) change({ spot }, { centre: true });
}

for (const column of columns) {
  column.header = element("th", { class: column.style ?? "" }, element("button", {}, column.title));
  column.header.onclick = () => {
    Object.assign(table, { column, sign: table.column === column ? -table.sign : 1 });
    arrange();
  };
}
$("spots").tHead.append(element("tr", {}, ...columns.map((column) => column.header)));
$("filter").oninput = $("only-hits").onchange = arrange;
$("previous").onclick = () => showPage(table.first - PAGE);
$("next").onclick = () => showPage(table.first + PAGE);
$("contrast")?.addEventListener("change", () => change({ contrast: Number($("contrast").value) }));

when(["contrast"], () => {
  if ($("contrast")) $("contrast").value = state.contrast;
  for (const plot of document.querySelectorAll(".volcano")) plot.hidden = plot.dataset.contrast !== contrasts[state.contrast].name;
  arrange();
});
when(["spot"], () => {
  const row = table.rows.indexOf(state.spot);
  showPage(row < 0 ? table.first : row - (row % PAGE));
  for (const dot of document.querySelectorAll(".volcano .chosen")) dot.classList.remove("chosen");
  for (const dot of document.querySelectorAll(`.volcano [data-spot="${state.spot?.number}"]`)) dot.classList.add("chosen");
});
