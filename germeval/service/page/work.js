// The work on one list: which titles are to be checked, in which order, and what the editors decided.

import { codesOf, drawAudit, fetchAudit, fetchNews, settleConflict } from "./api.js";
import { editorName } from "./editor.js";
import { titleOf } from "./queue.js";
import { flush, outbox } from "./saving.js";
import { visitor } from "./storage.js";
import { Verdicts } from "./verdicts.js";

/** So many of the picked titles make one round. The others lead the queue. */
const ROUND = 50;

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
  /** The positions, as each key press counts those of a whole list. */
  #checked = new Set();
  #busy = new Set();
  #onChange = () => {};
  #latestAudit;

  /** A list that is fetched again, under another model or level, keeps its `verdicts` and what can be undone. */
  constructor(project, list, verdicts = new Verdicts(outbox)) {
    const { documents, keys, conflicts } = list;
    Object.assign(this, { project, list, documents, keys, verdicts, conflicts });
    const positions = [...documents.keys()];
    this.byKey = groupBy(positions, (position) => keys[position]);
    this.byIsbn = groupBy(positions, (position) => documents[position].fields.isbn);
    const priority = (position) => documents[position].priority ?? 0;
    const picked = this.#positionsOf(list.picks);
    const byDoubt = new Set([...picked, ...positions.toSorted((a, b) => priority(b) - priority(a))]);
    /** The positions under each tab. A picked or audited title is also in the queue or among the accepted. */
    this.parts = {
      picks: picked.slice(0, ROUND),
      queue: [...byDoubt].filter((position) => !this.isAccepted(position)),
      accepted: positions.filter((position) => this.isAccepted(position)),
    };
    this.#takeAudit(list.audit);
  }

  #positionsOf(titles) {
    return titles.flatMap((title) => this.byKey.get(title)?.[0] ?? []);
  }

  #takeAudit(audit) {
    if (JSON.stringify(audit) === JSON.stringify(this.audit)) return;
    [this.audit, this.parts.audit] = [audit, this.#positionsOf(audit.keys)];
    this.#onChange();
  }

  /** With a `size`, a sample is drawn first. */
  async updateAudit(size) {
    const asked = (this.#latestAudit = size ? drawAudit(this.project, this.list.id, size) : fetchAudit(this.project, this.list.id));
    const audit = await asked;
    if (size || asked === this.#latestAudit) this.#takeAudit(audit);
  }

  /** From now on, this is the list on screen. */
  start(onChange) {
    this.verdicts.takeNews(this.list.verdicts);
    for (const title of this.byKey.keys()) this.#recount(title);
    this.#onChange = onChange;
    outbox.onChange = (title, standing) => {
      if (!this.byKey.has(title)) return;
      if (standing) this.verdicts.take(standing);
      this.#recount(title);
      this.#onChange();
    };
  }

  stop() {
    this.#onChange = () => {};
  }

  /** Tell the service which title is open, and hear what the other editors did. */
  sync(position) {
    return outbox.catchUp(async () => {
      const news = await fetchNews(this.project, this.list.id, { ...visitor, since: this.verdicts.since, title: this.keys[position] });
      const state = () => JSON.stringify([this.isBusy(position), this.conflicts, this.isRemoved]);
      const before = state();
      this.#busy = new Set(news.busy);
      Object.assign(this, { conflicts: news.conflicts, isRemoved: news.is_removed, settings: news.settings });
      const fresh = this.verdicts.takeNews(news.verdicts);
      for (const { title } of fresh) this.#recount(title);
      if (fresh.length || state() !== before) this.#onChange();
    });
  }

  /** Whether someone has chosen another level, sheet or column since the list was fetched. */
  get isOutdated() {
    return Boolean(this.settings) && JSON.stringify(this.settings) !== JSON.stringify(this.list.settings);
  }

  #recount(title) {
    const verdict = this.verdicts.of(title);
    for (const id of verdict?.labels ?? []) this.project.taxonomy.addNew(id);
    for (const position of this.byKey.get(title) ?? []) {
      if (verdict) this.#checked.add(position);
      else this.#checked.delete(position);
    }
  }

  verdict(position) {
    return this.verdicts.of(this.keys[position]);
  }

  /** The most specific labels that the file gives the title, in any of its rows. */
  ownLabels(position) {
    return this.project.taxonomy.mostSpecific(this.byKey.get(this.keys[position]).flatMap((row) => this.documents[row].own_labels));
  }

  /** Whether the file has labels of its own for the title, and the model would give others. */
  differsFromFile(position) {
    const { labels } = this.documents[position];
    const own = this.project.taxonomy.close(this.ownLabels(position));
    return own.size > 0 && !(own.size === labels.length && labels.every((id) => own.has(id)));
  }

  isAccepted(position) {
    return this.documents[position].status === "accepted";
  }

  /** The outbox reports several changed titles one by one, so the set may briefly be behind. */
  isChecked(position) {
    return this.#checked.has(position) && Boolean(this.verdict(position));
  }

  /** Whether a change of hers to this title has met a colleague's verdict, and she has not chosen yet. */
  hasConflict(position) {
    return outbox.held.some(({ title, standing }) => standing && title === this.keys[position]);
  }

  isBusy(position) {
    return this.#busy.has(this.keys[position]);
  }

  countLeft(positions) {
    return positions.length - this.countChecked(positions);
  }

  countChecked(positions) {
    return positions.filter((position) => this.isChecked(position)).length;
  }

  /** The most specific labels: the editor's, or else those that the service starts the title with. */
  labels(position) {
    return this.verdict(position)?.labels ?? this.project.taxonomy.mostSpecific(this.documents[position].start_labels);
  }

  /** The main subject among `labels`. As in a review, one with a narrower label beside it passes to that. */
  main(position, labels = this.labels(position)) {
    const { start_main, main } = this.documents[position];
    const heir = (wanted) => labels.find((id) => this.project.taxonomy.close([id]).has(wanted));
    return [this.verdict(position)?.main, start_main, main].map(heir).find(Boolean) ?? labels[0] ?? null;
  }

  #mainFirst(position) {
    return [...new Set([this.main(position), ...this.labels(position)])].filter(Boolean);
  }

  /** The codes and the breach of each title. Those of the model's own labels came with the list. */
  async coded(positions) {
    const chosen = positions.filter((position) => this.isChecked(position) || (!this.isAccepted(position) && this.differsFromFile(position)));
    const answers = await codesOf(this.project, chosen.map((position) => this.project.taxonomy.known(this.#mainFirst(position))));
    const fresh = new Map(chosen.map((position, i) => [position, answers[i]]));
    return positions.map((position) => {
      const { codes, breach } = fresh.get(position) ?? this.documents[position];
      const typed = this.verdict(position)?.codes ?? {};
      return Object.keys(typed).length ? { codes: { ...codes, ...typed }, typed: Object.keys(typed) } : { codes, breach };
    });
  }

  /** The tab to show a title under: the `present` one if that has it. */
  tabOf(position, present) {
    return [present, "picks", "audit", "accepted", "queue"].find((tab) => this.parts[tab]?.includes(position));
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
    const about = { project: this.project.id, title: this.keys[position], caption: titleOf(this.documents[position]) };
    this.verdicts.change({ ...about, labels, main, shown: this.#mainFirst(position), editor: editorName() });
    flush();
  }

  /** Take back the last change, and give the position of its title. */
  undo() {
    const title = this.verdicts.undo();
    flush();
    return this.byKey.get(title)?.[0];
  }

  /** Decide a conflict that came with a file. If the title has moved on meanwhile, the next news shows how. */
  async settle({ id, title, standing }, takesIncoming) {
    const decision = { takes_incoming: takesIncoming, seen: standing.id, editor: editorName() };
    await settleConflict(this.project, title, id, decision).catch((error) => {
      if (!error.standing && error.status !== 404) throw error;
    });
  }
}
