"""All the measures of a set of predictions, gathered a batch at a time."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from germeval.matrices import LabelSets, Probabilities, keep_entries
from germeval.metrics.overlap import Overlap
from germeval.metrics.ranking import RANKS, at_ranks, keep_best, ndcg, suggestions
from germeval.metrics.reliability import Reliability
from germeval.taxonomy import Taxonomy

SUGGESTION_LIMIT = 10
"""The default `--limit` of `annif eval`."""


@dataclass(frozen=True)
class Labelling:
    """One side of a comparison. Each matrix is documents × all labels."""

    labels: LabelSets
    """Subtask B."""
    top: LabelSets
    """Subtask A."""
    catalogued: LabelSets
    """The labels without the ancestors that they imply."""
    probabilities: Probabilities | None = None
    main: LabelSets | None = None
    """The main subject of each document that has one. None if this side names none at all."""
    ranked: Probabilities | None = None
    """For the measures at a rank, if they are to see other scores than `probabilities`."""
    n_unknown: np.ndarray | int = 0
    """How many gold labels of each document the taxonomy lacks. A ranking has missed them."""

    @classmethod
    def from_catalogued(
        cls, catalogued: LabelSets, taxonomy: Taxonomy, main: LabelSets | None = None
    ) -> Self:
        labels = taxonomy.close(catalogued)
        return cls(labels, keep_entries(labels, labels.indices < taxonomy.n_top), catalogued, main=main)


class Evaluation:
    """Keeps sums only, so its memory does not grow with the documents.

    `unplaced` holds labels that stand at the top of `taxonomy` only because their parent is not known.
    """

    def __init__(self, taxonomy: Taxonomy, unplaced: Collection[int] = ()) -> None:
        self.taxonomy = taxonomy
        self.documents = 0
        self.reliability = Reliability()
        self._levels = taxonomy.depths + 1
        self._levels[list(unplaced)] = 0
        self._by_label: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((3, len(taxonomy)), np.int64))
        self._sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))

    def add(self, gold: Labelling, predicted: Labelling) -> Self:
        self.documents += gold.labels.shape[0]
        closed = self.taxonomy.close(gold.labels)
        self._add_subtask("subtask_a", gold.top, predicted.top)
        self._add_subtask("subtask_b", gold.labels, predicted.labels)
        self._by_label["hierarchical"] += Overlap.by_label(closed, self.taxonomy.close(predicted.labels))
        # A prediction's ancestors never count here, so neither do those that the gold spells out.
        specific = self.taxonomy.most_specific(gold.catalogued)
        self._add_sums("as_catalogued", Overlap.by_document(specific, predicted.catalogued).scores())
        if predicted.probabilities is not None:
            self.reliability.add(closed, predicted.probabilities)
            self._add_suggestions(gold.catalogued, predicted.probabilities)
            self._add_ranking(gold, predicted.probabilities if predicted.ranked is None else predicted.ranked)
        if gold.main is not None and predicted.main is not None:
            self._add_main(gold.main, predicted.main, closed)
        return self

    def merge(self, other: "Evaluation") -> None:
        """Take in the documents of another evaluation under the same taxonomy."""
        self.documents += other.documents
        self.reliability.merge(other.reliability)
        for name, counts in other._by_label.items():
            self._by_label[name] += counts
        for group, sums in other._sums.items():
            for name, total in sums.items():
                self._sums[group][name] += total

    def result(self) -> dict[str, Any]:
        """The measures, as `germeval evaluate --json` prints them."""
        counts = {name: Overlap(*sums) for name, sums in self._by_label.items()}
        result: dict[str, Any] = {"documents": self.documents}
        for name in ("subtask_a", "subtask_b"):
            macro_f1 = counts[name].macro_f1
            result[name] = counts[name].total().means() | self._means(name) | {"macro_f1": float(macro_f1)}
        result["hierarchical"] = counts["hierarchical"].total().means()
        result["as_catalogued"] = self._means("as_catalogued")
        if ranking := self._means("ranking"):
            result["ranking"] = ranking
        if n_mains := int((main := self._sums["main_subject"])["documents"]):
            shares = {name: main[name] / n_mains for name in ("accuracy", "among_gold")}
            result["main_subject"] = {"documents": n_mains, **shares}
        if self.reliability.counts.any():
            result["calibration_error"] = self.reliability.error
        result["by_level"] = self._level_table(counts["subtask_b"])
        result["by_label"] = self._label_table(counts["subtask_b"])
        return result

    def _add_subtask(self, name: str, truth: LabelSets, given: LabelSets) -> None:
        self._by_label[name] += Overlap.by_label(truth, given)
        overlap = Overlap.by_document(truth, given)
        exact = 2 * overlap.right == overlap.given + overlap.true
        self._add_sums(name, {"subset_accuracy": exact, "example_f1": overlap.f1})

    def _add_main(self, true: LabelSets, given: LabelSets, labels: LabelSets) -> None:
        """Only the documents with a gold main subject count. `labels` are the gold ones, with ancestors."""
        overlap = Overlap.by_document(true, given)
        has_main, is_gold = overlap.true > 0, Overlap.by_document(labels, given).right > 0
        shares = {"documents": has_main, "accuracy": overlap.right > 0, "among_gold": has_main & is_gold}
        self._add_sums("main_subject", shares)

    def _add_ranking(self, gold: Labelling, probabilities: Probabilities) -> None:
        ranked = suggestions(probabilities, self.taxonomy)
        measures = at_ranks(gold.catalogued, ranked, np.diff(gold.catalogued.indptr) + gold.n_unknown)
        self._add_sums("ranking", measures | {"length": np.minimum(np.diff(ranked.indptr), max(RANKS))})

    def _add_suggestions(self, truth: LabelSets, probabilities: Probabilities) -> None:
        ranked = keep_best(suggestions(probabilities, self.taxonomy), SUGGESTION_LIMIT)
        listed = Overlap.by_document(truth, ranked > 0)
        measures = {
            "precision_at_10": listed.scores()["precision"],
            "recall_at_10": listed.scores()["recall"],
            "f1_at_5": Overlap.by_document(truth, keep_best(ranked, 5) > 0).f1,
            "ndcg": ndcg(truth, ranked),
            "suggestions": listed.given,
        }
        self._add_sums("as_catalogued", measures)

    def _add_sums(self, group: str, by_document: Mapping[str, np.ndarray]) -> None:
        for name, values in by_document.items():
            self._sums[group][name] += float(values.sum())

    def _means(self, group: str) -> dict[str, float]:
        return {name: total / self.documents for name, total in self._sums[group].items()}

    def _level_table(self, counts: Overlap) -> list[dict[str, Any]]:
        used = set(self._levels[counts.true + counts.given > 0].tolist())
        levels = sorted(used, key=lambda level: level or np.inf)
        parts = {level: Overlap(*(count[self._levels == level] for count in counts)) for level in levels}
        return [
            {"level": level or None, **_row(part.total()), "macro_f1": float(part.macro_f1)}
            for level, part in parts.items()
        ]

    def _label_table(self, counts: Overlap) -> list[dict[str, Any]]:
        """The labels that occur on either side, the most frequent first."""
        used = np.flatnonzero(counts.true + counts.given)
        return [
            {
                "label": self.taxonomy.labels[label],
                "name": self.taxonomy.names[label],
                "level": int(self._levels[label]) or None,
                **_row(counts.total(slice(label, label + 1))),
            }
            for label in used[np.argsort(-counts.true[used], kind="stable")]
        ]


def _row(total: Overlap) -> dict[str, float]:
    return {"gold": int(total.true), "predicted": int(total.given), **total.means()}
