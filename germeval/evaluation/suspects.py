"""Which documents' labels are probably wrong, judged by probabilities from a model that never saw them.

A low probability alone says little, as right labels are often rare or surprising. So we make wrong labels on
purpose, by swapping the labels of documents, and a logistic regression learns to tell the swapped labels from
the catalogue's. A document is doubtful if its own labels look swapped. Nothing is tuned for a corpus.
"""

import numpy as np
from scipy.sparse import csr_array

from germeval.matrices import (
    LabelSets,
    Probabilities,
    entry_rows,
    keep_entries,
    rank_entries,
    values_at,
    with_values,
)
from germeval.taxonomy import Taxonomy

MIN_PROBABILITY = 1e-4
"""No label is taken for less probable than this, nor for nearer to certain."""
N_SWAPS = 6
N_FOLDS = 5
MOST_EXAMPLES = 10_000
"""The documents that the regression learns from, and those that are described at a time."""
KNOTS = (0.1, 0.5, 0.9)
"""The quantiles at which the effect of a feature may change its slope."""
N_PROFILED = 30
"""A document's profile holds this many of its most probable labels."""


def label_doubts(
    truth: LabelSets, probabilities: Probabilities, taxonomy: Taxonomy, seed: int = 0
) -> np.ndarray:
    """For each document, from 0 to 1. Above 0.5, its labels are more like swapped ones than like the others.

    `truth` includes ancestors. A document without labels, or without any probability, has 0.
    """
    doubts = np.zeros(truth.shape[0])
    judged = np.flatnonzero((np.diff(truth.indptr) > 0) & (np.diff(probabilities.indptr) > 0))
    if not len(judged):
        return doubts
    agreement, rng = _Agreement(truth[judged], probabilities[judged], taxonomy), np.random.default_rng(seed)
    everyone = np.arange(len(judged))
    examples = rng.permutation(everyone)[:MOST_EXAMPLES]
    swaps = [agreement.swaps(examples, rng, within_top_label=turn % 2 == 1) for turn in range(N_SWAPS)]
    swapped_rows, donors = np.hstack(swaps)
    if not len(swapped_rows):
        return doubts
    own, swapped = agreement.features(everyone, everyone), agreement.features(swapped_rows, donors)
    # A regression that had seen a document's labels as right ones would make an exception for them.
    for fold in np.unique(everyone % N_FOLDS):
        right, wrong = own[examples[examples % N_FOLDS != fold]], swapped[swapped_rows % N_FOLDS != fold]
        if len(right) and len(wrong):
            doubts[judged[fold::N_FOLDS]] = _likeness_to_wrong(own[fold::N_FOLDS], right, wrong)
    return doubts


