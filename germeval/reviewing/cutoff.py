"""Which documents can be filed unseen at a wanted precision, and which an editor should see first.

The precision is that of the labels as written: the most specific ones. One is right if it is a true label,
or an ancestor of one.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from germeval.compute.tasks import Runner
from germeval.decision import Decision, HeldOut
from germeval.decision.results import Decided
from germeval.documents import Document, Prediction, publication_day
from germeval.errors import InputError
from germeval.features.channels import Channel
from germeval.matrices import LabelSets, entry_rows, values_at
from germeval.model import Model
from germeval.stacking.platt import fit_logit_line, logit, sigmoid
from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)

PRECISIONS = (0.9, 0.8)
"""Those that a summary shows."""
MARGIN = 3.5
"""Over the root of the number of documents that could be accepted: the logits by which their precision must
pass the wanted one. That is between one and two standard errors of the fitted curve's height."""
LEAST_ACCEPTED = 10
"""Held-out documents. Fewer would prove nothing."""
LEAST_FITTED = 0.5
"""Documents of a lower confidence say little about those that are accepted."""
LEAST_PRIORITY = 0.0001
"""The model never gives 0, which marks the labels that an editor has checked."""


@dataclass(frozen=True)
class Cutoff:
    """The confidence that a document needs. It comes from the model alone, never from a batch."""

    precision: float
    new: float | None
    """For a new title, and for one without a date. None where the precision is out of reach."""
    backlist: float | None
    """For a title published before the day `new_since`."""
    new_since: int | None
    """As YYYYMMDD. None if too few training documents had dates."""
    optional: Sequence[Channel] = ()
    held_out_accepted: tuple[int, int] = (0, 0)
    """How many held-out documents reach the cut-off `new`, and of how many. For the drift alarm."""

    @property
    def new_since_text(self) -> str | None:
        return day_text(self.new_since) if self.new_since else None

    def needed_by(self, document: Document) -> float | None:
        # A cut-off below the precision counts on many sure documents to make up for the doubtful ones.
        # Without a field that most held-out documents had, there are fewer of those.
        if any(channel.fields.isdisjoint(document.fields) for channel in self.optional):
            return None if self.new is None else max(self.new, (self.new + self.precision) / 2)
        day = publication_day(document)
        if day is None or self.new_since is None:
            return self.new
        # A bare year or month may mean its last day.
        latest = day if day % 100 else day + (31 if day % 10_000 else 1231)
        return self.backlist if latest < self.new_since else self.new

    def accepts(self, prediction: Prediction, document: Document) -> bool:
        if prediction.breach or not prediction.is_acceptable:
            return False
        return (needed := self.needed_by(document)) is not None and prediction.confidence >= needed

    def judge(self, prediction: Prediction, document: Document) -> Prediction:
        """The same labels with a status and a priority."""
        return replace(
            prediction,
            status="accepted" if self.accepts(prediction, document) else "review",
            priority=max(round(1 - prediction.confidence, 4), LEAST_PRIORITY),
        )

    def report_limits(self) -> None:
        """Say where the precision is out of reach, or may not hold."""
        remedy = "Lower `precision`, raise `threshold`, or train on more documents."
        if self.new is None and self.backlist is None:
            log.warning(
                "Precision %g is out of reach, so no document is accepted. %s", self.precision, remedy
            )
        elif self.new is None:
            log.warning(
                "Precision %g is out of reach for new titles, so only titles from before %s are accepted. %s",
                *(self.precision, self.new_since_text, remedy),
            )
        if self.new_since is None:
            log.info(
                "Too few training documents had dates to test on the newest. Later titles may fall short."
            )


def day_text(day: int) -> str:
    """From YYYYMMDD, without the parts that are 00."""
    return f"{day // 10_000}-{day // 100 % 100:02}-{day % 100:02}".replace("-00", "")


def count_written(labels: LabelSets, truth: LabelSets, taxonomy: Taxonomy) -> tuple[np.ndarray, np.ndarray]:
    """For each document, how many labels are written and how many of them are right."""
    written = taxonomy.most_specific(labels)
    return np.diff(written.indptr), np.bincount(
        entry_rows(written), values_at(truth, written), labels.shape[0]
    )


