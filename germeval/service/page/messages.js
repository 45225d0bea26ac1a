// The library's messages, reworded for an editor, who has no command line and may not read English.

import { language, t } from "./language.js";

const numberIn = (text) => Number(text.replaceAll(",", ""));

const REWORDED = [
  [/a picture cannot be read/, () => t("This is a picture. Choose a spreadsheet or a feed.")],
  [/a PDF cannot|a Word file cannot|OpenDocument text|an e-book cannot/, () => t("This is a document, not a list of titles. Choose a spreadsheet or a feed.")],
  [/an OpenDocument file|has a password/, () => t("This workbook cannot be read. Save it as .xlsx, without a password.")],
  [/is not a readable workbook/, () => t("This workbook is damaged. Open it in Excel, and save it again as .xlsx.")],
  [/this is an archive/, () => t("This is an archive. Unpack it first.")],
  [/(file|record) is damaged|the file ends in an element/, () => t("The file is damaged or incomplete. Ask for a new copy.")],
  [/not well-formed XML/, () => t("The XML is damaged or incomplete. Ask for a new copy.")],
  [/this XML has no|this is not ONIX/, () => t("This XML file is neither ONIX nor MARC.")],
  [/not valid JSON|not a JSON object/, () => t("This line is not valid JSON. Export the file again.")],
  [/holds NUL bytes/, () => t("The file is damaged, or it is not text. Save it again as CSV UTF-8.")],
  [/save the file as UTF-8|in the wrong encoding/i, () => t("Some characters cannot be read. Save the file again as CSV UTF-8.")],
  [/a quotation mark is not closed/, () => t("A quotation mark is not closed. Correct it, or save the table as .xlsx.")],
  [/the row has (\d+) cells, but the header has (\d+)/, (_, n, width) => t("This row has {n} cells, but the header has {width}. Correct it, or save the table as .xlsx.", { n, width })],
  [/fewer cells than the header/, () => t("Some rows have fewer cells than the header. Check whether a line break has split a text.")],
  [/has shortened the number ([^\s,]+(?:,\d\S*\d)?)/, (_, number) => t("Excel has shortened a number to {number}. Format the column as text in the original file, and save it again.", { number })],
  [/this formula has no value/, () => t("This formula has no value. Open the workbook in Excel, and save it again.")],
  [/some dates are ambiguous/, () => t("Some dates can be read in two ways, so only their year is used.")],
  [/skipped, as ('.*') (is a row of totals|explains the columns)/, (_, text) => t("The row {text} is not a title, and was skipped.", { text })],
  [/holds no documents|nothing but empty lines/, () => t("The file holds no titles.")],
  [/no (text|body) was found|found no header/, () => t("No blurb found.")],
  [/not read, as it has other columns/, () => t("This sheet has other columns, and was not read. You can choose it under “How the file was read”.")],
  [/exceeds the limit of (10 MB|20,000)/, () => t("The file is too large. Split it into lists of at most 20,000 titles.")],
  [/('.*') is not read\. If it is the date/, (_, column) => t("The column {column} is not read. If it is the date of publication, choose it under “How the file was read”.", { column })],
  [/no labels are read from ('.*')\. Name every/, (_, columns) => t("No labels are read from {columns}. You can choose a column under “How the file was read”.", { columns })],
  [/labels that match no single label.*\((\S+) in all, such as (.*)\)\.$/s, (_, n, labels) => t("Labels that the model does not know are left out ({n} in all, such as {labels}).", { n, labels })],
  [/A precision of (\d+)% is out.* about ([\d,]+) more/, (_, share, n) => t("The model cannot reach a precision of {share}% on new titles yet, so they all need checking. It has to learn from about {n} more titles first.", { share, n: numberIn(n) })],
  [/A precision of (\d+)% is out/, (_, share) => t("The model cannot reach a precision of {share}% on new titles, so they all need checking.", { share })],
  [/('.*') is taken as a new label/, (_, label) => t("{label} is taken as a new label.", { label })],
  [/the new label ('.*') is not a code of (.*)\. Correct/, (_, label, scheme) => t("The new label {label} is not a code of {scheme}.", { label, scheme })],
  [/cannot be written \(/, () => t("The service cannot store anything. Tell the person who runs it.")],
  [/(\d[\d,]*) conflicts? (is|are) not decided/, (_, n) => t("Conflicts that are not decided yet: {n}. For those, the file has the verdict that came first.", { n })],
  [/(\d[\d,]*) rows? ha(s|ve) the ISBN of another title/, (_, n) => t("Rows with the ISBN of another title: {n}, starting with this one. Each is checked separately.", { n })],
  [/These genres have no (\S+) codes of their own, and inherit them: (.*)\.$/s, (_, scheme, labels) => t("These labels have no {scheme} codes of their own, and get those of a broader label: {labels}.", { scheme, labels })],
  [/title is no longer in the workspace/, () => t("The workspace does not have this title.")],
  [/list is no longer in the workspace/, () => t("This list has been removed.")],
  [/there is none to audit/, () => t("No title is accepted unchecked, so there is nothing to audit.")],
  [/new model has seen only (\S+) titles, and the earlier one ([\d,]+)/, (_, now, before) => t("The new model has seen only {now} titles, and the earlier one {before}. Drop in the others too, and let it learn again.", { now: numberIn(now), before: numberIn(before) })],
  [/The catalogue has only (\S+) of the (\S+) titles/, (_, some, all) => t("The catalogue has only {some} of the {all} titles that the model was trained on. Tell the person who runs the service.", { some, all })],
];

const PLACES = { sheet: t("Sheet"), row: t("Row"), line: t("Line"), cell: t("Cell"), record: t("Record"), product: t("Record") };
const FOR_PROGRAMMERS = /`[a-z_]+(=[^`]*)?`|(^|\s)--[a-z]|germeval [a-z]/;

/** Where in the file, as in "Sheet 'Autumn', Row 7: ". Empty for a message about the whole file. */
function placeIn(message) {
  const steps = [...message.matchAll(/, (sheet|row|line|cell|record|product) ('[^']*'|[A-Z]*\d+(?:,\d{3})*)(?=[,:]| \()/g)];
  return steps.length ? `${steps.map(([, kind, which]) => `${PLACES[kind]} ${which}`).join(", ")}: ` : "";
}

/** A message that is not reworded keeps its English, without any advice that needs a flag. */
export function forEditors(message) {
  for (const [pattern, reword] of REWORDED) {
    const found = message.match(pattern);
    if (found) return placeIn(message.slice(0, found.index + 1)) + reword(...found);
  }
  const sentences = message.replace(/,? or (pass|give|name it in|take it out of) [^.`]*`[^`]*`[^.`]*\./g, ".").split(/(?<=\.) (?=[A-Z])/);
  const english = sentences.filter((sentence) => !FOR_PROGRAMMERS.test(sentence)).join(" ");
  if (!english) return t("This did not work.");
  return language === "en" ? english : t("The service reports, in English: “{english}”", { english });
}
