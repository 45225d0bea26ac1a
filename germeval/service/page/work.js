// The work on one list: which titles are to be checked, in which order, and what the editors decided.

import { codesOf, fetchNews } from "./api.js";
import { listener, submit, waitingFor } from "./outbox.js";
import { titleOf } from "./queue.js";
import { session } from "./storage.js";

function groupBy(positions, keyOf) {
  const groups = new Map();
  for (const position of positions) {
    const key = keyOf(position);
    if (groups.has(key)) groups.get(key).push(position);
    else if (key) groups.set(key, [position]);
  }
  return groups;
}

/** Documents go by their position in the file. Rows that are one title share a key, and so a verdict. */
export class Work {
  #history = [];
  #recorded = new Map();
  /** The positions, as each key press counts those of a whole list. */
  #checked = new Set();
  #since = 0;
  #busy = new Set();

  constructor(project, list) {
    const { documents, keys } = list;
    Object.assign(this, { project, list, documents, keys, onChange() {} });
    const positions = [...documents.keys()];
    this.byKey = groupBy(positions, (position) => keys[position]);
    this.byIsbn = groupBy(positions, (position) => documents[position].fields.isbn);
    const priority = (position) => documents[position].priority ?? 0;
    this.accepted = positions.filter((position) => this.isAccepted(position));
    this.queue = positions.filter((position) => !this.isAccepted(position)).sort((a, b) => priority(b) - priority(a));
    this.#take(list.verdicts);
  }

  /** From now on, the outbox reports to this one. */
  start(onChange) {
    this.onChange = onChange;
    for (const title of this.byKey.keys()) this.#recount(title);
    listener.onChange = (title, recorded) => {
      if (recorded) this.#remember(recorded);
      this.#recount(title);
      this.onChange();
    };
  }

  /** Tell the service which title is open, and hear what the other editors did. */
  async sync(position) {
    const { verdicts, busy } = await fetchNews(this.project, this.list.id, { since: this.#since, session, title: this.keys[position] });
    const wasBusy = this.isBusy(position);
    this.#busy = new Set(busy);
    if (this.#take(verdicts) || wasBusy !== this.isBusy(position)) this.onChange();
  }

  #take(verdicts) {
    this.#since = Math.max(this.#since, verdicts.at(-1)?.id ?? 0);
    return verdicts.filter((recorded) => this.#remember(recorded)).length;
  }

  #remember(recorded) {
    if (recorded.id <= (this.#recorded.get(recorded.title)?.id ?? 0)) return false;
    this.#recorded.set(recorded.title, recorded);
    for (const id of recorded.labels ?? []) this.project.taxonomy.addNew(id);
    this.#recount(recorded.title);
    return true;
  }

  #recount(title) {
    for (const position of this.byKey.get(title) ?? []) {
      if (this.verdict(position)) this.#checked.add(position);
      else this.#checked.delete(position);
    }
  }

  /** The editor's own change counts from the moment that she makes it. */
  verdict(position) {
    const verdict = waitingFor(this.keys[position]) ?? this.#recorded.get(this.keys[position]);
    return verdict?.labels ? verdict : undefined;
  }

  /** The labels that the file gives the title, in any of its rows. */
  ownLabels(position) {
    return this.byKey.get(this.keys[position]).flatMap((row) => this.documents[row].own_labels);
  }

  /** Whether the file has labels of its own for the document, and the model would give others. */
  isDisputed(position) {
    const { labels } = this.documents[position];
    const own = this.project.taxonomy.close(this.ownLabels(position));
    return own.size > 0 && !(own.size === labels.length && labels.every((id) => own.has(id)));
  }

  isAccepted(position) {
    return this.documents[position].status === "accepted" && !this.isDisputed(position);
  }

  isChecked(position) {
    return this.#checked.has(position);
  }

  isBusy(position) {
    return this.#busy.has(this.keys[position]);
  }

  countLeft() {
    return this.queue.length - this.countChecked(this.queue);
  }

  countChecked(positions) {
    return positions.filter((position) => this.isChecked(position)).length;
  }

  /** The most specific labels: the editor's, else the file's own, else the model's. */
  labels(position) {
    const own = this.ownLabels(position);
    return this.verdict(position)?.labels ?? this.project.taxonomy.mostSpecific(own.length ? own : this.documents[position].labels);
  }

  /** The main subject among `labels`. As in a review, one with a narrower label beside it passes to that. */
  main(position, labels = this.labels(position)) {
    const { own_main, main } = this.documents[position];
    const heir = (wanted) => labels.find((id) => this.project.taxonomy.close([id]).has(wanted));
    return [this.verdict(position)?.main, own_main, main].map(heir).find(Boolean) ?? labels[0] ?? null;
  }

  /** The codes and the breach of each title. Those of the model's own labels came with the list. */
  async coded(positions) {
    const chosen = positions.filter((position) => this.isChecked(position) || this.isDisputed(position));
    const mainFirst = (position) => [this.main(position), ...this.labels(position)].filter(Boolean);
    const answers = await codesOf(this.project, chosen.map((position) => this.project.taxonomy.known(mainFirst(position))));
    const fresh = new Map(chosen.map((position, i) => [position, answers[i]]));
    return positions.map((position) => fresh.get(position) ?? this.documents[position]);
  }

  listOf(position) {
    return this.isAccepted(position) ? this.accepted : this.queue;
  }

  /** The first unchecked one of `positions`, if possible one that no other editor has open. */
  firstUnchecked(positions) {
    const isFree = (position) => !this.isChecked(position) && !this.isBusy(position);
    return positions.find(isFree) ?? positions.find((position) => !this.isChecked(position));
  }

  /** The search starts again from the top at the end of the list. */
  nextUnchecked(position, list) {
    const place = list.indexOf(position);
    return this.firstUnchecked([...list.slice(place + 1), ...list.slice(0, place)]);
  }

  /** With null for `labels`, the title is no longer checked. */
  correct(position, labels, main = labels && this.main(position, labels)) {
    const after = { labels, main };
    // Confirming what she has just changed is no further step to undo.
    if (JSON.stringify(after) === JSON.stringify(this.#content(position))) return;
    this.#history.push({ position, before: this.#content(position), after });
    this.#save(position, after);
  }

  /** For the same list under another model or level: what she can undo stays the same. */
  continueFrom(earlier) {
    this.#history = earlier.#history;
  }

  /** A change that another editor has since replaced is not this one's to take back. */
  get canUndo() {
    const isReplaced = ({ position, after }) => JSON.stringify(this.#content(position)) !== JSON.stringify(after);
    while (this.#history.length && isReplaced(this.#history.at(-1))) this.#history.pop();
    return this.#history.length > 0;
  }

  /** Take back the last change, and give the position of its document. */
  undo() {
    const { position, before } = this.#history.pop();
    this.#save(position, before);
    return position;
  }

  #content(position) {
    const { labels = null, main = null } = this.verdict(position) ?? {};
    return { labels, main };
  }

  #save(position, content) {
    const title = this.keys[position];
    const seen = this.#recorded.get(title)?.id ?? 0;
    submit({ ...content, project: this.project.id, title, seen, caption: titleOf(this.documents[position]) });
    this.#recount(title);
  }
}
