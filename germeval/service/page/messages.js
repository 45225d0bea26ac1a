// The library's messages, reworded for an editor, who has no command line.

import { t } from "./language.js";

const REWORDED = [
  [/a picture cannot be read/, () => t("This is a picture. Choose a spreadsheet or a feed.")],
  [/a PDF cannot|a Word file cannot|an e-book cannot/, () => t("This is a document, and no list of titles. Choose a spreadsheet or a feed.")],
  [/an old \.xls|an OpenDocument file/, () => t("This kind of workbook cannot be read. Save it as .xlsx, without a password.")],
  [/this is an archive/, () => t("This is an archive. Unpack it first.")],
  [/the file is damaged/, () => t("The file is damaged. Get a whole copy.")],
  [/it holds no documents/, () => t("The file holds no titles.")],
  [/no (text|body) was found|found no header/, () => t("No blurb found.")],
  [/past the limit of (10 MB|20,000)/, () => t("The file is too large. Split it into lists of at most 20,000 titles.")],
  [/('.*') is not read\. If it is the date/, (_, column) => t("The column {column} is not read. If it is the date of publication, choose it under “How the file was read”.", { column })],
  [/no labels are read from ('.*')\. Name every/, (_, columns) => t("No labels are read from {columns}. You can choose a column under “How the file was read”.", { columns })],
  [/labels that match no single label.*\((\S+) in all, such as (.*)\)\.$/s, (_, n, labels) => t("Labels that the model does not know are left out ({n} in all, such as {labels}).", { n, labels })],
  [/A precision of (\d+)% is out/, (_, share) => t("This model is not sure enough of new titles for {share}%, so they are all to be checked.", { share })],
  [/('.*') is taken as a new label/, (_, label) => t("{label} is taken as a new label.", { label })],
  [/the new label ('.*') is no code of (.*)\. Correct/, (_, label, scheme) => t("The new label {label} is no code of {scheme}.", { label, scheme })],
  [/the workspace cannot be written/, () => t("The service cannot store anything. Tell whoever runs it.")],
  [/list is no longer in the workspace/, () => t("This list has been removed.")],
  [/The catalogue has only (\S+) of the (\S+) titles/, (_, some, all) => t("The catalogue has only {some} of the {all} titles that the model was trained on. Tell whoever runs the service.", { some, all })],
];

const FOR_PROGRAMMERS = /`[a-z_]+(=[^`]*)?`|(^|\s)--[a-z]|germeval [a-z]/;

/** A message that is not reworded keeps its English, less the advice that takes a flag. */
export function forEditors(message) {
  for (const [pattern, reword] of REWORDED) {
    const found = message.match(pattern);
    if (found) return reword(...found);
  }
  const sentences = message.replace(/,? or (pass|give|name it in|take it out of) [^.`]*`[^`]*`[^.`]*\./g, ".").split(/(?<=\.) (?=[A-Z])/);
  return sentences.filter((sentence) => !FOR_PROGRAMMERS.test(sentence)).join(" ") || t("This did not work.");
}
