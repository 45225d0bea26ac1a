// A list's audit: a random sample of its accepted titles, and what the checked ones say about all of them.

import { byId, element, fill } from "./dom.js";
import { t, wholePercent } from "./language.js";

const SAMPLE = 50;

function judgement({ verdict, promised, more_needed }) {
  const values = { promised: wholePercent(promised), n: more_needed };
  if (verdict === "holds") return t("The promise of {promised} holds.", values);
  if (verdict === "falls short") return t("The promise of {promised} is not kept. Choose a higher precision, or check the accepted titles too.", values);
  return t("It is too early to tell whether the promise of {promised} holds. Check about {n|more title|more titles}.", values);
}

function describe(result) {
  if (!result) return [t("Check a random sample to find out how often the accepted titles are right. They are still delivered, with your corrections.")];
  if (!result.documents) return [t("Check the titles under “Audit” from the top. Confirm those that are right, as an untouched title does not count.")];
  const { right, labels, documents, precision, low, high, by_batch: [{ accepted }] } = result;
  const found = t("In {documents|checked title|checked titles}, {right} of the model's {labels} labels were right ({share}).", { documents, right, labels, share: wholePercent(precision) });
  if (documents === accepted) return [found, t("Those are all the accepted titles.")];
  const interval = t("For all {accepted} accepted titles, the share is between {low} and {high}, with 95% confidence.", { accepted, low: wholePercent(low), high: wholePercent(high) });
  return [`${found} ${interval}`, judgement(result)];
}

/** A larger sample begins with the smaller one. */
export const nextSampleSize = ({ keys, is_outdated }) => (is_outdated ? 0 : keys.length) + SAMPLE;

export function showAudit({ audit: { keys, result, is_outdated }, parts }) {
  byId("audit").hidden = !result && !parts.accepted.length;
  byId("audit-summary").textContent = result ? t("{done} of {all} checked", { done: result.documents, all: keys.length }) : "";
  const lines = [...describe(result), is_outdated && t("This sample was drawn with a different model or different settings, so the result applies to those.")];
  fill(byId("audit-result"), lines.filter(Boolean).map((line) => element("p", {}, line)));
  const isWhole = !is_outdated && keys.length === result?.by_batch[0].accepted;
  const button = byId("draw-audit");
  button.hidden = isWhole || !parts.accepted.length;
  button.textContent = is_outdated ? t("Draw a new sample") : result ? t("Draw up to {n} more", { n: SAMPLE }) : t("Draw a sample");
}
