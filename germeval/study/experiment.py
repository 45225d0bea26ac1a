"""Cross-validating every strategy on every learner and data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from germeval.compute.tasks import Runner
from germeval.decision.measures import LOWER_IS_BETTER, MEASURES, mean_measure
from germeval.decision.strategies import STRATEGIES, Strategy
from germeval.errors import InputError
from germeval.formats import DataSet
from germeval.matrices import with_values
from germeval.study.learners import LEARNERS, TUNING_LEARNERS, predict_probabilities
from germeval.study.statistics import Comparison, compare, rank_rows
from germeval.wording import counted

INNER_FOLDS = 5
MIN_INSTANCES = 20
LARGEST_FEATURE = 1000
DENSE_ABOVE = 0.2
"""With a larger share of non-zero values, dense products are quicker."""


@dataclass(frozen=True)
class Protocol:
    """How the study is run."""

    learners: tuple[str, ...] = tuple(LEARNERS)
    folds: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.learners or not set(self.learners) <= set(LEARNERS):
            unknown = ", ".join(name for name in self.learners if name not in LEARNERS)
            raise InputError(f"Unknown learner {unknown!r}. Choose from {', '.join(LEARNERS)}.")
        if self.folds < 2:
            raise InputError(f"`folds` is {self.folds}. Give 2 or more.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"`seed` is {self.seed}. Give a number from 0 to {2**32 - 1}.")


@dataclass(frozen=True)
class Results:
    rows: tuple[tuple[str, str], ...]
    """(data set, learner), with each learner's rows together."""
    scores: dict[str, np.ndarray]
    """For each measure, rows × `STRATEGIES`."""

    def ranks(self, measure: str) -> np.ndarray:
        return rank_rows(self.scores[measure] if measure in LOWER_IS_BETTER else -self.scores[measure])

    def comparison(self, measure: str) -> Comparison:
        return compare(self.ranks(measure))


def run_study(data_sets: Sequence[DataSet], protocol: Protocol, runner: Runner) -> Results:
    """Each measure, averaged over the instances, when each instance is labelled by the other folds."""
    for data in data_sets:
        if len(data.truth) < (needed := max(MIN_INSTANCES, protocol.folds)):
            raise InputError(
                f"{data.name}: the set has {counted(len(data.truth), 'row')}, and nested cross-validation "
                f"needs {needed}. Add rows, or take the set out."
            )
    tasks = [(i, fold) for i in range(len(data_sets)) for fold in range(protocol.folds)]
    shared = tuple(data_sets), protocol
    folds = list(runner.map(_score_fold, shared, tasks, "Cross-validating", holds_gil=True))
    by_set = np.reshape(folds, (len(data_sets), protocol.folds, *folds[0].shape)).sum(axis=1)
    by_row = by_set.swapaxes(0, 1).reshape(-1, len(STRATEGIES), len(MEASURES))
    rows = tuple((data.name, learner) for learner in protocol.learners for data in data_sets)
    return Results(rows, {measure: by_row[..., i] for i, measure in enumerate(MEASURES)})


def split(n_instances: int, n_folds: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training and test instances of each fold."""
    return list(KFold(n_folds, shuffle=True, random_state=seed).split(np.arange(n_instances)))


def _score_fold(shared: tuple[tuple[DataSet, ...], Protocol], task: tuple[int, int]) -> np.ndarray:
    """learners × strategies × measures: one fold's share of each mean."""
    data, protocol = shared[0][task[0]], shared[1]
    train_rows, test_rows = split(len(data.truth), protocol.folds, protocol.seed)[task[1]]
    known, truth = data.truth[train_rows], data.truth[test_rows]
    train, test = _prepare(data.features[train_rows], data.features[test_rows])
    scores = np.zeros((len(protocol.learners), len(STRATEGIES), len(MEASURES)))
    # The number of threads changes the order of sums, and with it the odd label.
    with threadpool_limits(1):
        meta = None  # It sees only the features, so one fit serves all learners.
        for row, learner in enumerate(protocol.learners):
            probabilities = predict_probabilities(LEARNERS[learner], train, known, test, protocol.seed)
            held_out = cache(partial(_out_of_fold, learner, train, known, protocol.seed))
            meta = meta or Strategy("meta").fit(known, held_out, train)
            for column, name in enumerate(STRATEGIES):
                strategy = meta if name == "meta" else Strategy(name).fit(known, held_out)
                given = strategy.choose(probabilities, test)
                a, b, c = (sets.sum(axis=1) for sets in (given & truth, given > truth, given < truth))
                scores[row, column] = [mean_measure(m, a, b, c, truth.shape[1]) for m in MEASURES]
    return scores * len(truth) / len(data.truth)


def _prepare(train: csr_array, test: csr_array) -> tuple[Any, Any]:
    """Fill missing values with the training mean, shrink huge features, and choose the quicker layout."""
    if np.isnan(train.data).any() or np.isnan(test.data).any():
        imputer = SimpleImputer(keep_empty_features=True).fit(train)
        train, test = csr_array(imputer.transform(train)), csr_array(imputer.transform(test))
    # Beside a feature such as a timestamp, liblinear would stop before it had learned from the others.
    shrink = LARGEST_FEATURE / np.maximum(abs(train).max(axis=0).toarray().ravel(), LARGEST_FEATURE)
    train, test = (with_values(part, part.data * shrink[part.indices]) for part in (train, test))
    return (
        (train.toarray(), test.toarray()) if train.nnz > DENSE_ABOVE * np.prod(train.shape) else (train, test)
    )


def _out_of_fold(learner: str, features: Any, truth: np.ndarray, seed: int) -> np.ndarray:
    probabilities = np.zeros(truth.shape)
    for train, test in split(len(truth), INNER_FOLDS, seed):
        probabilities[test] = predict_probabilities(
            TUNING_LEARNERS[learner], features[train], truth[train], features[test], seed
        )
    return probabilities
