"""What training leaves for decisions: the thresholds, and the held-out probabilities behind them."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from germeval.choices import Choices
from germeval.errors import InputError
from germeval.matrices import LabelSets, Probabilities

if TYPE_CHECKING:
    from germeval.decision.meta import Meta

MAX_META_DOCUMENTS = 10_000
_FITTING_META = Lock()
"""Or each thread would fit it for itself."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Probabilities for training documents, from base models and a stacker that did not see them."""

    probabilities: Probabilities
    text_support: LabelSets
    """The labels that the text alone speaks for."""
    truth: LabelSets
    given: LabelSets | None = None
    groups: csr_array | None = None
    """Where the probabilities are conditional, the two parts of the choices."""

    @property
    def choices(self) -> Choices | None:
        return None if self.given is None else Choices(self.given, self.groups)


@dataclass(frozen=True, eq=False)
class Tuning:
    threshold: float
    top_threshold: float
    calibrated: bool
    held_out: HeldOut | None = None
    """The random folds."""
    forward: HeldOut | None = None
    """The newest documents, scored as if only earlier ones had been known."""
    path_ends: np.ndarray | None = None
    """If every training document has one path: for each label, whether a path may end there."""
    refined: HeldOut | None = None
    """Documents whose labels answer what others leave open, scored as if they left it open too."""
    unlabelled: HeldOut | None = None
    """A sample of the unlabelled documents, with an empty truth. Unlike picked ones, they are typical."""
    lack_factors: tuple[float, ...] = ()
    """On both thresholds, for each `Lack` of a document. Empty where all have the same thresholds."""

    def factors_for(self, lacks: np.ndarray | None) -> float | np.ndarray:
        """One for all documents, or one for each."""
        if lacks is None or not (self.lack_factors and lacks.any()):
            return 1.0
        return np.array(self.lack_factors)[lacks]

    def meta(self, n_labels: int) -> "Meta":
        """The Meta rule for the first `n_labels` labels, fitted on first use."""
        from germeval.decision.meta import Meta, score_profile  # Only this rule needs scikit-learn.

        if self.held_out is None or self.held_out.probabilities.nnz == 0:
            raise InputError("The rule meta needs held-out scores, and this model has none. Use threshold.")
        with _FITTING_META:
            if n_labels not in self._metas:
                rows = np.flatnonzero(np.diff(self.held_out.probabilities.indptr))
                rows = rows[:: ceil(len(rows) / MAX_META_DOCUMENTS)]
                profile = score_profile(self.held_out.probabilities[rows][:, :n_labels])
                self._metas[n_labels] = Meta(profile, self.held_out.truth[rows][:, :n_labels])
        return self._metas[n_labels]

    @cached_property
    def _metas(self) -> "dict[int, Meta]":
        return {}
