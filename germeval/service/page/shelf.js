// The lists in the workspace: taking in a file, and opening one. The address names the open list.

import { addList, chooseColumns, listColumns, listLists, openList, removeList } from "./api.js";
import { describeReading, drawColumns } from "./columns.js";
import { closeDesk, showDesk, syncDesk } from "./desk.js";
import { byId, element, fill, inAddress, report, setAddress, showNotice, showProblem } from "./dom.js";
import { moveEarlierWork } from "./earlier_work.js";
import { moment, t } from "./language.js";
import { refreshLearning } from "./learning.js";
import { kept } from "./storage.js";
import { Work } from "./work.js";

let project, drawn, hasArrived;
/** Counts the editor's moves, so that a slow answer takes her nowhere once she has moved on. */
let moves = 0;

function showPart(part) {
  closeDesk();
  for (const id of ["shelf", "opening", "desk"]) byId(id).hidden = id !== part;
  byId("upload-columns").hidden = true;
  return ++moves;
}

async function open(id) {
  const [move, opening] = [showPart("opening"), project];
  setAddress("list", id);
  try {
    const list = await openList(opening, id);
    if (move !== moves) return;
    const work = new Work(opening, list);
    await work.sync().catch(report);
    if (move !== moves) return;
    showPart("desk");
    byId("reading").open = false;
    byId("reading-summary").textContent = describeReading(list.reading);
    drawColumns(byId("list-columns"), opening, list.reading, list.settings.columns, (columns) => reread(id, columns));
    showDesk(work);
  } catch (error) {
    if (move !== moves) return;
    if (!error.message) return void (hasArrived = false); // The service is away, so this is tried again.
    await showShelf();
    report(error);
  }
}

async function reread(id, columns) {
  const move = moves;
  showProblem("");
  await chooseColumns(project, id, columns);
  if (move === moves) await open(id);
}

async function upload(file, columns = {}) {
  const [move, taking] = [++moves, project];
  const status = element("span", { className: "waiting" }, t("Labelling {name}…", file));
  showProblem("");
  showNotice("");
  byId("upload-status").append(status);
  try {
    const { id, replaced: n } = await addList(taking, file, byId("precision").value, columns);
    const notices = [move !== moves && t("{name} is ready, under “Other files”.", file), n && t("Its labels replaced others for {n|title|titles}.", { n })];
    showNotice(notices.filter(Boolean).join(" "));
    if (move === moves) await open(id);
  } catch (error) {
    const found = error.status === 400 ? await listColumns(taking, file).catch(() => []) : [];
    const offers = found.length > 0 && move === moves;
    const reason = error.message || t("The file was not stored. Choose it again.");
    showProblem(`${reason.startsWith(file.name) ? "" : `${file.name}: `}${reason} ${offers ? t("You can choose the columns below.") : ""}`);
    if (move === moves) drawColumns(byId("upload-columns"), taking, { columns: found }, columns, (chosen) => upload(file, chosen));
  } finally {
    status.remove();
  }
}

function savedItem({ id, name, size, checked, time }) {
  async function remove() {
    if (!confirm(t("Remove {name} for all editors? The checked titles are kept.", { name }))) return;
    await removeList(project, id);
    await drawLists();
  }
  function resume() {
    showProblem("");
    open(id);
  }
  const details = `${t("{size|title|titles} · {checked} checked", { size, checked })} · ${moment(time)}`;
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
  setAddress("list", null);
  await drawLists().catch(report);
}

byId("editor").value = kept.get("editor") ?? "";
byId("editor").addEventListener("input", ({ target }) => kept.set("editor", target.value.trim()));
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
  [project, drawn, hasArrived] = [shown, null, false];
  byId("saved").hidden = true;
  showPart(null);
  if (project) byId("precision").parentElement.hidden = !project.calibrated;
}

/** Called every few moments, until it succeeds and ever after, so that each editor sees the others' work. */
export async function refreshFileView() {
  const refreshing = project;
  if (!hasArrived || byId("desk").hidden || !byId("login").hidden) await drawLists();
  if (!hasArrived && refreshing === project) {
    await moveEarlierWork(refreshing);
    if (refreshing !== project) return;
    hasArrived = true;
    const id = Number(inAddress("list"));
    if (byId("shelf").hidden && byId("desk").hidden) await (id ? open(id) : showShelf());
  }
  if (refreshing === project) await Promise.all([syncDesk(), refreshLearning(project)]);
}
