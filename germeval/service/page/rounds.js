// How the model's estimated score has grown from one round of learning to the next.

import { element } from "./dom.js";
import { count, t, wholePercent } from "./language.js";

const MOST_SHOWN = 8;
/** One round changes the estimate by less than its error, so growth is judged over a longer stretch. */
const [LEAST_TITLES, LEAST_FACTOR] = [200, 2];

/** The estimates of the model in use and of those that it descends from, the oldest first. */
function roundsOf(models, model) {
  if (!model?.result.expected) return [];
  const earlier = roundsOf(models, models.find(({ id }) => id === model.parent));
  const [before, after] = model.result.expected;
  return [...(earlier.length ? earlier : [before]).filter(({ titles }) => titles !== after.titles), after];
}

function advice(rounds) {
  const last = rounds.at(-1);
  const start = rounds.findLast(({ titles }) => titles + LEAST_TITLES <= last.titles && titles * LEAST_FACTOR <= last.titles);
  if (!start) return t("After more rounds, you will see here whether further ones are worth it.");
  const values = { n: last.titles - start.titles, points: Math.round(100 * last.f1) - Math.round(100 * start.f1) };
  if (values.points > 1) return t("The last {n} titles raised the score by {points} points, so another round is worth it.", values);
  return t("The last {n} titles have hardly raised the score, so further rounds will probably bring little.", values);
}

function row({ titles, f1 }) {
  const bar = element("progress", { value: f1, "aria-hidden": true });
  return element("tr", {}, element("td", {}, count(titles)), element("td", {}, bar, wholePercent(f1)));
}

export function describeRounds(models) {
  const rounds = roundsOf(models, models.find((model) => model.in_use)).filter(({ f1 }) => f1 !== null);
  if (!rounds.length) return [element("p", { className: "hint" }, t("A score appears here once the model has learned from 100 titles, if at least 50 others are unchecked."))];
  const headings = [t("Titles learned"), t("Estimated score")].map((text) => element("th", {}, text));
  return [
    element("table", { id: "rounds" }, element("tr", {}, headings), rounds.slice(-MOST_SHOWN).map(row)),
    element("p", {}, advice(rounds)),
    element("p", { className: "hint" }, t("The score (F1) estimates how well the suggestions for your unchecked titles would agree with your labels. It may be off by a few points.")),
  ];
}
