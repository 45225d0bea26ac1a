"""What an evaluation report shows, worked out from a model and labelled documents."""

import logging
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus, NoLabels
from germeval.decision import Decision
from germeval.diagnostics.mistakes import Confusion, confusions
from germeval.documents import Document
from germeval.evaluation.curve import Curve, gold_curve
from germeval.evaluation.retraining import may_know
from germeval.evaluation.scoring import add_scores, decide_documents, in_columns_of
from germeval.evaluation.suspects import label_doubts
from germeval.matrices import LabelSets, Probabilities
from germeval.metrics import Evaluation, Overlap, Reliability
from germeval.metrics.intervals import Share
from germeval.model import Model
from germeval.report.weak_labels import LabelCounts, WeakLabel, weak_labels
from germeval.reviewing.acceptance import Acceptance, count_written
from germeval.reviewing.cutoff import review_cutoff
from germeval.reviewing.delivery import accepted_rows
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

PRECISIONS = (0.95, 0.9, 0.8)
N_CONFUSIONS = 15
N_DOUBTED = 30
LEAST_DOUBT = 0.9


@dataclass(frozen=True)
class Shares:
    """The scores of some of the labels, or of all."""

    precision: Share
    recall: Share
    f1: Share
    wholly_right: Share

    @classmethod
    def of(cls, truth: LabelSets, given: LabelSets) -> Self:
        right, n_given, n_true = Overlap.by_document(truth, given)
        return cls(
            Share.of_documents(right, n_given),
            Share.of_documents(right, n_true),
            Share.of_documents(2 * right, n_given + n_true),
            Share.of(int((2 * right == n_given + n_true).sum()), len(right)),
        )


@dataclass(frozen=True)
class Delivered:
    """What `review` does with the documents at one precision."""

    accepted: Share
    precision: Share


@dataclass(frozen=True)
class Doubted:
    """A document with its most specific labels and the model's, each with its probability."""

    document: Document
    catalogued: list[tuple[int, float]]
    suggested: list[tuple[int, float]]


@dataclass(frozen=True)
class Trust:
    """The findings that need probabilities."""

    reliability: Reliability
    acceptance: Acceptance
    deliveries: dict[float, Delivered]
    """By the precision asked."""
    doubted: list[Doubted]
    n_doubted: int


@dataclass
class Node:
    """A label in the tree. In a DAG it appears under its first parent only."""

    label: int
    counts: LabelCounts
    children: list["Node"] = field(default_factory=list)


@dataclass(frozen=True)
class Findings:
    taxonomy: Taxonomy
    scores: dict[str, Any]
    """As `evaluate --json` prints them."""
    all_levels: Shares
    top_level: Shares
    by_level: dict[int, Shares]
    curve: Curve
    tree: list[Node]
    confusions: list[Confusion]
    trust: Trust | None
    weak: list[WeakLabel]
    n_trained_on: int
    n_unlabelled: int

    @classmethod
    def of(
        cls, model: Model, gold: Corpus, decision: Decision = Decision(), runner: Runner = Runner()
    ) -> Self:
        """`gold` comes from `gold_corpus`. Documents that nobody has labelled are left out."""
        is_labelled = [bool(d.labels) or isinstance(d.labels, NoLabels) for d in gold.documents]
        gold, n_unlabelled = gold.subset(np.flatnonzero(is_labelled)), is_labelled.count(False)
        if n_unlabelled:
            log.warning(
                "Left out %s no labels.", counted(n_unlabelled, "document that has", "documents that have")
            )
        if n_trained_on := int(may_know(model, gold.documents).sum()):
            log.warning(
                "The model was trained on %s of these documents, so the scores are too optimistic.",
                f"{n_trained_on:,}",
            )
        taxonomy = gold.taxonomy
        decided = decide_documents(model, gold.documents, decision, runner)
        evaluation = add_scores(Evaluation(taxonomy), model, gold, decided)
        scores, trust, given = evaluation.result(), None, in_columns_of(taxonomy, model, decided)
        if model.tuning.calibrated:
            predictions, probabilities = model.predictions(gold.documents, decided), given.shown_scores()
            doubts = label_doubts(gold.truth, given.scores, taxonomy)
            doubted = np.argsort(-doubts, kind="stable")[: np.count_nonzero(doubts >= LEAST_DOUBT)]
            accepted = {
                asked: accepted_rows(review_cutoff(model, asked, decision), gold, predictions)
                for asked in PRECISIONS
            }
            trust = Trust(
                evaluation.reliability,
                Acceptance.of(given, gold.truth, taxonomy),
                {asked: _delivered(gold, given.labels, rows) for asked, rows in accepted.items()},
                [_doubted(gold, row, given.labels, probabilities) for row in doubted[:N_DOUBTED]],
                len(doubted),
            )
        levels = {
            row["level"]: np.flatnonzero(taxonomy.depths == row["level"] - 1) for row in scores["by_level"]
        }
        top = slice(taxonomy.n_top)
        return cls(
            taxonomy,
            scores,
            Shares.of(gold.truth, given.labels),
            Shares.of(gold.truth[:, top], given.top_labels[:, top]),
            {
                level: Shares.of(gold.truth[:, labels], given.labels[:, labels])
                for level, labels in levels.items()
            },
            gold_curve(model, gold, decided.scores, decision.threshold),
            _tree(gold, given.labels),
            confusions(gold.truth, given.labels, taxonomy, N_CONFUSIONS),
            trust,
            weak_labels(model, gold, given.labels),
            n_trained_on,
            n_unlabelled,
        )


def _delivered(gold: Corpus, given: LabelSets, accepted: np.ndarray) -> Delivered:
    written, right = count_written(given[accepted], gold.truth[accepted], gold.taxonomy)
    return Delivered(Share.of(len(accepted), len(gold)), Share.of_documents(right, written))


def _doubted(gold: Corpus, row: int, given: LabelSets, probabilities: Probabilities) -> Doubted:
    def specific(sets: LabelSets) -> list[tuple[int, float]]:
        labels = gold.taxonomy.most_specific(sets[[row]]).indices.tolist()
        return sorted(((label, float(probabilities[row, label])) for label in labels), key=lambda at: -at[1])

    return Doubted(gold.documents[row], specific(gold.truth), specific(given))


def _tree(gold: Corpus, given: LabelSets) -> list[Node]:
    """The labels that occur, the most frequent first. Both sides hold ancestors, so every parent is there."""
    overlap = Overlap.by_label(gold.truth, given)
    used = np.flatnonzero(overlap.true + overlap.given)
    ordered = used[np.argsort(-overlap.true[used], kind="stable")].tolist()
    nodes = {label: Node(label, LabelCounts.of(overlap, label)) for label in ordered}
    top: list[Node] = []
    for label, node in nodes.items():
        parents = gold.taxonomy.parents[label]
        (nodes[parents[0]].children if parents else top).append(node)
    return top
