"""Which documents are held out: in random folds, and in periods that follow their training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from germeval.documents import Document
from germeval.recipe import CalibrationSettings
from germeval.stacking.horizon import publication_days
from germeval.training.editions import edition_groups, first_editions

LEAST_PERIOD = 100
"""Documents. Fewer are too few to calibrate on."""
COSTLY_FOLDS, MANY_WORKS = 3, 4000
"""Where each fold takes a further fit, so many folds do as well as more, given so many documents."""


class Split(NamedTuple):
    """Rows of a corpus."""

    train: np.ndarray
    test: np.ndarray

    def train_mask(self, n_documents: int) -> np.ndarray:
        return np.isin(np.arange(n_documents), self.train)


def assign_folds(groups: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A random fold for each document, the same for all of a group."""
    return np.random.default_rng(seed).permutation(groups.max(initial=0) + 1)[groups] % n_folds


def forward_splits(days: np.ndarray, groups: np.ndarray, n_tested: int, n_periods: int) -> list[Split]:
    """About `n_tested` of the newest documents in periods, each with all that is dated before it.

    Documents of one date stay together, so there may be fewer periods. One that has an edition in the
    training part is not tested, and one without a date is in neither part.
    """
    dated = np.sort(days[days > 0])
    starts = np.unique(np.searchsorted(dated, dated))[1:]
    if not len(starts):
        return []
    wanted = len(dated) - np.linspace(n_tested, 0, n_periods, endpoint=False)
    cuts = np.unique(dated[starts[np.abs(starts - wanted[:, None]).argmin(axis=1)]])
    splits = []
    for start, end in pairwise([*cuts, np.inf]):
        train = np.flatnonzero((days > 0) & (days < start))
        splits.append(
            Split(train, np.flatnonzero((days >= start) & (days < end) & ~np.isin(groups, groups[train])))
        )
    return [split for split in splits if len(split.test)]


@dataclass(frozen=True)
class Folds:
    """Model 0 learns from all documents, and each further one leaves a fold out.

    Of the editions of a work only the first is scored, so that no work counts twice.
    """

    groups: np.ndarray
    days: np.ndarray
    train_mask: np.ndarray
    """(documents, models)"""
    held_out: list[np.ndarray]
    """The rows that are scored by model 1, by model 2, and so on."""
    periods: list[Split]
    """From the earliest on. Each needs base models of its own."""

    @classmethod
    def of(
        cls,
        documents: Sequence[Document],
        settings: CalibrationSettings,
        seed: int,
        *,
        is_costly: bool = False,
    ) -> Self:
        groups, days = edition_groups(documents), publication_days(documents)
        is_first, n_works = first_editions(groups, days), int(groups.max(initial=0)) + 1
        n_wanted = (
            min(settings.folds, COSTLY_FOLDS) if is_costly and n_works >= MANY_WORKS else settings.folds
        )
        n_folds = max(n_wanted, n_works // settings.held_out)
        n_used = int(np.clip(round(n_folds * settings.held_out / n_works), 1, n_folds))
        folds = assign_folds(groups, n_folds, seed)
        train_mask = folds[:, None] != np.arange(-1, n_used)
        held_out = [np.flatnonzero((folds == fold) & is_first) for fold in range(n_used)]
        return cls(groups, days, train_mask, held_out, _periods(days, groups, is_first, settings))

    @property
    def n_works(self) -> int:
        return int(self.groups.max(initial=-1)) + 1

    @property
    def random_models(self) -> dict[int, Split]:
        """What each model that leaves a fold out learns from and scores, by its number."""
        pairs = enumerate(self.held_out, 1)
        return {
            model: Split(np.flatnonzero(self.train_mask[:, model]), rows)
            for model, rows in pairs
            if len(rows)
        }

    @property
    def forward_models(self) -> dict[int, Split]:
        """The same for the periods, whose numbers follow."""
        return dict(enumerate(self.periods, self.train_mask.shape[1]))

    @property
    def all_train_masks(self) -> np.ndarray:
        """`train_mask`, with the periods' models too."""
        return np.column_stack([self.train_mask, *(of.train_mask(len(self.days)) for of in self.periods)])


def _periods(
    days: np.ndarray, groups: np.ndarray, is_first: np.ndarray, settings: CalibrationSettings
) -> list[Split]:
    n_dated = np.count_nonzero(days)
    n_tested = min(int(settings.newest * n_dated), settings.held_out // 2)
    # Each period costs a fit on nearly all documents. In a large corpus two have examples enough.
    n_periods = min(
        settings.periods, n_tested // LEAST_PERIOD, 2 if n_dated > settings.held_out else settings.periods
    )
    splits = forward_splits(days, groups, n_tested, n_periods)
    periods = [Split(train, test[is_first[test]]) for train, test in splits]
    # A model of a small part of the corpus says little about the model of all of it.
    return [
        Split(train, test[:: 1 + len(test) // settings.held_out])
        for train, test in periods
        if len(test) >= LEAST_PERIOD / 2 and len(train) >= len(days) / 4
    ]
