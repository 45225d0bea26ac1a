// The tree of one document, and beneath it the reasons for the label that is selected there.

import { explain } from "./api.js";
import { element, fill } from "./dom.js";
import { fieldName, t } from "./language.js";
import { buildTree } from "./tree.js";

const LEAST_SHARE = 0.15; // Of the strongest word's weight. Weaker words are noise to a reader.
const MOST_AGAINST = 4;
const MOST_SIMILAR = 4;
const RETRY_MS = 1500;
const SIMILAR_IN = { authors: t("same author"), title: t("similar title"), isbn: t("close ISBN") };

const caption = (...text) => element("h3", { className: "caption" }, ...text);
const hint = (text) => element("p", { className: "hint" }, text);

function wordList(heading, side, words) {
  const items = words.map(({ text, field, weight }) =>
    element("li", { className: side, title: `${fieldName(field)}: ${weight.toFixed(2)}` }, field === "isbn" ? t("the ISBN") : text),
  );
  return items.length > 0 && [element("dt", {}, heading), element("dd", {}, element("ul", {}, items))];
}

function similarList(taxonomy, similar) {
  const items = similar.slice(0, MOST_SIMILAR).map(({ id, title, view, labels }) => {
    const notes = [labels.map((label) => taxonomy.get(label).name).join(", "), SIMILAR_IN[view]];
    return element("li", {}, element("cite", {}, title || id), " ", element("small", {}, notes.filter(Boolean).join(" · ")));
  });
  return items.length > 0 && [caption(t("Similar titles in the catalogue")), element("ul", { className: "similar" }, items)];
}

export class Evidence {
  #tree = element("div");
  #reasons = element("div", { className: "reasons" });
  #similar = element("div", { className: "neighbours" });
  #latest;

  /** `onWords` is given the words to mark in the text. Without `onToggle`, labels cannot be ticked. */
  constructor(node, { onWords, onToggle }) {
    Object.assign(this, { node, onWords, onToggle, numbered: [] });
    node.append(this.#tree, this.#reasons, this.#similar);
  }

  /** What is shown is about to be replaced. */
  wait() {
    this.#latest = null;
    this.node.ariaBusy = this.node.inert = true;
  }

  clear(message) {
    this.#latest = null;
    this.node.ariaBusy = this.node.inert = false;
    this.#reasons.ariaBusy = false;
    this.numbered = [];
    fill(this.#tree, hint(message));
    fill(this.#reasons);
    fill(this.#similar);
  }

  /** Show a document, with the reasons for its main subject or else its best label. */
  show(project, fields, prediction, chosen) {
    this.node.ariaBusy = this.node.inert = false;
    const scores = new Map(Object.entries(prediction.scores ?? prediction.margins));
    Object.assign(this, { project, fields, scores, chosen, candidates: prediction.candidates });
    const best = prediction.main ?? [...scores].sort((a, b) => b[1] - a[1])[0]?.[0];
    this.#reasons.classList.remove("asked-for");
    if (best) this.#select(best);
    else this.clear(t("The model has no suggestion for this."));
  }

  showChosen(chosen) {
    this.chosen = chosen;
    if (this.scores.size) this.#drawTree();
  }

  #drawTree() {
    const { project, scores, candidates, selected, onToggle } = this;
    const chosen = project.taxonomy.close(this.chosen);
    const { tree, numbered } = buildTree({ project, scores, candidates, chosen, selected, onToggle, onSelect: (id) => this.#tap(id) });
    this.numbered = numbered;
    fill(this.#tree, caption(project.calibrated ? t("How likely each label is") : t("The margin of each label")), tree);
  }

  /** On a phone the words then stick to the bottom of the screen, and the label moves clear of them. */
  #tap(id) {
    this.#reasons.classList.add("asked-for");
    this.#select(id);
    this.#tree.querySelector(".selected").scrollIntoView({ block: "nearest" });
  }

  async #select(id) {
    this.selected = id;
    this.#drawTree();
    this.onWords([]);
    this.#reasons.ariaBusy = true;
    await this.#explain(id);
  }

  async #explain(id) {
    const unlearned = this.project.taxonomy.get(id).isNew && { message: t("The model has not learned this label yet.") };
    const asked = (this.#latest = unlearned || explain(this.project, this.fields, id).catch((error) => error));
    const answer = await asked;
    if (asked !== this.#latest) return;
    this.#reasons.ariaBusy = false;
    const path = answer.reasons?.[0]?.path;
    fill(this.#similar, similarList(this.project.taxonomy, answer.similar ?? []));
    if (path) return this.#drawReasons(path.at(-1), path.at(-2));
    const isAway = answer.status === 0;
    fill(this.#reasons, hint(isAway ? t("The words appear when the service answers again.") : (answer.message ?? "")));
    if (isAway) setTimeout(() => asked === this.#latest && this.#explain(id), RETRY_MS);
  }

  #whyNoWords(step) {
    if (step.examples !== 0) return t("No word speaks for or against it.");
    if (this.project.has_pool) return t("This label has no training examples. Its score comes from its name and from similar titles.");
    return t("This label has no training examples. Its score comes from its name.");
  }

  /** The words set a label apart from its siblings. What speaks for the whole family stands at the parent. */
  #drawReasons(step, parent) {
    const all = [...step.words_for, ...step.words_against.slice(0, MOST_AGAINST)];
    // An author or an ISBN may outweigh all the words, so each field has a scale of its own.
    const strongest = (field) => Math.max(...all.filter((w) => w.field === field).map((w) => Math.abs(w.weight)));
    const words = all.filter((word) => Math.abs(word.weight) >= LEAST_SHARE * strongest(word.field));
    const inFavour = wordList(t("For"), "for", words.filter((word) => word.weight > 0));
    const against = wordList(t("Against"), "against", words.filter((word) => word.weight < 0));
    fill(
      this.#reasons,
      caption(t("Why"), " ", element("strong", {}, step.name), parent ? t(", within {name}?", parent) : "?"),
      words.length ? element("dl", {}, inFavour, against) : hint(this.#whyNoWords(step)),
      hint(t("Select another label to see its words.")),
    );
    this.onWords(words);
  }
}
