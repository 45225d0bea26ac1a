// The view in which an editor works through a file, one title at a time.

import { showCodes } from "./codes.js";
import { announce, byId, count, element, fill, showProblem } from "./dom.js";
import { download } from "./download.js";
import { Evidence } from "./evidence.js";
import { markWords } from "./marks.js";
import { drawQueue, titleOf } from "./queue.js";
import { setUpSearch } from "./search.js";

const evidence = new Evidence(byId("book-evidence"), { onWords: drawText, onToggle: toggle });
let work, current, latestCodes;

const taxonomy = () => work.project.taxonomy;
const focusTitle = () => byId("book-title").focus({ preventScroll: true });

function drawText(words) {
  const book = work.documents[current];
  fill(byId("book-title"), markWords(titleOf(book), words));
  fill(byId("book-text"), markWords(book.fields.body ?? "", words));
}

function state() {
  if (work.isChecked(current)) return ["checked", "Checked"];
  if (work.isAccepted(current)) return ["accepted", "Accepted: the model is sure"];
  if (work.isDisputed(current)) return ["open", "To check: the model differs from the file's labels"];
  return ["open", "To check"];
}

function chip(id) {
  const { name } = taxonomy().get(id);
  const onclick = () => correct(work.labels(current).filter((other) => other !== id));
  const remove = element("button", { onclick, "aria-label": `Remove ${name}`, "data-key": id }, "×");
  return element("li", {}, element("span", {}, element("small", {}, taxonomy().trail(id)), name), remove);
}

async function drawCodes() {
  showCodes(byId("book-codes"));
  const asked = (latestCodes = work.coded([current]));
  const [coded] = await asked;
  if (asked === latestCodes) showCodes(byId("book-codes"), coded);
}

const report = (error) => showProblem(error.message);

/** Everything that a correction changes. */
function drawLabels() {
  const labels = work.labels(current);
  fill(byId("chosen"), labels.length ? labels.map(chip) : element("li", { className: "none" }, "No label yet"));
  [byId("book-state").className, byId("book-state").textContent] = state();
  evidence.showChosen(labels);
  drawCodes().catch(report);
  drawQueue(byId("queue"), work, current, open);
  const done = work.queue.filter((position) => work.isChecked(position)).length;
  Object.assign(byId("progress"), { max: work.queue.length || 1, value: work.queue.length ? done : 1 });
  byId("progress-text").textContent = `${count(done)} of ${count(work.queue.length)} checked`;
  byId("finished").hidden = done < work.queue.length;
  byId("download-checked").disabled = !work.corrections.size;
  byId("undo").ariaDisabled = !work.canUndo;
}

function open(position) {
  current = position;
  history.replaceState({ ...history.state, position }, "");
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
}

function describeLabels() {
  return `Filed under ${work.labels(current).map((id) => taxonomy().get(id).name).join(", ") || "nothing"}.`;
}

function correct(labels) {
  work.correct(current, labels);
  drawLabels();
  announce(describeLabels());
}

function toggle(id) {
  if (id !== undefined) correct(taxonomy().toggle(work.labels(current), id));
}

function move(step) {
  const list = work.listOf(current);
  open(list[list.indexOf(current) + step] ?? current);
}

const ACTIONS = {
  confirm() {
    work.correct(current, work.labels(current));
    open(work.nextUnchecked(current) ?? current);
  },
  next: () => move(1),
  previous: () => move(-1),
  undo: () => work.canUndo && open(work.undo()),
  "download-checked": () => download(work, "checked"),
  "download-all": () => download(work, "all"),
};
for (const [id, action] of Object.entries(ACTIONS)) byId(id).addEventListener("click", action);

const KEYS = { enter: ACTIONS.confirm, j: ACTIONS.next, k: ACTIONS.previous, u: ACTIONS.undo, "/": () => byId("search").focus() };
for (let number = 1; number <= 9; number++) KEYS[number] = () => toggle(evidence.numbered[number - 1]);

byId("desk").addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches("button")) return;
  event.preventDefault();
  // A key that is held down may browse, but must not confirm titles that nobody has seen.
  if (!event.repeat || action === ACTIONS.next || action === ACTIONS.previous) action();
});

// After a click with the mouse, Enter confirms the title and does not press that button again.
byId("desk").addEventListener("click", (event) => event.detail && event.target.closest("button") && focusTitle());

setUpSearch(byId("search"), byId("matches"), {
  taxonomy,
  onPick: (id) => correct(taxonomy().mostSpecific([...work.labels(current), id])),
  onLeave: focusTitle,
});

/** Start at `position`, or else at the first title that is still to be checked. */
export function showDesk(shown, position) {
  work = shown;
  work.onChangeElsewhere = drawLabels;
  byId("file-name").textContent = work.file.name;
  byId("book-title").lang = byId("book-text").lang = work.project.language;
  fill(byId("warnings"), work.file.warnings.map((warning) => element("li", {}, warning)));
  open(position ?? work.queue.find((other) => !work.isChecked(other)) ?? work.queue[0] ?? 0);
}
