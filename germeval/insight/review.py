"""Which documents can be filed unseen at a wanted precision, and which an editor should see first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from germeval.decision import Decision, decide
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.matrices import LabelSets, Probabilities, entry_rows, keep_entries, values_at
from germeval.model import HeldOut, Model
from germeval.tasks import Runner

STANDARD_ERRORS = 1.0
"""How far the precision on held-out documents must lie above the wanted one."""


@dataclass(frozen=True)
class Cutoff:
    """What a document must reach to be accepted. It comes from the model alone, never from a batch."""

    precision: float
    surplus: float | None
    """The least sum of (probability − precision) over a document's labels. None: out of reach."""
    expected_share: float
    """The share of held-out documents that it accepts: of the newest ones, if the model has dates."""

    @property
    def is_reachable(self) -> bool:
        return self.surplus is not None

    def judge(self, prediction: Prediction) -> Prediction:
        """The same labels with a status, and with the expected share of wrong ones as the priority."""
        n_labels = len(prediction.labels)
        expected = sum([prediction.scores.get(label, 0.0) for label in prediction.labels])
        is_sure = self.surplus is not None and expected - self.precision * n_labels >= self.surplus
        return replace(
            prediction,
            status="accepted" if n_labels and is_sure else "review",
            priority=round(1 - expected / max(n_labels, 1), 4),
        )


@dataclass(frozen=True)
class Outcomes:
    """For each labelled document, how many labels it was given, was expected to get right, and got right."""

    given: np.ndarray
    expected: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, labels: LabelSets, probabilities: Probabilities, truth: LabelSets) -> Self:
        rows, n_documents = entry_rows(labels), labels.shape[0]
        sums = (np.bincount(rows, values_at(of, labels), n_documents) for of in (probabilities, truth))
        return cls(np.diff(labels.indptr), *sums)

    def surplus(self, precision: float) -> np.ndarray:
        """A set of documents reaches a precision when its surpluses sum to 0 or more, so the largest
        such set is that of the largest surpluses."""
        return np.where(self.given > 0, self.expected - precision * self.given, -np.inf)

    def accepted(self, cutoff: Cutoff) -> np.ndarray:
        return self.surplus(cutoff.precision) >= (np.inf if cutoff.surplus is None else cutoff.surplus)

    def holds(self, precision: float, cuts: np.ndarray) -> np.ndarray:
        """For each cut, whether the documents at or above it reach the precision beyond sampling error."""
        surplus = self.surplus(precision)
        order = np.argsort(-surplus)
        counts = np.searchsorted(-surplus[order], -cuts, side="right")
        # Documents are the sampling unit, as their labels are right or wrong together. One imagined
        # document with only wrong labels keeps a short lucky run from passing as certain.
        imagined = -precision * max(self.given.sum() / max(np.count_nonzero(self.given), 1), 1)
        gains = np.append(imagined, (self.right - precision * self.given)[order])
        return np.cumsum(gains)[counts] >= STANDARD_ERRORS * np.sqrt(np.cumsum(gains**2)[counts])


def held_out_outcomes(model: Model, decision: Decision = Decision()) -> list[Outcomes]:
    """Of the random folds and then, where the training documents had dates, of the newest ones."""
    tuning = model.tuning
    if not tuning.calibrated or tuning.held_out is None or tuning.held_out_truth is None:
        raise InputError(
            f"A review needs probabilities, and a model of the recipe {model.recipe.name} gives only "
            "margins. Train with the default recipe."
        )
    outcomes = []
    for sample in filter(None, (HeldOut(tuning.held_out, tuning.held_out_truth), model.newest)):
        scores = sample.probabilities
        top_scores = keep_entries(scores, scores.indices < model.taxonomy.n_top)
        labels, _ = decide(scores, top_scores, model.taxonomy, tuning, decision)
        outcomes.append(Outcomes.of(labels, scores, sample.truth))
    return outcomes


def choose_cutoff(samples: list[Outcomes], precision: float) -> Cutoff:
    """The lowest cut-off that holds on every sample."""
    if not 0 < precision <= 1:
        raise InputError(f"The precision is {precision:g}. Give a share above 0 and up to 1, such as 0.9.")
    cuts = np.unique(np.concatenate([sample.surplus(precision)[sample.given > 0] for sample in samples]))
    holding = cuts[np.logical_and.reduce([sample.holds(precision, cuts) for sample in samples])]
    if not len(holding):
        return Cutoff(precision, None, 0.0)
    return Cutoff(precision, float(holding[0]), float(np.mean(samples[-1].surplus(precision) >= holding[0])))


def review_cutoff(model: Model, precision: float, decision: Decision = Decision()) -> Cutoff:
    """The cut-off that accepts the most documents while all their labels together reach `precision`."""
    return choose_cutoff(held_out_outcomes(model, decision), precision)


def review(
    model: Model,
    documents: Iterable[Document],
    precision: float = 0.9,
    decision: Decision = Decision(),
    runner: Runner = Runner(),
    *,
    all_scores: bool = False,
) -> Iterator[tuple[Document, Prediction]]:
    """What `Model.label` gives, with a status and a priority: in order, and in bounded memory."""
    cutoff = review_cutoff(model, precision, decision)
    labelled = model.label(documents, decision, runner, all_scores=all_scores)
    return ((document, cutoff.judge(prediction)) for document, prediction in labelled)
