// The result as JSON Lines that `germeval train` reads.

import { element, showProblem } from "./dom.js";

/** Whole paths of ids need no --hierarchy, and stay plain with one. Some ids are paths already. */
function pathOf(taxonomy, id) {
  const path = taxonomy.path(id);
  if (path.some((label) => label.excluded)) return [id];
  return path.map((label) => (label.id.endsWith(` > ${label.name}`) ? label.name : label.id));
}

/** Who stands behind the labels. "file" is for those that the title came with. */
function decidedBy(work, position) {
  if (work.isChecked(position)) return "editor";
  if (work.documents[position].own_labels.length) return "file";
  return work.isAccepted(position) ? "model" : "";
}

function line(work, position, idKey, { codes, breach } = {}) {
  const { id, fields, labels, main } = work.documents[position];
  const { taxonomy } = work.project;
  const paths = (ids) => ids.map((label) => pathOf(taxonomy, label));
  const given = work.labels(position);
  const status = work.isChecked(position) ? "checked" : work.isAccepted(position) ? "accepted" : "review";
  const record = {
    [idKey]: id,
    labels: paths(given),
    main: given.includes(main) ? paths([main])[0].join(" > ") : undefined,
    status,
    decided_by: decidedBy(work, position),
    suggested_labels: paths(taxonomy.mostSpecific(labels)),
    suggested_main: main ? paths([main])[0].join(" > ") : undefined,
    codes,
    breach,
  };
  for (const [name, text] of Object.entries(fields)) record[Object.hasOwn(record, name) ? `original_${name}` : name] = text;
  return `${JSON.stringify(record)}\n`;
}

/** `part` is "checked" or "all". Documents keep the order of the file. */
export async function download(work, part) {
  const positions = [...work.documents.keys()].filter((position) => part === "all" || work.isChecked(position));
  // A file without ids is numbered from 1, and those numbers would clash with another such file in training.
  const idKey = work.documents.every(({ id }, position) => id === String(position + 1)) ? "number" : "id";
  // The editor's labels are saved even if the service has stopped.
  const coded = await work.coded(positions).catch((error) => {
    showProblem(`The download lacks the codes. ${error.message}`);
    return [];
  });
  const lines = positions.map((position, i) => line(work, position, idKey, coded[i]));
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: `${work.file.name.replace(/\.\w+(\.gz)?$/, "")}-${part}.jsonl` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
