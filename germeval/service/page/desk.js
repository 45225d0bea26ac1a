// The view in which an editor works through a list, one title at a time.

import { nextSampleSize, showAudit } from "./audit.js";
import { showCodes } from "./codes.js";
import { describeLabels, drawConflicts, putFirst } from "./conflicts.js";
import { announce, byId, element, fill, report, showProblem } from "./dom.js";
import { downloadFile, downloadRecords } from "./download.js";
import { showDrift } from "./drift.js";
import { Evidence } from "./evidence.js";
import { setUpKeys } from "./keys.js";
import { t } from "./language.js";
import { showLevel } from "./level.js";
import { markWords } from "./marks.js";
import { forEditors } from "./messages.js";
import { askForNewLabel } from "./new_label.js";
import { notesOn, stateOf } from "./notes.js";
import { clearTitleSearch, drawQueue, titleOf } from "./queue.js";
import { setUpSearch } from "./search.js";
import { inThisTab } from "./storage.js";

const evidence = new Evidence(byId("book-evidence"), { onWords: drawText, onToggle: toggle });
let work, current, tab, latestCodes;
/** The same list with newer suggestions. It waits until she leaves the open title. */
let renewed;

const taxonomy = () => work.project.taxonomy;
const focusTitle = () => byId("book-title").focus({ preventScroll: true });

function drawText(words) {
  const book = work.documents[current];
  fill(byId("book-title"), markWords(titleOf(book), words));
  fill(byId("book-text"), markWords(book.fields.body ?? "", words));
}

function chip(id, _, labels) {
  const { name, isNew } = taxonomy().get(id);
  const isMain = id === work.main(current);
  const button = (text, label, onclick, properties) =>
    element("button", { onclick, title: label, "aria-label": label, "data-key": label, ...properties }, text);
  const trail = [taxonomy().trail(id), isNew && t("new label")].filter(Boolean).join(" · ");
  return element(
    "li",
    {},
    element("span", {}, element("small", {}, trail), name),
    labels.length > 1 && button(isMain ? "★" : "☆", t("Main subject: {name}", { name }), () => correct(labels, id), { "aria-pressed": isMain }),
    button("×", t("Remove {name}", { name }), () => correct(labels.filter((other) => other !== id)), { className: "remove" }),
  );
}

async function drawCodes() {
  showCodes(byId("book-codes"));
  const asked = (latestCodes = work.coded([current]));
  const [coded] = await asked;
  if (asked === latestCodes) showCodes(byId("book-codes"), coded);
}

function offered(conflict) {
  const onDecide = (takesIncoming) => work.settle(conflict, takesIncoming).then(syncDesk);
  return { ...conflict, key: conflict.id, taxonomy: taxonomy(), onDecide };
}

const hasNewPicks = () => renewed?.parts.picks.length > 0 && String(renewed.parts.picks) !== String(work.parts.picks);

/** What to do next in a round of picking and learning. */
function drawRound() {
  const isDone = !work.countLeft(work.parts.picks);
  const advice = isDone ? t("The picked titles are checked.") : t("The model learns most from the titles under “Picked”. Check those, and then let it learn.");
  byId("round").hidden = !work.parts.picks.length;
  byId("round-state").textContent = hasNewPicks() ? t("The model has picked the next titles.") : advice;
  byId("round-learn").hidden = hasNewPicks() || !isDone;
  byId("round-next").hidden = !hasNewPicks();
}

/** Everything that a verdict changes. */
function drawLabels() {
  const labels = work.labels(current);
  fill(byId("chosen"), labels.length ? labels.map(chip) : element("li", { className: "none" }, t("No label yet")));
  [byId("book-state").className, byId("book-state").textContent] = stateOf(work, current);
  fill(byId("book-notes"), notesOn(work, current).map((note) => element("li", {}, note)));
  evidence.showChosen(labels);
  drawCodes().catch(report);
  const { queue, accepted, audit } = work.parts;
  const left = work.countLeft(queue) + work.countLeft(audit.filter((position) => work.isAccepted(position)));
  const done = work.countChecked(queue) + work.countChecked(accepted);
  tab = work.tabOf(current, tab);
  drawQueue(work, current, tab, open);
  drawRound();
  showAudit(work);
  Object.assign(byId("progress"), { max: done + left || 1, value: left ? done : done || 1 });
  byId("progress-text").textContent = t("{done} of {all} checked", { done, all: done + left });
  byId("finished").hidden = left > 0;
  byId("download-checked").disabled = !done;
  byId("undo").ariaDisabled = !work.verdicts.canUndo;
  byId("uncheck").hidden = !work.isChecked(current);
  byId("removed").hidden = !work.isRemoved;
  drawConflicts("list", work.conflicts.map(offered));
}

function use(shown) {
  work = shown;
  work.start(drawLabels);
  const { name, warnings, suffix, settings, drift } = work.list;
  showDrift(drift);
  showLevel(byId("level"), settings.precision);
  byId("level").parentElement.hidden = !work.project.calibrated;
  byId("file-name").textContent = name;
  byId("download-sheet").hidden = suffix === ".xlsx";
  byId("book-title").lang = byId("book-text").lang = work.project.language;
  fill(byId("warnings"), warnings.map((warning) => element("li", {}, forEditors(warning))));
}

