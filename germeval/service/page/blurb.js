// The view for one blurb, which is labelled as it is typed.

import { predict } from "./api.js";
import { showCodes } from "./codes.js";
import { announce, byId, element, fill, showProblem } from "./dom.js";
import { Evidence } from "./evidence.js";
import { fieldName, t } from "./language.js";
import { markWords } from "./marks.js";
import { inThisTab } from "./storage.js";

const PAUSE_MS = 200;

const form = byId("blurb-form");
const evidence = new Evidence(byId("blurb-evidence"), { onWords: mark });
let project, timer, latest, isOwed;

const typed = () => Object.fromEntries(new FormData(form));

/** The marks lie in a copy of the text behind the text area, which also gives the area its height. */
function mark(words) {
  fill(byId("blurb-marks"), markWords(`${byId("blurb-body").value}\n`, words));
}

/** What is shown no longer belongs to the text, and neither does an answer that is on its way. */
function startWaiting() {
  [latest, isOwed] = [null, false];
  clearTimeout(timer);
  mark([]);
  showCodes(byId("blurb-codes"));
  evidence.wait();
}

async function label() {
  const fields = typed();
  const asked = (latest = Object.values(fields).join("").trim() && predict(project, fields).catch((error) => error));
  const answer = await asked;
  if (asked !== latest) return;
  showProblem(answer.message ?? "", "blurb");
  if (!answer) return evidence.clear(t("The likely labels appear here, with the words behind them."));
  isOwed = answer.status === 0;
  if (answer instanceof Error) return evidence.clear("");
  showCodes(byId("blurb-codes"), answer);
  evidence.show(project, fields, answer, answer.labels);
  const names = project.taxonomy.mostSpecific(answer.labels).map((id) => project.taxonomy.get(id).name);
  announce(t("Suggested: {labels}", { labels: names.join(", ") || t("No label") }));
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  inThisTab.set("blurb", typed());
  startWaiting();
  timer = setTimeout(label, PAUSE_MS);
});

/** Ask again for labels that the service was not there to give. */
export function refreshBlurbView() {
  if (!isOwed) return;
  startWaiting();
  label();
}

export function showBlurbView(shown) {
  const hasSameFields = shown && String(shown.fields) === String(project?.fields);
  project = shown;
  evidence.clear("");
  startWaiting();
  if (!project) return;
  if (hasSameFields) return void label(); // She may be typing.
  const before = inThisTab.get("blurb") ?? {};
  const inputs = project.fields
    .filter((name) => name !== "body")
    .map((name) => element("label", {}, fieldName(name), element("input", { name, value: before[name] ?? "" })));
  fill(byId("blurb-fields"), inputs);
  byId("blurb-body").value = before.body ?? "";
  byId("blurb-body").lang = byId("blurb-marks").lang = project.language;
  mark([]);
  label();
}
