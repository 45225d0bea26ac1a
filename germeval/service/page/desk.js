// The view in which an editor works through a list, one title at a time.

import { showCodes } from "./codes.js";
import { announce, byId, element, fill, report, showProblem } from "./dom.js";
import { downloadFile, downloadRecords } from "./download.js";
import { Evidence } from "./evidence.js";
import { moment, t } from "./language.js";
import { markWords } from "./marks.js";
import { forEditors } from "./messages.js";
import { drawQueue, titleOf } from "./queue.js";
import { setUpSearch } from "./search.js";
import { inThisTab } from "./storage.js";

const DOUBLE_TAP_MS = 300;

const evidence = new Evidence(byId("book-evidence"), { onWords: drawText, onToggle: toggle });
let work, current, latestCodes, confirmClick;

const taxonomy = () => work.project.taxonomy;
const focusTitle = () => byId("book-title").focus({ preventScroll: true });

function drawText(words) {
  const book = work.documents[current];
  fill(byId("book-title"), markWords(titleOf(book), words));
  fill(byId("book-text"), markWords(book.fields.body ?? "", words));
}

function state() {
  const { editor, time } = work.verdict(current) ?? {};
  if (work.isChecked(current)) return ["checked", [t("Checked"), editor, time && moment(time)].filter(Boolean).join(" · ")];
  if (work.isAccepted(current)) return ["accepted", t("Accepted: the model is sure")];
  if (work.isDisputed(current)) return ["open", t("To check: the model differs from the file's labels")];
  return ["open", t("To check")];
}

function notes() {
  const n = work.byKey.get(work.keys[current]).length;
  const namesakes = work.byIsbn.get(work.documents[current].fields.isbn) ?? [];
  return [
    n > 1 && t("This title stands in the file {n} times. Your labels count for each of these rows.", { n }),
    namesakes.length > n && t("Another title in the file has the same ISBN, and is checked separately."),
    work.isBusy(current) && t("Another editor has this title open."),
  ].filter(Boolean);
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

/** Everything that a verdict changes. */
function drawLabels() {
  const labels = work.labels(current);
  fill(byId("chosen"), labels.length ? labels.map(chip) : element("li", { className: "none" }, t("No label yet")));
  [byId("book-state").className, byId("book-state").textContent] = state();
  fill(byId("book-notes"), notes().map((note) => element("li", {}, note)));
  evidence.showChosen(labels);
  drawCodes().catch(report);
  const left = work.queue.length - work.countChecked(work.queue);
  const done = work.queue.length - left + work.countChecked(work.accepted);
  drawQueue(byId("queue"), work, current, left, open);
  Object.assign(byId("progress"), { max: done + left || 1, value: left ? done : done || 1 });
  byId("progress-text").textContent = t("{done} of {all} checked", { done, all: done + left });
  byId("finished").hidden = left > 0;
  byId("download-checked").disabled = !done;
  byId("undo").ariaDisabled = !work.canUndo;
  byId("uncheck").hidden = !work.isChecked(current);
}

function open(position) {
  current = position;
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
  announce(`${titleOf(book)}. ${describeLabels()}`);
  syncDesk().catch(() => {}); // The next round of the page's own says what is wrong.
}

function describeLabels() {
  return `${t("Filed under")}: ${work.labels(current).map((id) => taxonomy().get(id).name).join(", ") || t("No label")}.`;
}

function correct(labels, main) {
  showProblem("");
  work.correct(current, labels, main);
  drawLabels();
  announce(describeLabels());
}

const add = (id) => correct(taxonomy().mostSpecific([...work.labels(current), id]));

function toggle(id) {
  if (id !== undefined) correct(taxonomy().toggle(work.labels(current), id));
}

function move(step) {
  const list = work.listOf(current);
  open(list[list.indexOf(current) + step] ?? current);
}

function confirmTitle() {
  showProblem("");
  work.correct(current, work.labels(current));
  open(work.nextUnchecked(current) ?? current);
}

function nextMain() {
  const labels = work.labels(current);
  if (labels.length > 1) correct(labels, labels[(labels.indexOf(work.main(current)) + 1) % labels.length]);
}

function askForParent(name) {
  const { labels } = taxonomy();
  const offered = [...labels.values()].filter((label) => !label.excluded);
  const lineOf = ({ id }) => taxonomy().path(id).map((label) => label.name).join(" › ");
  const options = offered.map((label) => [lineOf(label), label.id]).sort((a, b) => (a[0] < b[0] ? -1 : 1));
  byId("new-parent").replaceChildren(new Option(t("At the top level"), ""));
  for (const option of options) byId("new-parent").add(new Option(...option));
  const main = work.main(current);
  byId("new-parent").value = (main && taxonomy().parents(main)[0]) ?? "";
  byId("new-name").value = name;
  byId("new-label").showModal();
}

byId("new-label").addEventListener("submit", ({ submitter }) => {
  const [parent, name] = [byId("new-parent").value, byId("new-name").value.trim().replace(/\s+/g, " ")];
  if (submitter.value === "add") add(taxonomy().addBelow(parent, name));
});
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
  undo: () => work.canUndo && open(work.undo()),
  uncheck: () => work.isChecked(current) && correct(null),
  "download-file": () => downloadFile(work),
  "download-sheet": () => downloadFile(work, ".xlsx"),
  "download-checked": () => downloadRecords(work, "checked"),
  "download-all": () => downloadRecords(work, "all"),
};
for (const [id, action] of Object.entries(ACTIONS)) byId(id).addEventListener("click", action);