function useRenewed() {
  if (!renewed) return;
  work.stop();
  use(renewed);
  renewed = null;
}

function open(position, wantedTab = tab) {
  useRenewed();
  if (position >= work.documents.length) return open(0); // Another sheet is read now.
  [current, tab] = [position, wantedTab];
  putFirst(work.keys[position]);
  inThisTab.set("title", work.keys[position]);
  const book = work.documents[position];
  const { subtitle, authors, published } = book.fields;
  byId("book-details").textContent = [subtitle, authors, published?.slice(0, 4), book.id].filter(Boolean).join(" · ");
  drawText([]);
  byId("book-text").scrollTop = 0;
  evidence.show(work.project, book.fields, book, work.labels(position));
  drawLabels();
  focusTitle();
  byId("book-state").scrollIntoView({ block: "nearest" });
  announce(`${titleOf(book)}. ${filedUnder()}`);
  syncDesk().catch(() => {}); // The next round of the page's own says what is wrong.
}

const filedUnder = () => `${t("Filed under")}: ${describeLabels({ labels: work.labels(current) }, taxonomy())}.`;

function correct(labels, main) {
  // The conflict may have come between two of her key presses, and the second must not decide it.
  const mustChoose = work.hasConflict(current);
  showProblem(mustChoose ? t("First choose which of the two verdicts on this title to keep.") : "");
  if (!mustChoose) work.correct(current, labels, main);
  drawLabels();
  announce(filedUnder());
}

const add = (id) => correct(taxonomy().mostSpecific([...work.labels(current), id]));

function toggle(id) {
  if (id !== undefined) correct(taxonomy().toggle(work.labels(current), id));
}

function move(step) {
  const list = work.parts[tab];
  open(list[list.indexOf(current) + step] ?? current);
}

function confirmTitle() {
  showProblem("");
  work.correct(current, work.labels(current));
  useRenewed();
  open(work.nextUnchecked(current, work.parts[tab]) ?? current);
}

function openTab(wanted) {
  useRenewed();
  open(work.firstUnchecked(work.parts[wanted]) ?? work.parts[wanted][0] ?? current, wanted);
}

async function drawSample() {
  if (renewed) open(current);
  const drawing = work;
  showProblem("");
  await drawing.updateAudit(nextSampleSize(drawing.audit));
  if (drawing === work) openTab("audit");
}

function nextMain() {
  const labels = work.labels(current);
  if (labels.length > 1) correct(labels, labels[(labels.indexOf(work.main(current)) + 1) % labels.length]);
}

/** A download has the newest suggestions, so the page must show them too. */
function download(write, part) {
  if (renewed) open(current);
  return write(work, part);
}

byId("new-label").addEventListener("close", focusTitle);
byId("no-label").addEventListener("submit", ({ submitter }) => {
  byId("no-label").close();
  if (submitter.value === "confirm") confirmTitle();
  else byId("search").focus();
});

const ACTIONS = {
  confirm: () => (work.labels(current).length ? confirmTitle() : byId("no-label").showModal()),
  next: () => move(1),
  previous: () => move(-1),
  undo: () => work.verdicts.canUndo && open(work.undo() ?? current),
  uncheck: () => work.isChecked(current) && correct(null),
  "draw-audit": drawSample,
  "round-next": () => openTab("picks"),
  "download-file": () => download(downloadFile),
  "download-sheet": () => download(downloadFile, ".xlsx"),
  "download-checked": () => download(downloadRecords, "checked"),
  "download-all": () => download(downloadRecords, "all"),
};
for (const [id, action] of Object.entries(ACTIONS)) byId(id).addEventListener("click", action);

const KEYS = {
  enter: ACTIONS.confirm,
  j: ACTIONS.next,
  k: ACTIONS.previous,
  u: ACTIONS.undo,
  x: ACTIONS.uncheck,
  m: nextMain,
  f: () => byId("find").select(),
  "/": () => byId("search").focus(),
};
for (let number = 1; number <= 9; number++) KEYS[number] = () => toggle(evidence.numbered[number - 1]);
setUpKeys(KEYS);

// After a click with the mouse, Enter confirms the title and does not press that button again.
byId("desk").addEventListener("click", (event) => event.detail && event.target.closest("button, summary") && focusTitle());

setUpSearch(byId("search"), byId("matches"), {
  project: () => work.project,
  candidates: () => work.documents[current].candidates,
  onPick: add,
  onNew: (name) => askForNewLabel(taxonomy(), name, work.main(current), add),
  onLeave: focusTitle,
});

export const syncDesk = async () => work?.sync(current);

export const refreshAudit = async () => work?.updateAudit();

export function renewDesk(newer) {
  renewed = newer;
  drawRound();
}

export function closeDesk() {
  if (!work) return;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  byId("search").blur();
  clearTitleSearch();
  evidence.clear("");
  drawConflicts("list", []);
  work.stop();
  work = renewed = tab = null;
}

/** Start at the title that this tab had open, or else at the first that is still to be checked. */
export function showDesk(shown) {
  use(shown);
  const { picks, queue, audit } = work.parts;
  open(work.byKey.get(inThisTab.get("title"))?.[0] ?? work.firstUnchecked([...picks, ...audit, ...queue]) ?? queue[0] ?? 0);
}
