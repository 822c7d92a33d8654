// Where the workbench's page starts: its views, and the bar that tells what the server is doing.
/** @import { Status } from "workbench/server.js" */
import { byId, control } from "spotcore/dom.js";
import { startHandOver } from "workbench/hand_over.js";
import { startLiveReview } from "workbench/live_review.js";
import { send, watchStatus } from "workbench/server.js";
import { startSetUp } from "workbench/set_up.js";

const views = [...document.querySelectorAll("main")];
let isSetUpStarted = false;

function showView() {
  const shown = views.find((view) => `#${view.dataset.view}` === location.hash) ?? views[0];
  for (const view of views) view.hidden = view !== shown;
  for (const link of document.querySelectorAll("#bar nav a")) {
    link.setAttribute("aria-current", String(link.getAttribute("href") === `#${shown?.dataset.view}`));
  }
  if (shown?.dataset.view === "set-up" && !isSetUpStarted) {
    isSetUpStarted = true; // only now, as it reads every scan
    startSetUp();
  }
}

/** @param {Status} status */
function showStatus({ job, study }) {
  byId("headline").textContent = study?.headline ?? "";
  byId("job").hidden = !job;
  document.body.dataset.busy = String(Boolean(job));
  if (job) {
    byId("stage").textContent = job.stage || job.title;
    byId("cancel").hidden = !job.canCancel;
    if (job.total > 1) byId("progress").setAttribute("value", String(job.done / job.total));
    else byId("progress").removeAttribute("value");
  }
  if (study && study.layout !== document.body.dataset.layout && !document.body.dataset.sending) {
    document.body.dataset.layout = study.layout;
    history.replaceState(null, "", "#review");
    location.reload();
  }
}

control("cancel").onclick = () => send("cancel");
control("dismiss").onclick = () => byId("problem").toggleAttribute("hidden", true);
window.addEventListener("hashchange", showView);
showView();
if (document.body.dataset.layout) startHandOver(await startLiveReview());
watchStatus(showStatus);
document.body.dataset.ready = "all";
