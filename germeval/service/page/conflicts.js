// Verdicts that wait for a decision, because they disagree with the one that stands or were refused.

import { byId, element, fill } from "./dom.js";
import { moment, t } from "./language.js";

const MOST_SHOWN = 3;

const bySource = { held: [], list: [] };
let drawn, openTitle;

/** The labels of a verdict as one line. Without a taxonomy they go by their ids. */
export function describeLabels({ labels, main }, taxonomy) {
  if (!labels) return t("not checked");
  const name = (id) => taxonomy?.get(id).name ?? id;
  return labels.map((id) => (id === main && labels.length > 1 ? `★ ${name(id)}` : name(id))).join(", ") || t("No label");
}

/** Sentences on what the verdicts in a file did to those in the workspace. */
export function describeIntake({ replaced, conflicts }) {
  return [
    replaced > 0 && t("The file updated the verdicts on {n|title|titles}.", { n: replaced }),
    conflicts > 0 && t("The file disagrees with the workspace on {n|title|titles}. The list shows both verdicts.", { n: conflicts }),
  ].filter(Boolean);
}

/** Its text, and the captions of the buttons that reject and that take the new verdict. */
function wording(conflict) {
  const { standing, incoming, refusal, caption, taxonomy } = conflict;
  const other = describeLabels(incoming ?? conflict, taxonomy);
  if (refusal) return [`${t("“{caption}” was not saved with your labels: {other}.", { caption, other })} ${refusal}`, t("Discard"), t("Try again")];
  const values = { caption, other, who: standing.editor || t("Another editor"), theirs: describeLabels(standing, taxonomy) };
  if (!incoming) return [t("{who} decided on “{caption}” before you: {theirs}. Yours: {other}.", values), t("Keep theirs"), t("Use mine")];
  const when = moment(standing.time);
  const text = t("“{caption}” has two verdicts. {who}, {when}: {theirs}. From {source}: {other}.", { ...values, when, source: incoming.editor || t("a file") });
  return [text, t("Keep the first"), t("Use the second")];
}

function item(conflict) {
  const [text, ...captions] = wording(conflict);
  const buttons = captions.map((caption, place) => element("button", { onclick: () => conflict.onDecide(place === 1), "data-key": `${conflict.key} ${place}` }, caption));
  return element("li", {}, element("span", {}, text), buttons);
}

/** A conflict about this title is drawn first from now on. */
export const putFirst = (title) => (openTitle = title);

/**
 * `source` is "held" for this browser's changes, or "list" for those that came in a file. A conflict has a `key`,
 * a `caption`, a `taxonomy`, and `onDecide`, which is told whether the new verdict is to be used.
 */
export function drawConflicts(source, conflicts) {
  bySource[source] = conflicts;
  const all = Object.values(bySource).flat().sort((a, b) => (b.title === openTitle) - (a.title === openTitle));
  const state = JSON.stringify(all.map(({ key, standing }) => [key, standing?.id]));
  if (state === drawn) return;
  drawn = state;
  const n = all.length - MOST_SHOWN;
  fill(byId("conflicts"), all.slice(0, MOST_SHOWN).map(item), n > 0 && element("li", {}, t("{n|further title waits|further titles wait} for a decision.", { n })));
}
