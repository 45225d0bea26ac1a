"""What an evaluation report shows, worked out from a model and labelled documents."""

import logging
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus, NoLabels
from germeval.decision import Decision
from germeval.diagnostics.mistakes import Confusion, confusions, doubtful_documents
from germeval.documents import Document
from germeval.evaluation.curve import Curve, gold_curve
from germeval.evaluation.retraining import may_know
from germeval.evaluation.scoring import add_scores, decide_documents, in_columns_of
from germeval.matrices import LabelSets, Probabilities
from germeval.metrics import Evaluation, Reliability
from germeval.model import Model
from germeval.report.weak_labels import WeakLabel, weak_labels
from germeval.reviewing.cutoff import Acceptance, review_cutoff
from germeval.reviewing.delivery import Delivery
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

PRECISIONS = (0.95, 0.9, 0.8)
N_CONFUSIONS = 15
N_DOUBTED = 30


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
    deliveries: dict[float, Delivery]
    """By the precision asked."""
    doubted: list[Doubted]
    n_doubted: int


@dataclass
class Node:
    """A label in the tree. In a DAG it stands under its first parent only."""

    label: int
    scores: dict[str, Any]
    children: list["Node"] = field(default_factory=list)


@dataclass(frozen=True)
class Findings:
    taxonomy: Taxonomy
    scores: dict[str, Any]
    """As `evaluate --json` prints them."""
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
                "The model was trained on %s of these documents, so the scores are too good.",
                f"{n_trained_on:,}",
            )
        taxonomy = gold.taxonomy
        decided = decide_documents(model, gold.documents, decision, runner)
        evaluation = add_scores(Evaluation(taxonomy), model, gold, decided)
        scores, trust, given = evaluation.result(), None, in_columns_of(taxonomy, model, decided)
        if model.tuning.calibrated:
            predictions, probabilities = model.predictions(gold.documents, decided), given.shown_scores()
            doubted = doubtful_documents(gold.truth, probabilities, taxonomy)
            trust = Trust(
                evaluation.reliability,
                Acceptance.of(given, gold.truth, taxonomy),
                {
                    asked: Delivery.of(review_cutoff(model, asked, decision), gold, predictions, given.labels)
                    for asked in PRECISIONS
                },
                [_doubted(gold, row, given.labels, probabilities) for row in doubted[:N_DOUBTED]],
                len(doubted),
            )
        return cls(
            taxonomy,
            scores,
            gold_curve(model, gold, decided.scores, decision.threshold),
            _tree(scores["by_label"], taxonomy),
            confusions(gold.truth, given.labels, taxonomy, N_CONFUSIONS),
            trust,
            weak_labels(model, gold, given.labels),
            n_trained_on,
            n_unlabelled,
        )


def _doubted(gold: Corpus, row: int, given: LabelSets, probabilities: Probabilities) -> Doubted:
    def specific(sets: LabelSets) -> list[tuple[int, float]]:
        labels = gold.taxonomy.most_specific(sets[[row]]).indices.tolist()
        return sorted(((label, float(probabilities[row, label])) for label in labels), key=lambda at: -at[1])

    return Doubted(gold.documents[row], specific(gold.truth), specific(given))


def _tree(by_label: list[dict[str, Any]], taxonomy: Taxonomy) -> list[Node]:
    """The labels that occur, the most frequent first. Both sides hold ancestors, so every parent is there."""
    nodes = {taxonomy.index[row["label"]]: Node(taxonomy.index[row["label"]], row) for row in by_label}
    top: list[Node] = []
    for label, node in nodes.items():
        parents = taxonomy.parents[label]
        (nodes[parents[0]].children if parents else top).append(node)
    return top
