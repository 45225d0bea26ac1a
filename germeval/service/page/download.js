// The downloads: the file as it came, which the service writes, and JSON Lines that `germeval train` reads.

import { fetchAudit, fetchFile } from "./api.js";
import { byId, element, showNotice, showProblem } from "./dom.js";
import { t } from "./language.js";
import { forEditors } from "./messages.js";
import { flush, hasWaiting } from "./saving.js";

function save(work, blob, ending) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: `${work.list.name.replace(/\.\w+(\.gz)?$/, "")}-${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** With a `suffix`, a review sheet takes the place of the file's own format. */
export async function downloadFile(work, suffix) {
  const { classList } = byId(suffix ? "download-sheet" : "download-file");
  if (classList.contains("waiting")) return;
  showProblem("");
  classList.add("waiting");
  try {
    await flush();
    if (hasWaiting(work.project)) return; // The page says why, and the file would lack those changes.
    const answer = await fetchFile(work.project, work.list.id, suffix);
    save(work, await answer.blob(), `${t("labelled")}${suffix ?? work.list.suffix}`);
    showNotice(JSON.parse(answer.headers.get("X-Warnings") ?? "[]").map(forEditors).join(" "));
  } finally {
    classList.remove("waiting");
  }
}

/** Whole paths of ids need no --hierarchy, and stay plain with one. Some ids are paths already. */
function pathOf(taxonomy, id) {
  const path = taxonomy.path(id);
  if (path.some((label) => label.excluded)) return [id];
  return path.map((label) => (label.id.endsWith(` > ${label.name}`) ? label.name : label.id));
}

/** Who stands behind the labels. "file" is for those that the title came with. */
function decidedBy(work, position) {
  if (work.isChecked(position)) return "editor";
  if (work.isAccepted(position) && work.differsFromFile(position)) return "model";
  if (work.ownLabels(position).length) return "file";
  return work.isAccepted(position) ? "model" : "";
}

function line(work, position, auditRecord, { codes, breach } = {}) {
  const { id, is_numbered, fields, labels, main } = work.documents[position];
  const { taxonomy } = work.project;
  const paths = (ids) => ids.map((label) => pathOf(taxonomy, label));
  const joined = (label) => (label ? pathOf(taxonomy, label).join(" > ") : undefined);
  const decided_by = decidedBy(work, position);
  // A narrower label that the model only suggests must not pass for the file's.
  const given = work.project.refines && decided_by === "file" ? work.ownLabels(position) : work.labels(position);
  const added = [...taxonomy.close(given)].filter((label) => taxonomy.get(label).isNew);
  const status = work.isChecked(position) ? "checked" : work.isAccepted(position) ? "accepted" : "review";
  const record = {
    // Row numbers would clash as ids with those of another file in training.
    [is_numbered ? "number" : "id"]: id,
    labels: paths(given),
    main: joined(work.isChecked(position) ? work.main(position) : given.find((label) => label === main)),
    status,
    decided_by,
    review_stamp: work.verdict(position)?.stamp,
    suggested_labels: paths(taxonomy.mostSpecific(labels)),
    suggested_main: joined(main),
    new_labels: added.length ? added.map(joined) : undefined,
    codes: codes ?? undefined,
    breach: breach ?? undefined,
    ...(auditRecord && { audit: "yes", audit_batch: auditRecord }),
  };
  for (const [name, text] of Object.entries(fields)) record[Object.hasOwn(record, name) ? `original_${name}` : name] = text;
  return `${JSON.stringify(record)}\n`;
}

/** `part` is "checked" or "all". Documents keep the order of the file. */
export async function downloadRecords(work, part) {
  await flush(); // A verdict has its stamp once the service has recorded it.
  const firstRows = [...work.byKey.values()].map(([position]) => position);
  const positions = part === "all" ? [...work.documents.keys()] : firstRows.filter((position) => work.isChecked(position));
  // The editor's labels are saved even if the service has stopped.
  const coded = await work.coded(positions).catch((error) => {
    showProblem(`${t("The codes are missing from the download.")} ${error.message}`);
    return [];
  });
  const audit = work.audit.result && (await fetchAudit(work.project, work.list.id, true).catch(() => showProblem(t("The audit is missing from the download."))));
  const audited = new Map(audit?.keys.map((title, i) => [title, audit.records[i]]));
  const lines = positions.map((position, i) => line(work, position, audited.get(work.keys[position]), coded[i]));
  save(work, new Blob(lines, { type: "application/jsonl" }), `${part}.jsonl`);
}
