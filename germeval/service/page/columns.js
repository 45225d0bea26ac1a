// Which column of a table is read as which field, and the editor's choice of others.

import { element, fill } from "./dom.js";
import { fieldName, t } from "./language.js";

const FORMATS = { onix: "ONIX", marc: "MARC 21", blurbs: "GermEval", delimited: "CSV", xlsx: "Excel", jsonl: "JSON Lines", parquet: "Parquet" };

/** No heading is this, as headings are trimmed. */
const UNCHOSEN = " ";

/** A table without a header has positions for names. */
const columnName = (name) => name.replace(/^column (\d+)$/, "$1");

export function describeReading({ format, used }) {
  const sources = Object.entries(used).map(([field, columns]) => `${fieldName(field)} ← ${columns.join(", ")}`);
  return [FORMATS[format] ?? format, ...sources].join(" · ");
}

/** A file that could not be read has no `used` columns. `onChoose` is given `chosen` with what the editor changed. */
export function drawColumns(form, project, { columns, used }, chosen, onChoose) {
  const changed = {};
  function picker(field) {
    const options = columns.map(({ name, example }) => element("option", { value: columnName(name) }, example ? `${name}: ${example}` : name));
    const onchange = () => (changed[field] = select.value);
    const select = element("select", { name: field, onchange }, !used && element("option", { value: UNCHOSEN }, t("Found by its name")), element("option", { value: "" }, t("No column")), options);
    select.value = columnName(used ? (used[field]?.[0] ?? "") : (chosen[field] ?? UNCHOSEN));
    return element("label", {}, fieldName(field), select);
  }
  const fields = [...new Set(["body", "title", ...project.fields, "published", "id", "labels"])];
  fill(form, element("div", { className: "settings" }, fields.map(picker)), element("button", { className: "primary" }, t("Read with these columns")));
  form.hidden = !columns.length;
  form.onsubmit = (event) => {
    event.preventDefault();
    onChoose(Object.fromEntries(Object.entries({ ...chosen, ...changed }).filter(([, name]) => name !== UNCHOSEN)));
  };
}
