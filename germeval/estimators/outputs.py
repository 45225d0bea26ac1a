"""Predictions in the shape that `y` had."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.corpus import Corpus
from germeval.decision import Decision
from germeval.decision.publisher import at_least_one
from germeval.decision.ranking import best_labels
from germeval.decision.results import Decided
from germeval.documents import Document
from germeval.formats import GivenLabels
from germeval.matrices import LabelSets, Scores, entry_rows, keep_entries, label_sets, values_at, with_values
from germeval.metrics import suggestions
from germeval.metrics.overlap import ratio
from germeval.model import Model, count_unscored
from germeval.taxonomy import LabelPath, Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

LEAST_UNREACHED = 0.03
"""The probability that the classes which the search did not reach share, even if the others leave less."""
MOST_PARENTS = 1.25
"""On average, of the lower names in lists that are read as paths. A few, such as "Other", have several."""


def are_paths(cells: Sequence[Any]) -> bool:
    """Whether lists of labels run from the top down, as HiClass takes them: each name keeps its place."""
    if not all(isinstance(cell, list) and all(isinstance(x, str | int) for x in cell) for cell in cells):
        return False
    paths = {tuple(str(step) for step in cell if step != "") for cell in cells}
    links = {(upper, lower) for path in paths for upper, lower in pairwise(path) if upper != lower}
    lowers = {lower for _, lower in links}
    return (
        0 < len(links) <= MOST_PARENTS * len(lowers)
        and lowers.isdisjoint(path[0] for path in paths if path)
        and not any(sign in step for path in paths for step in path for sign in ">|;")
    )


@dataclass(frozen=True)
class Lists:
    """A list of labels for each document, with their ancestors."""

    values: np.ndarray
    """What each label of the taxonomy is called in a list."""
    classes: np.ndarray
    has_paths: bool = False
    """Whether the lists of `y` were paths."""

    @classmethod
    def of(cls, taxonomy: Taxonomy, cells: Sequence[Any] = (), *, has_paths: bool = False) -> Self:
        given = [label for cell in cells for label in (cell if isinstance(cell, list) else [cell])]
        are_numbers = set(map(type, given)) - {type(None)} == {int}

        def typed(labels: Sequence[str]) -> np.ndarray:
            return np.array([_as_number(label) if are_numbers else label for label in labels], object)

        return cls(typed(taxonomy.names if has_paths else taxonomy.labels), typed(taxonomy.labels), has_paths)

    def labels(self, model: Model, decided: Decided, decision: Decision) -> Any:
        values = self.values[decided.labels.indices].tolist()
        return [values[start:end] for start, end in pairwise(decided.labels.indptr.tolist())]

    def probabilities(self, model: Model, scores: Scores) -> Any:
        return scores.toarray()


def _as_number(label: str) -> int | str:
    return int(label) if label.removeprefix("-").isdecimal() and str(int(label)) == label else label


@dataclass(frozen=True)
class Indicators:
    """A matrix of 0 and 1. A column that was skipped as unknown has 0."""

    classes: np.ndarray
    columns: LabelSets
    """classes × labels"""
    marks_ancestors: bool
    """scikit-learn's scorers compare a matrix with `y` as it stands, so it follows the custom of `y`."""

    @classmethod
    def of(cls, names: Sequence[str], paths: Sequence[LabelPath], corpus: Corpus) -> Self:
        taxonomy = corpus.taxonomy
        columns = label_sets(list(map(taxonomy.find, paths)), len(taxonomy))
        fewest, most = taxonomy.most_specific(corpus.catalogued).nnz, _among(corpus.truth, columns).nnz
        return cls(np.array(names, object), columns, corpus.catalogued.nnz >= (fewest + most) / 2)

    def labels(self, model: Model, decided: Decided, decision: Decision) -> Any:
        sets = decided.labels
        if not self.marks_ancestors:
            sets = model.taxonomy.most_specific(_among(sets, self.columns))
        return (sets @ self.columns.T).toarray().astype(int)

    def probabilities(self, model: Model, scores: Scores) -> Any:
        return (scores @ self.columns.T).toarray()


def _among(matrix: csr_array, columns: LabelSets) -> csr_array:
    return keep_entries(matrix, np.isin(matrix.indices, columns.indices))


