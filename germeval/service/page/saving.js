// The page's outbox: sending what waits in it, and telling the editor what is not saved yet.

import { recordVerdict } from "./api.js";
import { drawConflicts } from "./conflicts.js";
import { byId, showProblem } from "./dom.js";
import { t } from "./language.js";
import { Outbox } from "./outbox.js";
import { kept } from "./storage.js";

export const outbox = new Outbox(kept, recordVerdict);

let projects = [];
let sending, isStuck;

export const hasWaiting = (project) => outbox.waiting.some((change) => !project || change.project === project.id);

addEventListener("storage", () => outbox.read());
addEventListener("beforeunload", (event) => isStuck && hasWaiting() && event.preventDefault());

async function sendAll() {
  const error = await outbox.flush((change) => projects.some(({ id }) => id === change.project)).catch((error) => error);
  isStuck = Boolean(error);
  const unsaved = t("Not saved yet: {n|change|changes}. This browser keeps them until they reach the service.", { n: outbox.waiting.length });
  showProblem(isStuck ? `${error.message} ${unsaved}` : "", "outbox");
  byId("desk").dataset.saved = !hasWaiting();
  drawConflicts("held", heldItems());
}

export function flush() {
  byId("desk").dataset.saved = !hasWaiting();
  return (sending ??= sendAll().finally(() => (sending = null)));
}

/** Changes for a project that is not served at present stay where they are. */
export function sendTo(served) {
  projects = served;
  return flush();
}

function heldItems() {
  function decide(change, insists) {
    showProblem("");
    if (insists) outbox.insist(change);
    else outbox.discard(change);
    drawConflicts("held", heldItems());
    flush();
  }
  return outbox.held.map((change) => ({
    ...change,
    taxonomy: projects.find(({ id }) => id === change.project)?.taxonomy,
    onDecide: (insists) => decide(change, insists),
  }));
}
