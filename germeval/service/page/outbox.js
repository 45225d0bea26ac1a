// An editor's changes on their way to the service. Each stays in the browser until the service has it.
//
// All tabs of a browser share one outbox, and any of them may send a change. The service knows a change by
// its `key`, and records it once. A change that it does not take is held until the editor decides: it then
// has the colleague's verdict as `standing`, or the reason as `refusal`.

import { randomId } from "./storage.js";

const isHeld = (change) => Boolean(change.standing || change.refusal);
const timeOf = (change) => Number(change.key.split(" ")[1]);

export class Outbox {
  #storage;
  #send;
  /** In order, as they were last read from the storage. */
  #changes = [];
  /** Those that another tab has sent. This tab shows them until it has the service's news. */
  #sentElsewhere = [];

  /** Is given a title whose changes have moved on, and the verdict that stands if the service named it. */
  onChange = () => {};

  /** `send(change)` gives the verdict that stands, or fails as the functions of api.js do. */
  constructor(storage, send) {
    [this.#storage, this.#send] = [storage, send];
    this.#upgrade();
    this.read();
  }

  get waiting() {
    return this.#changes.filter((change) => !isHeld(change));
  }

  get held() {
    return this.#changes.filter(isHeld);
  }

  /** Her last change to a title, if this tab has not seen the service's answer to it. */
  latestFor(title) {
    const isLatest = (change) => change.title === title && !isHeld(change);
    return this.#changes.findLast(isLatest) ?? this.#sentElsewhere.findLast(isLatest);
  }

  /** Gives the change's key. A new verdict on a title settles what was held for it. */
  add(change) {
    this.read();
    const time = Math.max(Date.now(), ...this.#changes.slice(-1).map((last) => timeOf(last) + 1));
    const key = `change ${time} ${randomId()}`;
    this.#storage.set(key, { ...change, key });
    this.#remove(change.undoes ? [] : this.held.filter(({ title }) => title === change.title));
    return key;
  }

  /** Give up a change that was held. */
  discard(change) {
    this.#remove([change]);
  }

  /** Send a change that was held again, now knowing of the verdict that stood against it. */
  insist({ key, standing, refusal, ...change }) {
    if (this.#storage.get(key)) this.add(standing ? { ...change, seen: standing.id, after: undefined } : change);
  }

  /** Send the waiting changes that `canSend`, in order. Fails, and keeps the rest, if the service is away. */
  async flush(canSend = () => true) {
    this.read();
    for (let next; (next = this.waiting.find(canSend)); ) await this.#sendOne(next);
  }

  /** `fetchNews` must take in the verdicts that stand. They include what other tabs have sent until now. */
  async catchUp(fetchNews) {
    this.read();
    const covered = this.#sentElsewhere;
    await fetchNews();
    this.#sentElsewhere = this.#sentElsewhere.filter((change) => !covered.includes(change));
    for (const { title } of covered) this.onChange(title);
  }

  async #sendOne(change) {
    try {
      const standing = await this.#send(change);
      this.#sentElsewhere = this.#sentElsewhere.filter(({ title, key }) => title !== change.title || key > change.key);
      this.#remove([change], standing);
    } catch (error) {
      if (!error.standing && error.status !== 400 && error.status !== 404) throw error;
      this.read();
      if (!this.waiting.some(({ key }) => key === change.key)) return; // Another tab got this answer first.
      if (error.standing) return this.#holdConflict(change.title, error.standing);
      this.#storage.set(change.key, { ...change, refusal: error.message });
      this.read();
    }
  }

  /** Her later changes build on the one that met a conflict. Only the last that she did not undo is held. */
  #holdConflict(title, standing) {
    const ofTitle = this.waiting.filter((change) => change.title === title);
    const made = ofTitle.filter(({ undoes }) => !undoes);
    const undoing = ofTitle.filter(({ undoes }) => made.some(({ key }) => key === undoes));
    const meant = made.filter(({ key }) => !undoing.some(({ undoes }) => undoes === key));
    const last = meant.at(-1);
    if (last) this.#storage.set(last.key, { ...last, standing, shown: [...new Set(meant.flatMap(({ shown }) => shown))] });
    this.#sentElsewhere = this.#sentElsewhere.filter((change) => change.title !== title);
    this.#remove([...made, ...undoing].filter((change) => change !== last), standing);
  }

  #remove(changes, standing) {
    const keys = changes.map(({ key }) => key);
    for (const key of keys) this.#storage.remove(key);
    this.#changes = this.#changes.filter(({ key }) => !keys.includes(key));
    if (standing) this.onChange(standing.title, standing);
    this.read();
  }

  /** Take in what other tabs have done. */
  read() {
    const before = new Map(this.waiting.map((change) => [change.key, change]));
    this.#changes = this.#storage.all("change ");
    const stored = new Set(this.#changes.map(({ key }) => key));
    this.#sentElsewhere = [...this.#sentElsewhere, ...[...before.values()].filter(({ key }) => !stored.has(key))];
    const moved = this.#changes.filter((change) => before.has(change.key) === isHeld(change));
    for (const { title, standing } of moved) this.onChange(title, standing);
  }

  /** An earlier release did not store what was shown, nor which change came before. */
  #upgrade() {
    const previous = new Map();
    for (const change of this.#storage.all("change ")) {
      if (!change.shown) this.#storage.set(change.key, { ...change, shown: [], after: previous.get(change.title) });
      if (!isHeld(change)) previous.set(change.title, change.key);
    }
  }
}
