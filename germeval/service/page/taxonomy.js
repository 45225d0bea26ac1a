// A model's labels: their hierarchy, and the search through them.

import { fold } from "./spelling.js";

export class Taxonomy {
  #entries;

  constructor(labels) {
    this.labels = new Map(labels.map((label) => [label.id, label]));
  }

  get(id) {
    return this.labels.get(id) ?? this.addNew(id);
  }

  /** A label that the model lacks goes by its path, as in "Krimi > Cosy Crime". */
  addNew(id) {
    if (!this.labels.has(id)) {
      const steps = id.split(" > ");
      const above = steps.slice(0, -1).join(" > ");
      const parents = above ? [[above, steps.at(-2)].find((known) => this.labels.has(known)) ?? above] : [];
      this.labels.set(id, { id, name: steps.at(-1), parents, notation: "", aliases: [], synonyms: [], isNew: true });
      this.#entries = null;
    }
    return this.labels.get(id);
  }

  /** The id of the label with this name, which is added if there is none. */
  addBelow(parent, name) {
    const steps = parent ? this.path(parent).map(({ id }) => id.split(" > ").at(-1)) : [];
    return this.named(name) ?? this.addNew([...steps, name].join(" > ")).id;
  }

  /** The id of a label with this name or code, if there is one. */
  named(name) {
    const plain = (text) => text.toLowerCase().replace(/[\s-]+/g, " ");
    const wanted = plain(name);
    return [...this.labels.values()].find((label) => [label.name, label.id].some((own) => plain(own) === wanted))?.id;
  }

  /** With each new label replaced by the nearest one above it that the model has. */
  known(ids) {
    return [...new Set(ids.flatMap((id) => (this.get(id).isNew ? this.known(this.parents(id)) : id)))];
  }

  /** The nearest labels above this one that are not excluded. */
  parents(id) {
    return this.get(id).parents.flatMap((parent) => (this.get(parent).excluded ? this.parents(parent) : parent));
  }

  /** The labels from the top level down to this one, by first parents. */
  path(id) {
    const label = this.get(id);
    return label.parents.length ? [...this.path(label.parents[0]), label] : [label];
  }

  /** The names above a label, as one line. */
  trail(id) {
    return this.path(id).slice(0, -1).filter((label) => !label.excluded).map((label) => label.name).join(" › ");
  }

  /** A class number or a short code, where the name is not already that. */
  code(id) {
    const { notation, name } = this.get(id);
    return notation || (id !== name && /^\S{1,12}$/.test(id) ? id : "");
  }

  /** The labels with all their ancestors. */
  close(ids) {
    const closed = new Set(ids);
    for (const id of closed) for (const parent of this.parents(id)) closed.add(parent);
    return closed;
  }

  /** Whether the label is one of `ids`, or below one. */
  isWithin(id, ids) {
    const closed = this.close([id]);
    return ids.some((other) => closed.has(other));
  }

  mostSpecific(ids) {
    const closed = [...this.close(ids)];
    const implied = new Set(closed.flatMap((id) => this.parents(id)));
    return closed.filter((id) => !implied.has(id));
  }

  /** Tick a label, or untick it with all below it. */
  toggle(ids, id) {
    const closed = this.close(ids);
    if (!closed.has(id)) return this.mostSpecific([...ids, id]);
    return this.mostSpecific([...closed].filter((other) => !this.close([other]).has(id)));
  }

  /** The ids of the labels whose name, code, synonyms or path holds every word of the query, best first. Any `candidates` lead. */
  search(query, limit, candidates = []) {
    this.#entries ??= [...this.labels.values()].filter((label) => !label.excluded).map(({ id, name, aliases, synonyms }) => {
      const own = [name, this.code(id), ...aliases].filter(Boolean).map(fold);
      const other = synonyms.map(fold);
      return { id, own, other, all: [...own, ...other, fold(this.trail(id))].join("\n") };
    });
    const phrase = fold(query).trim();
    const words = phrase.split(/[\s>›-]+/);
    const tests = [
      (text) => text === phrase,
      (text) => text.startsWith(phrase),
      (text) => text.includes(` ${phrase}`),
      (text) => text.includes(phrase),
      (text) => text.includes(words.at(-1)),
    ];
    const ranks = Array.from({ length: 2 * tests.length + 1 }, () => []);
    for (const { id, own, other, all } of phrase ? this.#entries : []) {
      if (!words.every((word) => all.includes(word))) continue;
      // Where they match equally well, a name comes before a synonym.
      ranks.at(tests.flatMap((test) => [own.some(test), other.some(test)]).indexOf(true)).push(id);
    }
    const leading = candidates.length ? ranks.flat().filter((id) => this.isWithin(id, candidates)) : [];
    return [...new Set([...leading, ...ranks.flat()])].slice(0, limit);
  }
}
