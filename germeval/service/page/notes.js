// What the desk says about the open title, beside its labels.

import { describeLabels } from "./conflicts.js";
import { moment, t } from "./language.js";

const signature = ({ editor, time }) => [editor, time && moment(time)].filter(Boolean);

/** The class and the text of its badge. */
export function stateOf(work, position) {
  if (work.isChecked(position)) return ["checked", [t("Checked"), ...signature(work.verdict(position))].join(" · ")];
  if (work.parts.audit.includes(position)) return ["open", t("Audit: are these labels right?")];
  if (work.isAccepted(position)) return ["accepted", t("Accepted: the model is sure")];
  if (work.documents[position].candidates?.length) return ["open", t("To check: which of the narrower labels is right?")];
  if (work.differsFromFile(position)) return ["open", t("To check: the model differs from the file's labels")];
  return ["open", t("To check")];
}

function earlierVerdict(earlier, taxonomy) {
  const values = { caption: earlier.caption, labels: describeLabels(earlier, taxonomy), signed: [t("Checked"), ...signature(earlier)].join(" · ") };
  return t("This may be the same book as “{caption}”, which was filed under: {labels} ({signed}).", values);
}

export function notesOn(work, position) {
  const { earlier, fields } = work.documents[position];
  const { taxonomy } = work.project;
  const n = work.byKey.get(work.keys[position]).length;
  const namesakes = work.byIsbn.get(fields.isbn) ?? [];
  const isOpen = !work.isChecked(position);
  return [
    isOpen && earlier && earlierVerdict(earlier, taxonomy),
    isOpen && work.isAccepted(position) && work.differsFromFile(position) && t("The file has: {labels}.", { labels: describeLabels({ labels: work.ownLabels(position) }, taxonomy) }),
    n > 1 && t("This title appears in the file {n} times. Your labels apply to each of these rows.", { n }),
    namesakes.length > n && t("Another title in the file has the same ISBN, and is checked separately."),
    work.isBusy(position) && t("Another editor has this title open."),
  ].filter(Boolean);
}
