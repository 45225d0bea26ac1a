// The dialog in which an editor adds a label that the taxonomy lacks.

import { byId } from "./dom.js";
import { t } from "./language.js";

/** The label is offered as a sibling of `beside`. `onAdd` is given its id. */
export function askForNewLabel(taxonomy, name, beside, onAdd) {
  const offered = [...taxonomy.labels.values()].filter((label) => !label.excluded);
  const lineOf = ({ id }) => taxonomy.path(id).map((label) => label.name).join(" › ");
  const options = offered.map((label) => [lineOf(label), label.id]).sort((a, b) => (a[0] < b[0] ? -1 : 1));
  byId("new-parent").replaceChildren(new Option(t("At the top level"), ""));
  for (const option of options) byId("new-parent").add(new Option(...option));
  byId("new-parent").value = (beside && taxonomy.parents(beside)[0]) ?? "";
  byId("new-name").value = name;
  byId("new-label").onsubmit = ({ submitter }) => {
    const typed = byId("new-name").value.trim().replace(/\s+/g, " ");
    if (submitter.value === "add") onAdd(taxonomy.addBelow(byId("new-parent").value, typed));
  };
  byId("new-label").showModal();
}
