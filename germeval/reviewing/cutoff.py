"""Which documents can be filed unseen at a wanted precision, and which an editor should see first.

A document's confidence is the mean probability of its labels: the share of them expected to be right.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from germeval.compute.tasks import Runner
from germeval.decision import Decision, decide
from germeval.documents import Document, Prediction, publication_day
from germeval.errors import InputError
from germeval.features.channels import Channel
from germeval.matrices import LabelSets, Probabilities, entry_rows, keep_entries, values_at
from germeval.model import Model, ProbabilityScorer

log = logging.getLogger(__name__)

# By how many standard errors the precision on held-out documents must pass the wanted one. The folds'
# classifiers saw less than the final ones, which is a margin too; new titles go on drifting away.
BACKLIST_MARGIN, NEW_MARGIN = 0.5, 1.0
LEAST_PRIORITY = 0.0001
"""The model never gives 0, which marks the labels that an editor has checked."""


def priority_of(labels: Sequence[str], scores: Mapping[str, float]) -> float:
    """The share of the labels that is expected to be wrong."""
    return max(round(1 - _confidence(labels, scores), 4), LEAST_PRIORITY)


def _confidence(labels: Sequence[str], scores: Mapping[str, float]) -> float:
    return sum([scores.get(label, 0.0) for label in labels]) / max(len(labels), 1)


@dataclass(frozen=True)
class Cutoff:
    """The confidence that a document needs. It comes from the model alone, never from a batch."""

    precision: float
    new: float | None
    """For a new title, and for one without a date. None where the precision is out of reach."""
    backlist: float | None
    """For a title published before the day `new_since`."""
    new_since: int | None
    """As YYYYMMDD. None if the training documents had no dates."""
    optional: Sequence[Channel] = ()

    @property
    def new_since_text(self) -> str | None:
        day = str(self.new_since)
        return f"{day[:4]}-{day[4:6]}-{day[6:]}".replace("-00", "") if self.new_since else None

    def needed_by(self, document: Document) -> float | None:
        # A cut-off below the precision counts on many sure documents to make up for the doubtful ones.
        # Without authors or an ISBN there are fewer of those than were held out.
        if not all(channel.finds_fields([document])[0] for channel in self.optional):
            return None if self.new is None else max(self.new, self.precision)
        day = publication_day(document)
        if day is None or self.new_since is None:
            return self.new
        # A bare year or month may mean its last day.
        latest = day if day % 100 else day + (31 if day % 10_000 else 1231)
        return self.backlist if latest < self.new_since else self.new

    def accepts(self, prediction: Prediction, document: Document) -> bool:
        if prediction.breach:
            return False
        labels, needed = prediction.labels, self.needed_by(document)
        return bool(labels) and needed is not None and _confidence(labels, prediction.scores) >= needed

    def judge(self, prediction: Prediction, document: Document) -> Prediction:
        """The same labels with a status and a priority."""
        return replace(
            prediction,
            status="accepted" if self.accepts(prediction, document) else "review",
            priority=priority_of(prediction.labels, prediction.scores),
        )

    def report_limits(self) -> None:
        """Say where the precision is out of reach, or may not hold."""
        remedy = "Lower --precision, raise --threshold, or train on more documents."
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


@dataclass(frozen=True)
class Acceptance:
    """Labelled documents that were given labels, from the most confident to the least."""

    confidence: np.ndarray
    given: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, labels: LabelSets, probabilities: Probabilities, truth: LabelSets) -> Self:
        rows, given = entry_rows(labels), np.diff(labels.indptr)
        expected, right = (
            np.bincount(rows, values_at(of, labels), len(given)) for of in (probabilities, truth)
        )
        confidence = expected / np.maximum(given, 1)
        order = np.argsort(-confidence, kind="stable")
        order = order[given[order] > 0]
        return cls(confidence[order], given[order], right[order])

    def holds(self, precision: float, cuts: np.ndarray, margin: float) -> np.ndarray:
        """For each cut, whether the documents at or above it reach the precision beyond sampling error."""
        counts = np.searchsorted(-self.confidence, -cuts, side="right")
        # Documents are the sampling unit, as their labels are right or wrong together. One imagined
        # document with only wrong labels keeps a short lucky run from passing as certain.
        imagined = -precision * (self.given.mean() if len(self.given) else 1)
        gains = np.append(imagined, self.right - precision * self.given)
        return np.cumsum(gains)[counts] >= margin * np.sqrt(np.cumsum(gains**2)[counts])


def lowest_cut(samples: Sequence[Acceptance], precision: float, margin: float) -> float | None:
    """The lowest confidence from which the precision holds on every sample."""
    cuts = np.unique(np.concatenate([sample.confidence for sample in samples]))
    holding = cuts[np.logical_and.reduce([sample.holds(precision, cuts, margin) for sample in samples])]
    return float(holding[0]) if len(holding) else None


def review_cutoff(model: Model, precision: float, decision: Decision = Decision()) -> Cutoff:
    """The cut-off that accepts the most documents while all their labels together reach `precision`."""
    tuning, scorer = model.tuning, model.scorer
    if not 0 < precision <= 1:
        raise InputError(f"The precision is {precision:g}. Give a share above 0 and up to 1, such as 0.9.")
    if not isinstance(scorer, ProbabilityScorer) or tuning.held_out is None or tuning.held_out_truth is None:
        raise InputError(
            f"A review needs probabilities, and a model of the recipe {model.recipe.name} gives only "
            "margins. Train with the default recipe."
        )

    def sample(scores: Probabilities, truth: LabelSets) -> Acceptance:
        top_scores = keep_entries(scores, scores.indices < model.taxonomy.n_top)
        return Acceptance.of(decide(scores, top_scores, model.taxonomy, tuning, decision)[0], scores, truth)

    samples, backlist, since = [sample(tuning.held_out, tuning.held_out_truth)], None, None
    if newest := model.newest:
        samples.append(sample(newest.probabilities, newest.truth))
        since, rows = newest.since, newest.earlier_rows
        earlier = sample(tuning.held_out[rows], tuning.held_out_truth[rows])
        backlist = lowest_cut([earlier], precision, BACKLIST_MARGIN)
    return Cutoff(
        precision,
        new=lowest_cut(samples, precision, NEW_MARGIN),
        backlist=backlist,
        new_since=since,
        optional=[channel for channel in scorer.witnesses.channels if channel.is_optional],
    )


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
    return ((document, cutoff.judge(prediction, document)) for document, prediction in labelled)
