// The button that retrains the model, what came of it, and the way back.

import { showLearning, startLearning, useModel } from "./api.js";
import { byId, element, fill, report, showProblem } from "./dom.js";
import { moment, percent, t } from "./language.js";
import { forEditors } from "./messages.js";
import { describeRounds } from "./rounds.js";
import { flush } from "./saving.js";

let project, drawn, latest;

function judgement({ verdict, documents: n, f1, other_f1, confirmed, expected }) {
  // Picked titles are the hardest, so a score on them would mislead.
  if (expected) return verdict === "worse" ? t("The new model is worse.") : "";
  if (verdict === "undecided") return t("The two models cannot be compared fairly: {n|title was|titles were} confirmed as the earlier model suggested, which favours that model.", { n: confirmed });
  if (verdict === "too_few") return t("With {n|new title|new titles}, it is too early to tell whether the new model is better. At least 30 are needed.", { n });
  if (verdict === "unknown") return t("The earlier model does not record its titles, so the two cannot be compared.");
  const words = { better: t("The new model is better."), worse: t("The new model is worse."), unclear: t("The new model is about as good as the earlier one.") };
  const scores = { n, now: percent(f1), before: percent(other_f1) };
  return `${words[verdict]} ${t("It was tested on {n|title|titles} that it had not learned from. Its F1 score, which measures agreement with the checked labels, is {now}. The earlier model scores {before}.", scores)}`;
}

async function show(asking) {
  const asked = (latest = asking);
  const status = await asked;
  if (asked === latest && JSON.stringify(status) !== drawn) draw(status);
}

function act(ask) {
  showProblem("");
  flush().then(() => show(ask())).catch(report);
}

function draw(status) {
  drawn = JSON.stringify(status);
  const { is_training, error, cut_off, checked, models } = status;
  const [last, used] = [models.at(-1), models.find((model) => model.in_use)];
  const button = (text, ask, properties) => element("button", { onclick: () => act(ask), disabled: is_training, "data-key": text, ...properties }, text);
  const line = (text, className = "") => element("p", { className }, text);
  const outcome = last && [line(`${t("Last learned on {time}.", { time: moment(last.time) })} ${judgement(last.result)}`), ...last.result.warnings.map((warning) => line(forEditors(warning), "hint"))];
  fill(
    byId("learning-state"),
    line(t("{n|title has|titles have} been checked.", { n: checked })),
    is_training && line(t("Learning… You can go on working."), "waiting"),
    error && line(`${t("Learning failed.")} ${forEditors(error)}`, "failure"),
    !is_training && cut_off && line(t("The learning that began on {time} was interrupted when the service stopped. Start it again.", { time: moment(cut_off) }), "failure"),
    !is_training && !cut_off && !error && outcome,
    last && !is_training && line(used ? t("The model of {time} is in use.", { time: moment(used.time) }) : t("The original model is in use.")),
    project.has_pool && !project.refines && describeRounds(models),
  );
  fill(
    byId("learning-actions"),
    button(t("Learn from the checked titles"), () => startLearning(project), { id: "learn", className: "primary", disabled: is_training || !checked }),
    last && !last.in_use && button(t("Use the new model"), () => useModel(project, last.id)),
    used && button(t("Go back to the earlier model"), () => useModel(project, used.parent)),
  );
  byId("learning").hidden = false;
  Object.assign(byId("round-learn"), { disabled: is_training, className: is_training ? "primary waiting" : "primary" });
}

byId("round-learn").addEventListener("click", () => act(() => startLearning(project)));

export async function refreshLearning(shown) {
  if (shown.id !== project?.id || !shown.can_learn) [byId("learning").hidden, drawn, latest] = [true];
  project = shown;
  if (project.can_learn) await show(showLearning(project));
}