@dataclass(frozen=True)
class Acceptance:
    """The labelled documents that could be accepted, from the most confident to the least."""

    confidence: np.ndarray
    written: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, decided: Decided, truth: LabelSets, taxonomy: Taxonomy) -> Self:
        written, right = count_written(decided.labels, truth, taxonomy)
        order = np.argsort(-decided.confidence.mean, kind="stable")
        order = order[decided.confidence.is_acceptable[order]]
        return cls(decided.confidence.mean[order], written[order], right[order])

    def lowest_cut(self, precision: float) -> float | None:
        """The lowest confidence from which the documents together reach the precision.

        A curve that is fitted to all of them stands in for each one's luck, so the cut moves smoothly.
        """
        logits, fitted = logit(self.confidence), self.confidence >= min(LEAST_FITTED, precision / 2)
        slope, intercept = fit_logit_line(logits[fitted], (self.right / self.written)[fitted])
        expected = np.cumsum(self.written * sigmoid(slope * logits + intercept)) / np.cumsum(self.written)
        odds = precision * np.exp(MARGIN / np.sqrt(max(len(logits), 1)))
        holding = self.confidence[expected >= odds / (odds + 1 - precision)]
        return float(holding[-1]) if len(holding) >= LEAST_ACCEPTED and precision < 1 else None


def check_precision(precision: float) -> None:
    if not 0 < precision <= 1:
        raise InputError(f"The precision is {precision:g}. Give a share above 0 and up to 1, such as 0.9.")


def review_cutoff(model: Model, precision: float, decision: Decision = Decision()) -> Cutoff:
    """The cut-off that accepts the most documents while their written labels together reach `precision`."""
    check_precision(precision)
    tuning = model.tuning
    if model.stacker is None or tuning.held_out is None:
        raise InputError(
            f"A review needs probabilities, and a model of the recipe {model.recipe.name} gives only "
            "margins. Train with the default recipe."
        )

    def lowest_cut(held_out: HeldOut) -> tuple[float | None, tuple[int, int]]:
        acceptance = Acceptance.of(model.decide_held_out(held_out, decision), held_out.truth, model.taxonomy)
        cut = acceptance.lowest_cut(precision)
        return cut, (0 if cut is None else int((acceptance.confidence >= cut).sum()), held_out.truth.shape[0])

    (at_random, accepted), horizon = lowest_cut(tuning.held_out), model.stacker.horizon
    optional = [channel for channel in model.base_models.classifiers.channels if channel.is_optional]
    if horizon is None or tuning.forward is None:
        return Cutoff(precision, at_random, None, None, optional, accepted)
    new, accepted = lowest_cut(tuning.forward)
    return Cutoff(precision, new, at_random, horizon.end, optional, accepted)


def review(
    model: Model,
    documents: Iterable[Document],
    precision: float = 0.9,
    decision: Decision = Decision(),
    runner: Runner = Runner(),
    *,
    all_scores: bool = False,
) -> Iterator[tuple[Document, Prediction]]:
    """Label documents, and accept those that are sure enough: in order, and in bounded memory.

    Parameters
    ----------
    model : Model
        One that gives probabilities.
    documents : iterable of Document
        As `read_documents` gives them.
    precision : float, default=0.9
        The share of the accepted documents' most specific labels that must be right.
    decision : Decision, default=Decision()
        How probabilities become labels.
    runner : Runner, default=Runner()
        Where the work is done: on all cores by default.
    all_scores : bool, default=False
        Give every label's probability, and not only those from 0.05.

    Yields
    ------
    document : Document
    prediction : Prediction
        What `Model.label` gives, with a `status` and a `priority`.
    """
    cutoff = review_cutoff(model, precision, decision)
    labelled = model.label(documents, decision, runner, all_scores=all_scores)
    return ((document, cutoff.judge(prediction, document)) for document, prediction in labelled)
