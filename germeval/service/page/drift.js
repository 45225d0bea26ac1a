// What sets a list apart from the titles that the model has learned from.

import { byId, element, fill } from "./dom.js";
import { language, t, wholePercent } from "./language.js";

function describe({ kind, count, documents, expected, language: other }) {
  const values = { share: wholePercent(count / documents), expected: wholePercent(expected) };
  const sentences = {
    missing_text: t("{share} have no blurb or a very short one, where {expected} is usual.", values),
    other_language: t("{share} seem to be in another language, where {expected} is usual.", values),
    unknown_vocabulary: t("{share} use words that the model hardly knows, where {expected} is usual.", values),
    few_sure: t("The model is sure of only {share}, where {expected} is usual.", values),
  };
  const name = other && new Intl.DisplayNames(language, { type: "language" }).of(other);
  return name ? `${sentences[kind]} ${t("It is probably {name}.", { name })}` : sentences[kind];
}

export function showDrift({ alarm, findings }) {
  Object.assign(byId("drift"), { hidden: alarm === false, className: alarm ? "alarm" : "hint" });
  if (!alarm) return fill(byId("drift"), t("This model is too old to notice unusual lists. It can once it is trained again."));
  fill(
    byId("drift"),
    element("b", {}, t("These titles are unlike those that the model has learned from.")),
    element("ul", {}, findings.map((finding) => element("li", {}, describe(finding)))),
    t("Its labels may be wrong more often than promised. See whether the file was read correctly, and audit any accepted titles."),
  );
}
