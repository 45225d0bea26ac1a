// The view for one blurb, which is labelled as it is typed.

import { predict } from "./api.js";
import { showCodes } from "./codes.js";
import { announce, byId, element, fill, showProblem } from "./dom.js";
import { Evidence } from "./evidence.js";
import { markWords } from "./marks.js";

const PAUSE_MS = 200;
const NAMES = { isbn: "ISBN" };

const form = byId("blurb-form");
const evidence = new Evidence(byId("blurb-evidence"), { onWords: mark });
let project, timer, latest;

const typed = () => Object.fromEntries(new FormData(form));

/** The marks lie in a copy of the text behind the text area, which also gives the area its height. */
function mark(words) {
  fill(byId("blurb-marks"), markWords(`${byId("blurb-body").value}\n`, words));
}

async function label() {
  const fields = typed();
  const asked = (latest = Object.values(fields).join("").trim() && predict(project, fields).catch((error) => error));
  if (!asked) showCodes(byId("blurb-codes"));
  if (!asked) return evidence.clear("The likely labels appear here, with the words behind them.");
  const answer = await asked;
  if (asked !== latest) return;
  showProblem(answer.message ?? "");
  showCodes(byId("blurb-codes"), answer);
  if (answer instanceof Error) return evidence.clear("");
  evidence.show(project, fields, answer, answer.labels);
  const names = project.taxonomy.mostSpecific(answer.labels).map((id) => project.taxonomy.get(id).name);
  announce(`Suggested: ${names.join(", ") || "nothing"}`);
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  mark([]);
  clearTimeout(timer);
  timer = setTimeout(label, PAUSE_MS);
});

export function showBlurbView(shown) {
  project = shown;
  const before = typed();
  const inputs = project.fields
    .filter((name) => name !== "body")
    .map((name) => {
      const caption = NAMES[name] ?? name[0].toUpperCase() + name.slice(1);
      return element("label", {}, caption, element("input", { name, value: before[name] ?? "" }));
    });
  fill(byId("blurb-fields"), inputs);
  byId("blurb-body").lang = byId("blurb-marks").lang = project.language;
  mark([]);
  label();
}
