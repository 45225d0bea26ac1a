// An editor's work on one file: which titles are to be checked, in which order, and what was decided.

import { codesOf } from "./api.js";
import { showProblem } from "./dom.js";
import { saveCorrection } from "./storage.js";

const otherTabs = new BroadcastChannel("corrections");

let hasUnsaved = false;
addEventListener("beforeunload", (event) => hasUnsaved && event.preventDefault());

export function warnOfUnsaved() {
  hasUnsaved = true;
  showProblem("This browser's storage is full or turned off, so your work is not saved. Download it before you leave.");
}

/** Documents go by their position in the file, since ids may repeat. */
export class Work {
  #history = [];

  constructor(project, file, documents, corrections) {
    Object.assign(this, { project, file, documents, corrections, onChangeElsewhere() {} });
    const positions = [...documents.keys()];
    const priority = (position) => documents[position].priority ?? 0;
    this.accepted = positions.filter((position) => this.isAccepted(position));
    this.queue = positions.filter((position) => !this.isAccepted(position)).sort((a, b) => priority(b) - priority(a));
    otherTabs.onmessage = ({ data: [key, position, labels] }) => {
      if (key !== file.key) return;
      this.#remember(position, labels);
      this.onChangeElsewhere();
    };
  }

  /** Whether the file has labels of its own for the document, and the model would give others. */
  isDisputed(position) {
    const { labels, own_labels } = this.documents[position];
    const own = this.project.taxonomy.close(own_labels);
    return own.size > 0 && !(own.size === labels.length && labels.every((id) => own.has(id)));
  }

  isAccepted(position) {
    return this.documents[position].status === "accepted" && !this.isDisputed(position);
  }

  isChecked(position) {
    return this.corrections.has(position);
  }

  /** The most specific labels: the editor's, else the file's own, else the model's. */
  labels(position) {
    const { labels, own_labels } = this.documents[position];
    return this.corrections.get(position) ?? this.project.taxonomy.mostSpecific(own_labels.length ? own_labels : labels);
  }

  /** The codes and the breach of each title. Those of the model's own labels came with the file. */
  async coded(positions) {
    const chosen = positions.filter((position) => this.isChecked(position) || this.isDisputed(position));
    const answers = await codesOf(this.project, chosen.map((position) => this.#mainFirst(position)));
    const fresh = new Map(chosen.map((position, i) => [position, answers[i]]));
    return positions.map((position) => fresh.get(position) ?? this.documents[position]);
  }

  #mainFirst(position) {
    const { main } = this.documents[position];
    return [...this.labels(position)].sort((a, b) => (b === main) - (a === main));
  }

  listOf(position) {
    return this.isAccepted(position) ? this.accepted : this.queue;
  }

  /** The next unchecked title in the same list, starting again from the top at its end. */
  nextUnchecked(position) {
    const list = this.listOf(position);
    const place = list.indexOf(position);
    return [...list.slice(place + 1), ...list.slice(0, place)].find((other) => !this.isChecked(other));
  }

  correct(position, labels) {
    this.#history.push([position, this.corrections.get(position)]);
    this.#save(position, labels);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** Take back the last change, and give the position of its document. */
  undo() {
    const [position, labels] = this.#history.pop();
    this.#save(position, labels);
    return position;
  }

  #remember(position, labels) {
    if (labels) this.corrections.set(position, labels);
    else this.corrections.delete(position);
  }

  #save(position, labels) {
    this.#remember(position, labels);
    saveCorrection(this.file.key, position, labels).catch(warnOfUnsaved);
    otherTabs.postMessage([this.file.key, position, labels]);
  }
}
