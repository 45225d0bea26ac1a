// Moves into the workspace what the first release saved in the browser's IndexedDB. Nothing is deleted there.

import { addList, adoptVerdicts } from "./api.js";
import { describeIntake } from "./conflicts.js";
import { showNotice, showProblem } from "./dom.js";
import { editorName } from "./editor.js";
import { t } from "./language.js";

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function openIfThere() {
  const request = indexedDB.open("germeval", 1);
  request.onupgradeneeded = () => request.transaction.abort();
  return settled(request);
}

/** The original file was not kept, so its titles become JSON Lines. An id that is a position was none. */
function asFile(name, documents) {
  const lines = documents.map(({ id, fields, own_labels }, position) => {
    const labels = own_labels.map((label) => label.split(" > "));
    return `${JSON.stringify({ id: id === String(position + 1) ? "" : id, body: "", ...fields, labels })}\n`;
  });
  return new File(lines, name);
}

async function move(project, store, file) {
  const documents = await settled(store("documents").get(file.key));
  const corrections = await settled(store("corrections").getAll(IDBKeyRange.bound([file.key, 0], [file.key, Infinity])));
  const precision = documents.some(({ status }) => status === "accepted") ? 0.9 : 1;
  const columns = { id: "id", body: "body", labels: "labels" };
  const { id } = await addList(project, asFile(file.name, documents), precision, { columns });
  const outcome = await adoptVerdicts(project, id, Object.fromEntries(corrections), editorName());
  await settled(store("files", "readwrite").put({ ...file, isMoved: true }, file.key));
  return outcome;
}

export async function moveEarlierWork(project) {
  const database = await openIfThere().catch(() => null);
  if (!database) return;
  const store = (name, mode) => database.transaction(name, mode).objectStore(name);
  const files = (await settled(store("files").getAll())).filter((file) => file.project === project.id && !file.isMoved);
  const notices = [];
  for (const file of files.sort((a, b) => a.opened - b.opened)) {
    try {
      const outcome = await move(project, store, file);
      notices.push(t("{name} was moved from this browser to the workspace.", file), ...describeIntake(outcome));
      showNotice(notices.join(" "));
    } catch (error) {
      if (!error.message) throw error;
      showProblem(`${t("{name} is still saved in this browser only.", file)} ${error.message}`, file.key);
    }
  }
}
