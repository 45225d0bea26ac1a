// Which sheet and which columns of a table are read, and the editor's choice of others.

import { element, fill } from "./dom.js";
import { fieldName, t } from "./language.js";

const FORMATS = { onix: "ONIX", marc: "MARC 21", blurbs: "GermEval", delimited: "CSV", xlsx: "Excel", jsonl: "JSON Lines", parquet: "Parquet" };

/** No heading is this, as headings are trimmed. */
const UNCHOSEN = " ";

/** A table without a header has positions for names. */
const columnName = (name) => name.replace(/^column (\d+)$/, "$1");

export function describeReading({ format, used }, { sheet }) {
  const sources = Object.entries(used).map(([field, columns]) => `${fieldName(field)} ← ${columns.join(", ")}`);
  return [FORMATS[format] ?? format, sheet, ...sources].filter(Boolean).join(" · ");
}

/** Whether the list is a table in which no blurb was found. */
export const lacksBlurbs = ({ reading, documents }) => reading.columns.length > 0 && !documents.some(({ fields }) => fields.body);

/**
 * A file that could not be read has no `used` columns. `settings` are the `columns` and the `sheet` that were
 * chosen so far, and `onChoose` is given new ones.
 */
export function drawColumns(form, project, { columns, used, sheets = [] }, settings, onChoose) {
  const chosen = { ...(used && !used.body && { body: "" }), ...settings.columns };
  function picker(field) {
    const options = columns.map(({ name, example }) => element("option", { value: columnName(name) }, example ? `${name}: ${example}` : name));
    const onchange = () => (chosen[field] = select.value);
    const select = element("select", { name: field, onchange }, !used && element("option", { value: UNCHOSEN }, t("Find it by its heading")), element("option", { value: "" }, t("No column")), options);
    select.value = columnName(used ? (used[field]?.[0] ?? "") : (chosen[field] ?? UNCHOSEN));
    return element("label", {}, fieldName(field), select);
  }
  function sheetPicker() {
    const options = sheets.map((name) => element("option", { value: name }, name));
    // Another sheet has other columns, so the choice of those starts again.
    const onchange = () => onChoose({ sheet: select.value || null, columns: {} });
    const select = element("select", { name: "sheet", onchange }, element("option", { value: "" }, t("The sheets that look like a list of titles")), options);
    select.value = settings.sheet ?? "";
    return element("label", {}, t("Sheet"), select);
  }
  const fields = columns.length ? [...new Set(["body", "title", ...project.fields, "published", "id", "labels"])] : [];
  fill(
    form,
    element("div", { className: "settings" }, sheets.length > 1 && sheetPicker(), fields.map(picker)),
    fields.length > 0 && element("button", { className: "primary" }, t("Read with these columns")),
  );
  form.hidden = !columns.length && sheets.length < 2;
  form.onsubmit = (event) => {
    event.preventDefault();
    onChoose({ sheet: settings.sheet ?? null, columns: Object.fromEntries(Object.entries(chosen).filter(([, name]) => name !== UNCHOSEN)) });
  };
}
