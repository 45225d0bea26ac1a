// The part of the taxonomy that a document may belong to, with a bar for each score.

import { element } from "./dom.js";
import { t } from "./language.js";

const N_KEYS = 9;
/** Of more candidates, only the likely ones are shown. */
const MOST_OFFERED = 25;

export function formatScore(score, calibrated) {
  if (!calibrated) return score.toFixed(2);
  return score > 0.995 ? ">99%" : score < 0.005 ? "<1%" : `${Math.round(score * 100)}%`;
}

/** Each shown label under its best parent, and the top level under null. Best first. */
function arrange(taxonomy, scores, chosen) {
  const byScore = (a, b) => (scores.get(b) ?? -1e9) - (scores.get(a) ?? -1e9);
  const children = new Map();
  for (const id of [...taxonomy.close([...scores.keys(), ...chosen])].sort(byScore)) {
    const parent = taxonomy.parents(id).sort(byScore)[0] ?? null;
    if (!children.has(parent)) children.set(parent, []);
    children.get(parent).push(id);
  }
  return children;
}

/**
 * `chosen` is closed under ancestors. With `onToggle` the labels can be ticked, and `numbered` holds those
 * that the keys 1 to 9 stand for. Those are the model's nine best, so ticking never renumbers them.
 * Where the file's labels stand, the keys go to the `candidates` and the labels below them.
 */
export function buildTree({ project, scores, candidates = [], chosen, selected, onSelect, onToggle }) {
  const { taxonomy, calibrated } = project;
  const offered = candidates.length <= MOST_OFFERED ? candidates : [];
  const children = arrange(taxonomy, scores, [...chosen, ...offered]);
  const likeliest = [...scores].sort((a, b) => b[1] - a[1]).map(([id]) => id);
  const open = likeliest.filter((id) => !candidates.length || taxonomy.isWithin(id, candidates));
  const best = new Set([...new Set([...open, ...offered])].slice(0, N_KEYS));
  const numbered = [];

  function row(id) {
    const { name } = taxonomy.get(id);
    const score = scores.get(id);
    const bar = element("span");
    bar.style.width = `${100 * (calibrated ? score : 1 / (1 + Math.exp(-score)))}%`;
    const tick = { type: "checkbox", checked: chosen.has(id), onchange: () => onToggle(id) };
    return element(
      "div",
      { className: `row${chosen.has(id) ? " chosen" : ""}${id === selected ? " selected" : ""}` },
      onToggle && element("input", { ...tick, "aria-label": name, "data-key": `tick ${id}` }),
      element(
        "button",
        { type: "button", onclick: () => onSelect(id), "aria-pressed": id === selected, "data-key": `why ${id}` },
        element("span", { className: "name" }, name, " ", element("small", {}, taxonomy.code(id))),
        !onToggle && chosen.has(id) && element("span", { className: "visually-hidden" }, t("suggested")),
        score !== undefined && element("span", { className: "bar" }, bar),
        score !== undefined && element("span", { className: "score" }, formatScore(score, calibrated)),
      ),
      onToggle && element("kbd", {}, best.has(id) && numbered.push(id)),
    );
  }

  function branch(parent) {
    const items = children.get(parent)?.map((id) => element("li", {}, row(id), branch(id)));
    return items && element("ul", { className: parent === null ? "tree" : "" }, items);
  }

  return { tree: branch(null), numbered };
}
