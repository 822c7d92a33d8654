// Hit criteria, identifications, the pick list, figures and the files to take away.
/** @import { Store } from "spotcore/store.js" */
/** @import { StudyStatus } from "workbench/server.js" */
import { byId, control, download, element } from "spotcore/dom.js";
import { ask, send, watchStatus } from "workbench/server.js";

/** @type {Record<string, string>} By folder. */
const FILE_TITLES = { "": "Edits", results: "Results", picks: "Pick list", aligned: "Aligned gels", audit: "Audit" };

/** @param {Store} store */
export function startHandOver(store) {
  onSubmit("criteria", () => {
    const limit = { [control("limit-kind").value]: control("limit").valueAsNumber };
    send("criteria", { ...limit, min_fold: control("min-fold").valueAsNumber });
  });
  onSubmit("picking", () => {
    const pixel_size_um = control("pick-pixel").valueAsNumber || null;
    send("write", {
      kind: "picks",
      scan: control("pick-scan").value,
      spots: control("pick-spots").value,
      pixel_size_um,
    });
  });
  for (const button of document.querySelectorAll("[data-write]")) {
    button.addEventListener("click", () => send("write", { kind: button.getAttribute("data-write") }));
  }
  control("proteins").onchange = async () => {
    const file = control("proteins").files?.[0];
    const notes = file && (await send(`identifications?${new URLSearchParams({ file: file.name })}`, file));
    byId("proteins-notes").textContent = notes ? [`${file.name} was read.`, ...notes].join(" ") : "";
    control("proteins").value = "";
  };
  startFigures(store);

  let shown = "";
  watchStatus(({ study }) => {
    const text = JSON.stringify([study?.criteria, study?.files, study?.isWritten]);
    if (study && text !== shown) showChoices(study);
    shown = text;
  });
}

/**
 * Whether it could be drawn.
 * @param {HTMLElement} image
 * @param {string} name its kind, suffix and options
 */
export async function showFigure(image, name) {
  image.classList.add("outdated");
  image.dataset.wanted = name;
  const url = await figureUrl(name);
  if (image.dataset.wanted !== name) return false;
  URL.revokeObjectURL(image.getAttribute("src") ?? "");
  if (url) image.setAttribute("src", url);
  else image.removeAttribute("src");
  image.classList.remove("outdated");
  return Boolean(url);
}

/** @param {string} name */
async function figureUrl(name) {
  const response = await ask(`figures/${name}`);
  return response && URL.createObjectURL(await response.blob());
}

/** @param {string} id @param {() => void} act */
function onSubmit(id, act) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

/** @param {Store} store */
function startFigures(store) {
  const form = /** @type {HTMLFormElement} */ (byId("figure"));
  const kind = control("figure-kind");
  const options = () => new URLSearchParams(/** @type {any} */ (new FormData(form)));

  function preview() {
    if (location.hash !== "#hand-over") return;
    const taken = `width ${kind.querySelector(":checked")?.getAttribute("data-options")}`.split(" ");
    for (const field of form.querySelectorAll("[name]")) {
      const isIgnored = !taken.includes(field.getAttribute("name") ?? "");
      field.toggleAttribute("disabled", isIgnored);
      field.toggleAttribute("hidden", isIgnored);
    }
    showFigure(byId("figure-preview"), `${kind.value}.png?${options()}`);
  }

  form.onchange = preview;
  onSubmit("figure", () => {});
  window.addEventListener("hashchange", preview);
  store.watch(["revision"], preview);
  preview();
  for (const button of form.querySelectorAll("[data-suffix]")) {
    button.addEventListener("click", async () => {
      const name = `${kind.value}.${button.getAttribute("data-suffix")}`;
      const url = await figureUrl(`${name}?${options()}`);
      if (url) download(name, url);
    });
  }
}

/** @param {StudyStatus} study */
function showChoices({ criteria, files, folder, isWritten }) {
  control("limit-kind").value = criteria.max_q === null ? "max_p" : "max_q";
  control("limit").value = String(criteria.max_q ?? criteria.max_p);
  control("min-fold").value = String(criteria.min_fold);
  const lists = Object.entries(FILE_TITLES).flatMap(([place, title]) => {
    const links = files
      .filter((file) => file.split("/").slice(0, -1).join() === place)
      .map((file) =>
        element("a", { href: `files/${encodeURIComponent(file)}`, download: "" }, file.replace(/.*\//, "")),
      );
    return links.length ? [element("dt", {}, title), element("dd", {}, ...links)] : [];
  });
  byId("files").replaceChildren(...lists);
  byId("files-folder").textContent = files.length ? `They lie in ${folder}` : "";
  byId("outdated").hidden = isWritten || !files.includes("results/run.json");
}
