// The lists in the workspace: taking in a file, and opening one. The address names the open list.

import { goTo, inAddress, setAddress } from "./address.js";
import { addList, chooseColumns, chooseLevel, listColumns, listLists, openList, removeList } from "./api.js";
import { describeReading, drawColumns, lacksBlurbs } from "./columns.js";
import { describeIntake } from "./conflicts.js";
import { closeDesk, refreshAudit, renewDesk, showDesk, syncDesk } from "./desk.js";
import { byId, element, fill, report, showNotice, showProblem } from "./dom.js";
import { moveEarlierWork } from "./earlier_work.js";
import { showName } from "./editor.js";
import { moment, percent, t } from "./language.js";
import { refreshLearning } from "./learning.js";
import { levelForNewList, showLevel } from "./level.js";
import { Work } from "./work.js";

let project, drawn, hasArrived;
/** The id of the list that is open or being opened, and the newest `Work` that was fetched for it. */
let openId, newest;
/** Counts the editor's moves, so that a slow answer takes her nowhere once she has moved on. */
let moves = 0;

function showPart(part, id = null) {
  [openId, newest] = [id, null];
  showName(part);
  closeDesk();
  for (const each of ["shelf", "opening", "desk"]) byId(each).hidden = each !== part;
  byId("upload-columns").hidden = true;
  return ++moves;
}

/** A sheet whose blurbs cannot be found is opened without them, so that she can choose their column. */
function reread({ id, settings: { sheet = null } }, settings) {
  return chooseColumns(project, id, settings).catch((error) => {
    if (error.status !== 400 || settings.sheet === sheet) throw error;
    return chooseColumns(project, id, { ...settings, columns: { body: "" } });
  });
}

function showReading(list) {
  byId("no-blurbs").hidden = !lacksBlurbs(list);
  byId("reading-summary").textContent = describeReading(list.reading, list.settings);
  drawColumns(byId("list-columns"), project, list.reading, list.settings, (settings) => reopenAfter(reread(list, settings)));
}

async function open(id) {
  const [move, opening] = [showPart("opening", id), project];
  goTo({ list: id });
  try {
    const list = await openList(opening, id);
    if (move !== moves) return;
    const work = new Work(opening, list);
    work.start(() => {});
    await work.sync().catch(report);
    if (move !== moves) return;
    showPart("desk", id);
    newest = work;
    showReading(list);
    // Once titles are being checked, the editors have settled for a list without blurbs.
    byId("reading").open = lacksBlurbs(list) && !list.verdicts.length;
    showDesk(work);
    byId(byId("reading").open ? "no-blurbs" : "name").scrollIntoView({ block: "nearest" }); // If it has a question for her.
  } catch (error) {
    if (move !== moves) return;
    if (!error.message) return void ([hasArrived, openId] = [false, null]); // The service is away, so this is tried again.
    setAddress({ list: null });
    await showShelf();
    report(error);
  }
}

/** Fetch the open list again after a change of its model or its settings, without touching her work. */
async function renew() {
  const [earlier, renewing] = [newest, project];
  const list = await openList(renewing, openId);
  if (earlier !== newest) return;
  if (earlier.isOutdated) showNotice(t("Another editor has changed the settings of this list. They apply from the next title on."));
  newest = new Work(renewing, list, earlier.verdicts);
  showReading(list);
  renewDesk(newest);
}

/** Open the list again once the service has answered `asking`, unless she has moved on. */
async function reopenAfter(asking) {
  const move = moves;
  showProblem("");
  await asking;
  if (move === moves) await open(openId);
}

