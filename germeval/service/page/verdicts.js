// The verdicts on the titles of a list, as this tab knows them, and the changes that its editor can undo.

const contentOf = ({ labels = null, main = null } = {}) => ({ labels, main });
const isSame = (a, b) => JSON.stringify(contentOf(a)) === JSON.stringify(contentOf(b));

export class Verdicts {
  #outbox;
  #recorded = new Map();
  #history = [];

  /** The id of the last verdict that the service has reported for the whole list. */
  since = 0;

  constructor(outbox) {
    this.#outbox = outbox;
  }

  /** Takes in the service's news, and gives the verdicts that were new. */
  takeNews(verdicts) {
    this.since = Math.max(this.since, verdicts.at(-1)?.id ?? 0);
    return verdicts.filter((recorded) => this.take(recorded));
  }

  /** Says whether it was new. Answers may arrive out of order. */
  take(recorded) {
    if (recorded.id <= (this.#recorded.get(recorded.title)?.id ?? 0)) return false;
    this.#recorded.set(recorded.title, recorded);
    return true;
  }

  /** The editor's own change counts from the moment that she makes it. Undefined for an unchecked title. */
  of(title) {
    const verdict = this.#outbox.latestFor(title) ?? this.#recorded.get(title);
    return verdict?.labels ? verdict : undefined;
  }

  /** `change` has the `title`, its `labels` and `main`, and whatever else the outbox is to keep. */
  change(change) {
    const before = contentOf(this.of(change.title));
    if (isSame(change, before)) return; // Confirming what she has just changed is no further step to undo.
    this.#history.push({ change, before, key: this.#submit(change) });
  }

  /** A change that another editor has since replaced is not hers to take back. */
  get canUndo() {
    const isReplaced = ({ change }) => !isSame(change, this.of(change.title));
    while (this.#history.length && isReplaced(this.#history.at(-1))) this.#history.pop();
    return this.#history.length > 0;
  }

  /** Takes back her last change, and gives its title. The service decides what stands then. */
  undo() {
    const { change, before, key } = this.#history.pop();
    this.#submit({ ...change, ...before, undoes: key });
    return change.title;
  }

  /** While a change of hers is on screen, a later verdict is not, so she has not seen that one. */
  #submit(change) {
    const earlier = this.#outbox.latestFor(change.title);
    const seen = earlier?.seen ?? this.#recorded.get(change.title)?.id ?? 0;
    return this.#outbox.add({ ...change, seen, after: earlier?.key });
  }
}