@dataclass(frozen=True)
class Choices:
    """One of the values of `y` for each document: a class, or a row of levels."""

    values: np.ndarray
    """(choices) or (choices, levels). Classes are sorted."""
    columns: LabelSets
    """choices × labels: the label that each means, unless it was skipped as unknown."""
    shares: np.ndarray
    """Of the training documents. They are all that is known of a document without features."""

    @classmethod
    def of(cls, given: GivenLabels, documents: Sequence[Document], taxonomy: Taxonomy) -> Self | None:
        """None if a document has several labels."""
        cells = given.cells if given.levels is None else given.levels
        assert cells is not None
        if given.has_lists or any(len(document.labels) > 1 for document in documents):
            return None
        paths = {cell: d.labels[0] for cell, d in zip(cells, documents, strict=True) if d.labels}
        # Mixed types have no order of their own.
        is_sortable = given.levels is None and len({isinstance(cell, str) for cell in paths}) == 1
        choices = sorted(paths, key=None if is_sortable else str)
        number = {cell: i for i, cell in enumerate(choices)}
        counts = np.bincount([number[cell] for cell in cells if cell in number])
        columns = label_sets([taxonomy.find(paths[cell])[:1] for cell in choices], len(taxonomy))
        counts = counts * np.diff(columns.indptr)
        return cls(_as_array(choices), columns, counts / counts.sum())

    @property
    def classes(self) -> Any:
        return self.values if self.values.ndim == 1 else [_distinct(level) for level in self.values.T]

    def labels(self, model: Model, decided: Decided, decision: Decision) -> Any:
        if not gives_one(decision):
            return Lists.of(model.taxonomy, self.values.tolist()).labels(model, decided, decision)
        specific = _among(model.taxonomy.most_specific(decided.labels), self.columns)
        best = best_labels(with_values(specific, values_at(decided.scores, specific)), 1)
        best = at_least_one(best, _among(decided.scores, self.columns))
        owners, labels = entry_rows(self.columns), self.columns.indices
        choice_of = np.zeros(len(model.taxonomy), int)
        choice_of[labels] = owners
        allowed = self.shares.copy()
        allowed[owners[np.isin(labels, list(decided.excluded))]] = 0
        chosen = np.full(best.shape[0], allowed.argmax())
        chosen[entry_rows(best)] = choice_of[best.indices]
        if n_unscored := count_unscored(decided.scores):
            lacking = counted(n_unscored, "document has", "documents have")
            log.warning("%s no features that the model knows, and got the most frequent class.", lacking)
        return self.values[chosen]

    def probabilities(self, model: Model, scores: Scores) -> Any:
        own = (suggestions(scores, model.taxonomy) @ self.columns.T).toarray().astype(float)
        # A class that the search did not reach is unlikely, not impossible: one 0 would ruin a log loss.
        unreached, best = (own == 0) * self.shares, own.max(axis=1, keepdims=True)
        rest = (1 - own.sum(axis=1, keepdims=True)).clip(LEAST_UNREACHED)
        unreached *= ratio(rest, unreached.sum(axis=1, keepdims=True))
        own += np.minimum(unreached, np.where(best > 0, best / 2, 1))
        own /= own.sum(axis=1, keepdims=True)
        if self.values.ndim == 1:
            return own
        return [own @ csr_array(level[:, None] == _distinct(level)) for level in self.values.T]


Output = Lists | Indicators | Choices


def gives_one(decision: Decision) -> bool:
    """Whether it gives each document one label, where the training documents had one."""
    is_bound = decision.at_least_one and decision.max_labels == 1
    return decision.follows_training or decision.rule == "best-path" or is_bound


def _as_array(choices: Sequence[Any]) -> np.ndarray:
    """A level that a path does not reach is "", as in HiClass."""
    cells = np.array(choices, object)
    cells[np.equal(cells, np.array(None))] = ""
    kinds = set(map(type, cells.flat))
    return cells if str in kinds else np.array(cells.tolist())


def _distinct(level: np.ndarray) -> np.ndarray:
    return np.array(sorted(set(level.tolist()), key=lambda cell: (type(cell) is str, cell)), level.dtype)