// The second half of a double click would act on what the first brought up, and nobody has seen.
// A double tap is not always counted as one, so after Confirm the time and the place tell it too.
function dropSecondClick(event) {
  const { detail, timeStamp, x, y, target } = event;
  const isSoon = confirmClick && timeStamp - confirmClick.timeStamp < DOUBLE_TAP_MS && Math.hypot(x - confirmClick.x, y - confirmClick.y) < 10;
  if (detail && (isSoon || (detail > 1 && (confirmClick || target.closest("#chosen, dialog button"))))) {
    event.stopPropagation();
    event.preventDefault();
  } else confirmClick = detail && target.closest("#confirm") && event;
}
addEventListener("click", dropSecondClick, { capture: true });

const KEYS = { enter: ACTIONS.confirm, j: ACTIONS.next, k: ACTIONS.previous, u: ACTIONS.undo, x: ACTIONS.uncheck, m: nextMain, "/": () => byId("search").focus() };
for (let number = 1; number <= 9; number++) KEYS[number] = () => toggle(evidence.numbered[number - 1]);

addEventListener("keydown", (event) => {
  const action = KEYS[event.key?.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!work || byId("file-view").hidden || document.querySelector("dialog[open]")) return;
  if (event.target.matches("select, input:not([type=checkbox])")) return;
  if (event.key === "Enter" && event.target.matches("button, a, summary")) return;
  event.preventDefault();
  // A key that is held down may browse, but must not confirm titles that nobody has seen.
  if (!event.repeat || action === ACTIONS.next || action === ACTIONS.previous) action();
});

// After a click with the mouse, Enter confirms the title and does not press that button again.
byId("desk").addEventListener("click", (event) => event.detail && event.target.closest("button, summary") && focusTitle());

setUpSearch(byId("search"), byId("matches"), { taxonomy, onPick: add, onNew: askForParent, onLeave: focusTitle });

export const syncDesk = async () => work?.sync(current);

export function closeDesk() {
  if (!work) return;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  byId("search").blur();
  evidence.clear("");
  work.onChange = () => {};
  work = null;
}

/** Start at the title that this tab had open, or else at the first that is still to be checked. */
export function showDesk(shown) {
  work = shown;
  work.onChange = drawLabels;
  const { name, warnings, suffix } = work.list;
  byId("file-name").textContent = name;
  byId("download-sheet").hidden = suffix === ".xlsx";
  byId("book-title").lang = byId("book-text").lang = work.project.language;
  fill(byId("warnings"), warnings.map((warning) => element("li", {}, forEditors(warning))));
  open(work.byKey.get(inThisTab.get("title"))?.[0] ?? work.firstUnchecked(work.queue) ?? work.queue[0] ?? 0);
}