async function upload(file, settings = { columns: {} }) {
  const [move, taking] = [++moves, project];
  const status = element("span", { className: "waiting" }, t("Labelling {name}…", file));
  showProblem("");
  showNotice("");
  byId("upload-status").append(status);
  try {
    const level = levelForNewList();
    const stored = await addList(taking, file, level, settings);
    const notices = [
      move !== moves && t("{name} is ready, under “Other files”.", file),
      stored.precision !== level && taking.calibrated && t("This file was already uploaded, and keeps its precision setting. You can change that above the list."),
      ...describeIntake(stored),
    ];
    showNotice(notices.filter(Boolean).join(" "));
    if (move === moves) await open(stored.id);
  } catch (error) {
    const found = error.status === 400 ? await listColumns(taking, file, settings).catch(() => []) : [];
    const offers = found.length > 0 && move === moves;
    const reason = error.message || t("The file was not stored. Choose it again.");
    showProblem(`${reason.startsWith(file.name) ? "" : `${file.name}: `}${reason} ${offers ? t("You can choose the columns below.") : ""}`);
    if (move === moves) drawColumns(byId("upload-columns"), taking, { columns: found }, settings, (chosen) => upload(file, chosen));
  } finally {
    status.remove();
  }
}

function savedItem({ id, name, size, checked, time, precision }) {
  async function remove() {
    if (!confirm(t("Remove {name} for all editors? The checked titles are kept.", { name }))) return;
    await removeList(project, id);
    await drawLists();
  }
  function resume() {
    showProblem("");
    open(id);
  }
  const level = precision === 1 ? t("none accepted unchecked") : t("accepted at {share}", { share: percent(precision) });
  const details = [t("{size|title|titles} · {checked} checked", { size, checked }), project.calibrated && level, moment(time)].filter(Boolean).join(" · ");
  return element(
    "li",
    {},
    element("span", {}, element("b", {}, name), element("small", {}, details)),
    element("button", { onclick: resume, "aria-label": t("Continue {name}", { name }), "data-key": `open ${id}` }, t("Continue")),
    element("button", { onclick: remove, "aria-label": t("Remove {name}", { name }), "data-key": `remove ${id}` }, t("Remove")),
  );
}

async function drawLists() {
  const asked = project;
  const lists = await listLists(asked);
  byId("login").hidden = true;
  if (asked !== project || JSON.stringify(lists) === drawn) return;
  drawn = JSON.stringify(lists);
  fill(byId("saved-files"), lists.map(savedItem));
  byId("saved").hidden = !lists.length;
}

async function showShelf() {
  showPart("shelf");
  goTo({ list: null });
  await drawLists().catch(report);
}

/** Show the list that the address names, or else the shelf. */
export function followAddress() {
  const id = Number(inAddress("list")) || null;
  if (id !== openId || !id) return id ? open(id) : showShelf();
}

byId("level").addEventListener("change", ({ target }) => {
  const asking = chooseLevel(project, openId, Number(target.value));
  showLevel(target, newest.list.settings.precision); // Until the service has the new one.
  reopenAfter(asking);
});
byId("close-file").addEventListener("click", () => {
  showProblem("");
  showNotice("");
  showShelf();
  byId("file-input").focus();
});
byId("file-input").addEventListener("change", ({ target }) => {
  if (target.files.length) upload(target.files[0]);
  target.value = "";
});

/** A file may be dropped anywhere on the page. */
export function acceptDrops(showView) {
  const holdsFile = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!holdsFile(event)) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    if (!holdsFile(event)) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    const [file, ...others] = event.dataTransfer.files;
    if (others.length) return showProblem(t("Drop one file at a time."));
    if (!project) return;
    showView("file");
    showShelf();
    upload(file);
  });
}

/** Without a project, nothing is shown. */
export function showFileView(shown) {
  const isSameProject = shown && shown.id === project?.id;
  project = shown;
  if (project) byId("precision").parentElement.hidden = !project.calibrated;
  if (isSameProject) return;
  [drawn, hasArrived] = [null, false];
  byId("saved").hidden = true;
  showPart(null);
}

/** Called every few moments, until it succeeds and ever after, so that each editor sees the others' work. */
export async function refreshFileView() {
  const refreshing = project;
  if (!hasArrived || byId("desk").hidden || !byId("login").hidden) await drawLists();
  if (!hasArrived && refreshing === project) {
    await moveEarlierWork(refreshing);
    if (refreshing !== project) return;
    hasArrived = true;
    if (byId("shelf").hidden && byId("desk").hidden) await followAddress();
  }
  if (newest && !newest.isRemoved && (newest.project !== project || newest.isOutdated)) await renew();
  if (refreshing === project) await Promise.all([syncDesk(), refreshAudit(), refreshLearning(project)]);
}