def _likeness_to_wrong(features: np.ndarray, right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    examples = np.vstack([right, wrong])
    knots = np.quantile(examples, KNOTS, axis=0)

    def with_hinges(rows: np.ndarray) -> np.ndarray:
        return np.hstack([rows, *((rows - knot).clip(0) for knot in knots)])

    regression = LogisticRegression(C=0.1, class_weight="balanced", solver="newton-cholesky")
    judge = make_pipeline(StandardScaler(), regression)
    judge.fit(with_hinges(examples), np.arange(len(examples)) >= len(right))
    return judge.predict_proba(with_hinges(features))[:, 1]


class _Agreement:
    """Measures how well one document's probabilities agree with the labels of another, or with its own."""

    def __init__(self, truth: LabelSets, probabilities: Probabilities, taxonomy: Taxonomy) -> None:
        self._truth, self._specific, self._n_top = truth, taxonomy.most_specific(truth), taxonomy.n_top
        self._probabilities = with_values(
            probabilities, probabilities.data.astype(float).clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
        )
        self._counts = np.bincount(truth.indices, minlength=len(taxonomy))
        self._frequencies = (self._counts + 0.5) / (truth.shape[0] + 1)
        self._rarities = -np.log(self._frequencies)
        self._lifts = with_values(truth, self._lifts_at(self._probabilities, truth))
        self._lift_sums = self._lifts.sum(axis=0)
        best = keep_entries(self._probabilities, rank_entries(self._probabilities) < N_PROFILED)
        weighted = with_values(best, np.sqrt(best.data) * self._rarities[best.indices])
        self._profiles = with_values(
            weighted, weighted.data / np.sqrt(weighted.power(2).sum(axis=1))[entry_rows(best)]
        )
        self._label_profiles = csr_array(truth.T.astype(float) @ self._profiles).sorted_indices()
        self._usual_likeness = self._profiles @ self._profiles.mean(axis=0)
        numbers: dict[bytes, int] = {}
        sets = np.split(truth.indices, truth.indptr[1:-1])
        self._set_numbers = np.array([numbers.setdefault(labels.tobytes(), len(numbers)) for labels in sets])
        """Equal for documents with equal labels."""

    def swaps(self, rows: np.ndarray, rng: np.random.Generator, *, within_top_label: bool) -> np.ndarray:
        """Some of `rows`, and below each a random donor, whose other labels it could have got by mistake."""
        n = self._truth.shape[0]
        groups = self._truth.indices[self._truth.indptr[:-1]] if within_top_label else np.zeros(n)
        donors = np.empty(n, int)
        donors[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(n), groups))
        rows = rows[self._set_numbers[donors[rows]] != self._set_numbers[rows]]
        return np.stack([rows, donors[rows]])

    def features(self, rows: np.ndarray, donors: np.ndarray) -> np.ndarray:
        """A row for each of `rows`, as if it had the labels of its donor."""
        parts = (slice(start, start + MOST_EXAMPLES) for start in range(0, len(rows), MOST_EXAMPLES))
        return np.vstack([self._features(rows[part], donors[part]) for part in parts])

    def _features(self, rows: np.ndarray, donors: np.ndarray) -> np.ndarray:
        labels, probabilities = self._truth[donors], self._probabilities[rows]
        is_specific, is_top = values_at(self._specific[donors], labels), labels.indices < self._n_top
        chances, rarities = (
            values_at(probabilities, labels).clip(MIN_PROBABILITY),
            self._rarities[labels.indices],
        )
        lifts, likeness = self._lifts_at(probabilities, labels), self._likeness(rows, donors, labels)
        # What the other documents with these labels reach. Some labels are hard for the model everywhere.
        usual_lifts = (self._lift_sums[labels.indices] - self._lifts[donors].data) / (
            self._counts[labels.indices] + 1
        )

        def total(values: np.ndarray) -> np.ndarray:
            return np.add.reduceat(values, labels.indptr[:-1], dtype=float)

        def highest(values: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
            return np.maximum.reduceat(np.where(among, values, -np.inf), labels.indptr[:-1])

        def log(values: np.ndarray) -> np.ndarray:
            return np.log(values + MIN_PROBABILITY)

        n_labels, n_specific = np.diff(labels.indptr), total(is_specific)
        found, expected, stated = total(chances * rarities), probabilities @ self._rarities, total(rarities)
        lacking = with_values(probabilities, probabilities.data * ~values_at(labels, probabilities))
        absence = with_values(lacking, np.log1p(-lacking.data)).sum(axis=1)
        ratios = np.exp(lifts)
        columns = (
            # The log-likelihood ratio against the labels' frequencies, of the labels present and absent.
            *(total(lifts), absence + total(np.log1p(-self._frequencies[labels.indices]))),
            # The best and the worst of the labels.
            *(highest(lifts), highest(lifts, is_specific), highest(-lifts, is_specific)),
            *(log(highest(chances, is_specific)), log(highest(chances, is_top))),
            *(log(total(ratios) / n_labels), log(total(ratios * is_specific) / n_specific)),
            # The expected overlap with the true labels, and the best label that is lacking.
            log(2 * total(chances) / (probabilities.sum(axis=1) + n_labels)),
            *(log(2 * found / (expected + stated)), log(found / (expected + MIN_PROBABILITY))),
            -np.log1p(MIN_PROBABILITY - np.maximum.reduceat(lacking.data, lacking.indptr[:-1])),
            # Whether the model makes of it what it makes of the other documents with these labels.
            *(
                total(likeness) / n_labels,
                total(likeness * is_specific) / n_specific,
                highest(likeness, is_specific),
            ),
            # What the labels and the probabilities are like by themselves.
            *(np.log(n_labels), np.log(n_specific), stated, highest(rarities), total(usual_lifts)),
            *(np.log(np.bincount(self._set_numbers)[self._set_numbers[donors]]), expected, found),
        )
        return np.column_stack(columns)

    def _lifts_at(self, probabilities: Probabilities, labels: LabelSets) -> np.ndarray:
        """For each entry of `labels`, the logarithm of its probability over its frequency."""
        return np.log(values_at(probabilities, labels).clip(MIN_PROBABILITY)) + self._rarities[labels.indices]

    def _likeness(self, rows: np.ndarray, donors: np.ndarray, labels: LabelSets) -> np.ndarray:
        """For each entry of `labels`, how much nearer the row's profile is to the label's than to any.

        A label's profile is the mean of its documents'. The row and its donor are left out of it.
        """
        owners, profiles = entry_rows(labels), self._profiles[rows]
        repeated = profiles[owners]
        shared = self._label_profiles[labels.indices[entry_rows(repeated)], repeated.indices]
        sums = with_values(repeated, repeated.data * shared).sum(axis=1)
        sums -= profiles.multiply(self._profiles[donors]).sum(axis=1)[owners]
        sums -= values_at(self._truth[rows], labels) & (rows != donors)[owners]
        usual = self._usual_likeness[rows][owners]
        return np.log((sums.clip(0) + usual) / (self._counts[labels.indices] * usual) + 0.05)
