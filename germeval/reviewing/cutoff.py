"""Which documents can be filed unseen at a wanted precision, and which an editor should see first.

The precision is that of the labels as written: the most specific ones. One is right if it is a true label,
or an ancestor of one.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from germeval.compute.tasks import Runner
from germeval.decision import Decision
from germeval.documents import Document, Prediction, publication_day
from germeval.errors import InputError
from germeval.features.channels import Channel
from germeval.model import Model
from germeval.reviewing.acceptance import measure

log = logging.getLogger(__name__)

PRECISIONS = (0.9, 0.8)
"""Those that a summary shows."""
BARE_DOUBT = 0.75
"""Of the doubt that another document may leave, the share that a bare text may."""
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
    more_labels: int | None = None
    """Where the precision is out of reach: about how many more labelled documents it needs."""
    refines: bool = False
    refined: float | None = None
    """For a document whose own labels stand, if they do. It counts only the labels that the model chose."""

    @property
    def new_since_text(self) -> str | None:
        return day_text(self.new_since) if self.new_since else None

    def needed_by(self, document: Document) -> float | None:
        if self.refines and (document.labels or document.one_of) and not document.is_unchecked:
            return self.refined or 1.0  # Only a document with nothing to choose is that sure.
        # A cut-off below the precision counts on many sure documents to make up for the doubtful ones.
        # Without a field that most held-out documents had, there are fewer of those.
        day, is_lacking = (
            publication_day(document),
            [c.fields.isdisjoint(document.fields) for c in self.optional],
        )
        if any(is_lacking):
            if self.new is None:
                return None
            needed = max(self.new, (self.new + self.precision) / 2)
            # The probabilities of a bare, undated text lie between those of an old and of a new title.
            return (
                1 - BARE_DOUBT * (1 - needed)
                if all(is_lacking) and day is None and self.new_since
                else needed
            )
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
            priority=priority_of(prediction),
        )

    def report_limits(self) -> None:
        """Say where the precision is out of reach, or may not hold."""
        more = f"about {self.more_labels:,} more labelled" if self.more_labels else "far more"
        remedy = f"Train on {more} documents, lower `precision`, or raise `threshold`."
        if self.refines:
            if self.refined is None:
                log.warning(
                    "Precision %g is out of reach, so every document with a choice of narrower labels is "
                    "queued. %s",
                    self.precision,
                    remedy,
                )
            return
        if self.new is None and self.backlist is None:
            log.warning(
                "Precision %g is out of reach, so no document is accepted. %s", self.precision, remedy
            )
            return
        if self.new is None:
            log.warning(
                "Precision %g is out of reach for new titles, so only titles from before %s are accepted. %s",
                *(self.precision, self.new_since_text, remedy),
            )
        if self.new_since is None:
            log.info(
                "Too few training documents have publication dates to test the model on the newest ones. "
                "The precision on future titles may be lower."
            )


def priority_of(prediction: Prediction) -> float:
    """The share of its most specific labels that is expected to be wrong."""
    return max(round(1 - prediction.confidence, 4), LEAST_PRIORITY)


def day_text(day: int) -> str:
    """From YYYYMMDD, without the parts that are 00."""
    return f"{day // 10_000}-{day // 100 % 100:02}-{day % 100:02}".replace("-00", "")


def check_precision(precision: float) -> None:
    if not 0 < precision <= 1:
        raise InputError(f"The precision is {precision:g}. Give a share above 0 and up to 1, such as 0.9.")


def review_cutoff(model: Model, precision: float, decision: Decision = Decision()) -> Cutoff:
    """The cut-off that accepts the most documents while their written labels together reach `precision`."""
    check_precision(precision)
    tuning, stacker = model.tuning, model.stacker
    if stacker is None:
        raise InputError(
            f"A review needs probabilities, and a model of the recipe {model.recipe.name} gives only "
            "margins. Train with the default recipe."
        )
    at_random = measure(model, tuning.held_out, precision, decision, tuning.unlabelled)
    optional = [channel for channel in model.base_models.classifiers.channels if channel.is_optional]
    cutoff = Cutoff(precision, at_random.cut, None, None, optional, at_random.accepted, at_random.more_labels)
    if stacker.horizon and tuning.forward:
        later = measure(model, tuning.forward, precision, decision)
        more_labels = at_random.more_labels if at_random.cut is None else later.more_labels
        cutoff = Cutoff(
            precision, later.cut, at_random.cut, stacker.horizon.end, optional, later.accepted, more_labels
        )
    if not decision.refine:
        return cutoff
    if len(model.open_fingerprints):
        refined = measure(model, tuning.refined, precision, decision)
    else:  # Training left nothing open, so it measured no choices. Each must then be sure enough by itself.
        refined = at_random._replace(cut=at_random.cut and max(at_random.cut, precision))
    return replace(
        cutoff, refines=True, refined=refined.cut, more_labels=refined.more_labels, held_out_accepted=(0, 0)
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
