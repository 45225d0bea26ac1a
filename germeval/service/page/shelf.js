// Taking in a file, and coming back to one that this browser has saved.

import { labelFile } from "./api.js";
import { showDesk } from "./desk.js";
import { byId, count, element, fill, showProblem } from "./dom.js";
import { listFiles, loadCorrections, loadFile, removeFile, saveFile } from "./storage.js";
import { warnOfUnsaved, Work } from "./work.js";

let project;

/** The tab's history entry holds the open file, so that a reload comes back to it. */
function showPart(key) {
  byId("shelf").hidden = Boolean(key);
  byId("desk").hidden = !key;
  history.replaceState({ key }, "");
}

async function openFile(file, documents, position) {
  const corrections = await loadCorrections(file.key).catch(() => new Map());
  showPart(file.key);
  showDesk(new Work(project, file, documents, corrections), position);
}

async function upload(chosen) {
  const labelling = project;
  const column = byId("body-column").value.trim();
  const settings = { ...(project.calibrated && { precision: byId("precision").value }), ...(column && { body_column: column }) };
  showProblem("");
  byId("upload-status").textContent = `Labelling ${chosen.name}…`;
  try {
    const { digest, warnings, documents } = await labelFile(project, chosen, settings);
    // The same file finds its corrections again, whatever it is called now.
    const key = `${labelling.id}/${digest}`;
    const file = { key, project: labelling.id, name: chosen.name, size: documents.length, warnings, opened: Date.now() };
    await saveFile(file, documents).catch(warnOfUnsaved);
    if (labelling === project) await openFile(file, documents);
  } catch (error) {
    const remedy = error.message.includes("--column") ? " On this page, fill in “Column with the blurb”, and choose the file again." : "";
    showProblem(error.message + remedy);
  } finally {
    byId("upload-status").textContent = "";
  }
}

function savedItem({ key, name, size, checked, opened }) {
  async function remove() {
    if (checked && !confirm(`Remove ${name} and your ${count(checked)} checked titles from this browser?`)) return;
    await removeFile(key);
    await showShelf();
  }
  const details = `${count(size)} titles · ${count(checked)} checked · ${new Date(opened).toLocaleDateString()}`;
  return element(
    "li",
    {},
    element("span", {}, element("b", {}, name), element("small", {}, details)),
    element("button", { onclick: async () => openFile(...(await loadFile(key))), "aria-label": `Continue ${name}` }, "Continue"),
    element("button", { onclick: remove, "aria-label": `Remove ${name}` }, "Remove"),
  );
}

async function showShelf() {
  const files = (await listFiles().catch(() => [])).filter((file) => file.project === project.id);
  fill(byId("saved-files"), files.map(savedItem));
  byId("saved").hidden = !files.length;
  byId("precision").parentElement.hidden = !project.calibrated;
  showPart(null);
}

byId("close-file").addEventListener("click", () => showShelf().then(() => byId("file-input").focus()));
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
  addEventListener("drop", async (event) => {
    if (!holdsFile(event)) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    const [file, ...others] = event.dataTransfer.files;
    if (others.length) return showProblem("Drop one file at a time.");
    showView("file");
    await showShelf();
    upload(file);
  });
}

export async function showFileView(shown) {
  project = shown;
  const { key, position } = history.state ?? {};
  const [file, documents] = key ? await loadFile(key).catch(() => []) : [];
  await (file?.project === project.id ? openFile(file, documents, position) : showShelf());
}
