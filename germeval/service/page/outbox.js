// An editor's changes on their way to the service. Each stays in the browser until the service has it.

import { recordVerdict } from "./api.js";
import { byId, element, fill, showProblem } from "./dom.js";
import { t } from "./language.js";
import { kept, randomId } from "./storage.js";

/** In order. One that met another editor's verdict has that as `standing`, and waits for a decision. */
let changes = kept.all("change ");
let projects = [];
let serial = 0;
let sending, isStuck;

/** Its `onChange` is given a title whose changes moved on, and the verdict that the service has, if known. */
export const listener = { onChange() {} };

const waiting = () => changes.filter((change) => !change.standing);
export const waitingFor = (title) => changes.findLast((change) => change.title === title && !change.standing);
export const hasWaiting = (project) => waiting().some((change) => !project || change.project === project.id);

addEventListener("beforeunload", (event) => isStuck && hasWaiting() && event.preventDefault());

function forget(change) {
  changes = changes.filter((other) => other !== change);
  kept.remove(change.key);
}

export function submit(change) {
  const key = `change ${Date.now()} ${String(serial++).padStart(9, "0")} ${randomId()}`;
  changes.push({ ...change, key, editor: kept.get("editor") ?? "" });
  kept.set(key, changes.at(-1));
  flush();
}

async function sendOne(change) {
  const { project, title, labels, main, editor, seen } = change;
  const ofTitle = () => waiting().filter((other) => other.title === title);
  try {
    const recorded = await recordVerdict({ id: project }, title, { labels, main, editor, seen });
    forget(change);
    for (const later of ofTitle()) kept.set(later.key, Object.assign(later, { seen: recorded.id }));
    listener.onChange(title, recorded);
  } catch (error) {
    if (error.standing) {
      const last = ofTitle().at(-1);
      changes.filter((other) => other.title === title && other !== last).forEach(forget);
      kept.set(last.key, Object.assign(last, { standing: error.standing }));
    } else if (error.status === 400 || error.status === 404) {
      forget(change);
      showProblem(`${t("“{caption}” was not saved.", change)} ${error.message}`);
    } else throw error;
    listener.onChange(title, error.standing);
    drawConflicts();
  }
}

async function sendAll() {
  const next = () => waiting().find((change) => projects.some(({ id }) => id === change.project));
  let reason = "";
  try {
    while (next()) await sendOne(next());
    isStuck = false;
  } catch (error) {
    [isStuck, reason] = [true, error.message];
  }
  const unsaved = t("Not saved yet: {n|change|changes}. This browser keeps them until the service has them.", { n: waiting().length });
  showProblem(isStuck ? `${reason} ${unsaved}` : "", "outbox");
  byId("desk").dataset.saved = !hasWaiting();
}

export function flush() {
  byId("desk").dataset.saved = !hasWaiting();
  return (sending ??= sendAll().finally(() => (sending = null)));
}

/** Changes for a project that is not served at present stay where they are. */
export function sendTo(served) {
  projects = served;
  if (!byId("conflicts").childElementCount) drawConflicts();
  return flush();
}

function conflictItem(change) {
  const { standing, caption } = change;
  const { taxonomy } = projects.find(({ id }) => id === change.project) ?? {};
  const name = (id) => taxonomy?.get(id).name ?? id;
  const listed = ({ labels, main }) =>
    labels ? labels.map((id) => (id === main && labels.length > 1 ? `★ ${name(id)}` : name(id))).join(", ") || t("No label") : t("not checked");
  function decide(keepsOwn) {
    forget(change);
    if (keepsOwn) submit({ ...change, standing: null, seen: standing.id });
    listener.onChange(change.title);
    drawConflicts();
  }
  const values = { who: standing.editor || t("Another editor"), caption, theirs: listed(standing), yours: listed(change) };
  return element(
    "li",
    {},
    element("span", {}, t("{who} decided on “{caption}” before you: {theirs}. Yours: {yours}.", values)),
    element("button", { onclick: () => decide(false) }, t("Keep theirs")),
    element("button", { onclick: () => decide(true) }, t("Use mine")),
  );
}

function drawConflicts() {
  fill(byId("conflicts"), changes.filter((change) => change.standing).map(conflictItem));
}
