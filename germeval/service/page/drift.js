// What sets a list apart from the titles that the model has learned from.

import { byId, element, fill } from "./dom.js";
import { language, t, wholePercent } from "./language.js";

function describe({ kind, count, documents, expected, language: other }) {
  const values = { share: wholePercent(count / documents), expected: wholePercent(expected) };
  const sentences = {
    missing_text: t("{share} have no blurb or a very short one. The usual share is {expected}.", values),
    other_language: t("{share} seem to be in another language. The usual share is {expected}.", values),
    unknown_vocabulary: t("{share} use words that the model hardly knows. The usual share is {expected}.", values),
    few_sure: t("The model is sure of only {share}. The usual share is {expected}.", values),
  };
  const name = other && new Intl.DisplayNames(language, { type: "language" }).of(other);
  return name ? `${sentences[kind]} ${t("The language is probably {name}.", { name })}` : sentences[kind];
}

export function showDrift({ alarm, findings }) {
  Object.assign(byId("drift"), { hidden: alarm === false, className: alarm ? "alarm" : "hint" });
  if (!alarm) return fill(byId("drift"), t("This model is from an earlier release, and cannot detect unusual lists. Retrain it to enable that."));
  fill(
    byId("drift"),
    element("b", {}, t("These titles are unlike those that the model has learned from.")),
    element("ul", {}, findings.map((finding) => element("li", {}, describe(finding)))),
    t("The model's labels may be wrong more often than promised. Check whether the file was read correctly, and audit any accepted titles."),
  );
}
