"""What an evaluation report shows, worked out from a model and labelled documents."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.decision import Decision
from germeval.diagnostics.mistakes import Confusion, confusions, doubtful_documents
from germeval.documents import Document, Prediction
from germeval.evaluation.curve import Curve, gold_curve
from germeval.evaluation.matching import as_labelling
from germeval.evaluation.scoring import label_and_score
from germeval.matrices import LabelSets, Probabilities
from germeval.metrics import Evaluation, Labelling, Reliability, micro_scores
from germeval.model import Model
from germeval.reviewing.cutoff import Acceptance, Cutoff, review_cutoff
from germeval.taxonomy import Taxonomy

PRECISIONS = (0.95, 0.9, 0.8)
N_CONFUSIONS = 15
N_DOUBTED = 30


@dataclass(frozen=True)
class Delivery:
    """What `review` does with the documents. `precision` is None if it accepts none."""

    asked: float
    share: float
    precision: float | None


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
    deliveries: list[Delivery]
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
    n_trained_on: int

    @classmethod
    def of(
        cls, model: Model, gold: Corpus, decision: Decision = Decision(), runner: Runner = Runner()
    ) -> Self:
        """`gold` comes from `gold_corpus`."""
        taxonomy = gold.taxonomy
        predictions, label_scores = label_and_score(model, gold.documents, decision, runner)
        given = as_labelling(predictions, taxonomy)
        evaluation = Evaluation(taxonomy).add(Labelling.from_catalogued(gold.catalogued, taxonomy), given)
        scores, trust = evaluation.result(), None
        if (probabilities := given.probabilities) is not None and model.tuning.calibrated:
            cutoffs = [review_cutoff(model, precision, decision) for precision in PRECISIONS]
            doubted = doubtful_documents(gold.truth, probabilities, taxonomy)
            trust = Trust(
                evaluation.reliability,
                Acceptance.of(given.labels, probabilities, gold.truth),
                [_delivery(cutoff, gold, predictions, given.labels) for cutoff in cutoffs],
                [_doubted(gold, row, given.labels, probabilities) for row in doubted[:N_DOUBTED]],
                len(doubted),
            )
        trained_on = set(zip(model.ids, model.titles, strict=True))
        return cls(
            taxonomy,
            scores,
            gold_curve(model, gold, label_scores, decision.threshold),
            _tree(scores["by_label"], taxonomy),
            confusions(gold.truth, given.labels, taxonomy, N_CONFUSIONS),
            trust,
            sum((d.id, d.caption) in trained_on for d in gold.documents),
        )


def _delivery(cutoff: Cutoff, gold: Corpus, predictions: list[Prediction], given: LabelSets) -> Delivery:
    rows = np.flatnonzero(list(map(cutoff.accepts, predictions, gold.documents)))
    precision = micro_scores(gold.truth[rows], given[rows])["precision"] if len(rows) else None
    return Delivery(cutoff.precision, len(rows) / len(gold), precision)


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
