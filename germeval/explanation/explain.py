"""Why a document got its labels: the path to each, the words behind each step, and similar documents."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from germeval.base_models.lcn.node_views import NodeViewClassifiers
from germeval.compute.tasks import Runner
from germeval.decision import Decision
from germeval.decision.exclusion import Exclusion
from germeval.decision.predictions import ids_by_row
from germeval.documents import Document
from germeval.errors import InputError
from germeval.explanation.attribution import Attribution, Attributor, Classifiers, Word
from germeval.explanation.similar import Similar, similar_documents
from germeval.model import Model
from germeval.taxonomy import Taxonomy

BATCH = 250


@dataclass(frozen=True)
class Step:
    """One label, as the classifiers of its parent see it beside its siblings.

    `margin` is `bias` + `fields` + `whole_text`, and `fields` sum to the words listed + `other_words`.
    A label without training examples has a fixed margin and no words. Its score comes from its name and,
    if the model was trained with unlabelled documents, from those that are similar to this one.
    """

    label: str
    name: str
    score: float | None
    """The probability, or the margin where the model has none. None if the walk did not get there."""
    margin: float
    bias: float
    words_for: list[Word]
    words_against: list[Word]
    other_words: float
    fields: dict[str, float]
    whole_text: float
    """What belongs to no single word: phrases, and an encoder's view."""
    examples: int | None = None
    """The number of training documents at or below the label. A model of format 1 does not record it."""


@dataclass(frozen=True)
class Reason:
    label: str
    name: str
    given: bool
    path: list[Step]
    """From the top level down to the label; in a DAG, by its most probable parents."""


@dataclass(frozen=True)
class Explanation:
    id: str
    labels: list[str]
    """As `predict` gives them."""
    calibrated: bool
    reasons: list[Reason]
    similar: list[Similar]


class _Request(NamedTuple):
    decision: Decision
    labels: list[int] | None
    n_words: int
    n_similar: int
    language: str | None


class _Visit(NamedTuple):
    """A step of a document, from one of `Branching`'s parents to a label."""

    row: int
    parent: int
    label: int


def explain(
    model: Model,
    document: Document,
    decision: Decision = Decision(),
    *,
    labels: Sequence[str] | None = None,
    n_words: int = 8,
    n_similar: int = 3,
    language: str | None = None,
) -> Explanation:
    """Say why a document got its labels.

    Parameters
    ----------
    model : Model
        As `load_model` gives it.
    document : Document
        As `read_documents` gives it.
    decision : Decision, default=Decision()
        How scores become labels.
    labels : sequence of str, optional
        The ids of the labels to explain, given or not. By default the most specific labels that were
        given, best first, or the best label if none was.
    n_words : int, default=8
        How many words are listed for each step, and how many against it.
    n_similar : int, default=3
        How many similar training documents are listed for each view.
    language : str, optional
        That of the labels' names, if the model's vocabulary has several.

    Returns
    -------
    Explanation
    """
    request = _Request(decision, _indices(labels, model.taxonomy, decision), n_words, n_similar, language)
    return _explain_batch((model, request), [document])[0]


def explain_all(
    model: Model,
    documents: Iterable[Document],
    decision: Decision = Decision(),
    runner: Runner = Runner(),
    *,
    labels: Sequence[str] | None = None,
    n_words: int = 8,
    n_similar: int = 3,
    language: str | None = None,
) -> Iterator[tuple[Document, Explanation]]:
    """What `explain` gives for each of any number of documents, in order, and many times sooner.

    Parameters
    ----------
    model, decision, labels, n_words, n_similar, language
        As for `explain`.
    documents : iterable of Document
        As `read_documents` gives them.
    runner : Runner, default=Runner()
        Where the work is done: on all cores by default.

    Yields
    ------
    document : Document
    explanation : Explanation
    """
    request = _Request(decision, _indices(labels, model.taxonomy, decision), n_words, n_similar, language)
    for_batches = model.map_batches(_explain_batch, request, iter(documents), runner, most=BATCH)
    return chain.from_iterable(zip(*pair, strict=True) for pair in for_batches)


def _explain_batch(job: tuple[Model, _Request], documents: list[Document]) -> list[Explanation]:
    model, request = job
    taxonomy, classifiers = model.taxonomy, model.base_models.classifiers
    ids, names = taxonomy.labels, model.names_in(request.language)
    exclusion = Exclusion(request.decision.exclude, taxonomy)
    predictions = model.base_predictions(documents)
    decided = model.decide(model.score_predictions(predictions), request.decision)
    matrix, given = decided.scores, ids_by_row(decided.labels, model.taxonomy)
    reached, values = matrix.indices.tolist(), matrix.data.tolist()
    scores = [dict(zip(reached[a:b], values[a:b], strict=True)) for a, b in pairwise(matrix.indptr.tolist())]
    paths = [
        _paths(request.labels, labels, of_row, taxonomy) if of_row else []
        for labels, of_row in zip(given, scores, strict=True)
    ]
    visits = _visits(model, paths)
    if isinstance(classifiers, NodeViewClassifiers):
        attributions = _attributions_by_node(model, classifiers, documents, visits, request.n_words)
    else:
        batch = predictions.batch
        parts = classifiers.channels, classifiers.weights, batch.matrices, batch.present.T
        attributor = Attributor(documents, list(map(Classifiers, *parts)))
        rows = np.array([visit.row for visit in visits], int)
        found = attributor.attributions(rows, _edges(model, visits), request.n_words)
        attributions = dict(zip(visits, found, strict=True))
    similar = similar_documents(model, predictions, request.n_similar, exclusion)
    counts = model.provenance.label_counts
    examples = [None] * len(ids) if counts is None else counts.tolist()
    steps = {
        (row, label): Step(ids[label], names[label], scores[row].get(label), *attribution, examples[label])
        for (row, _, label), attribution in attributions.items()
    }
    explained = []
    for row, document in enumerate(documents):
        reasons = [
            Reason(
                ids[path[-1]], names[path[-1]], ids[path[-1]] in given[row], [steps[row, at] for at in path]
            )
            for path in ([at for at in whole if at not in exclusion.labels] for whole in paths[row])
        ]
        explained.append(Explanation(document.id, given[row], model.tuning.calibrated, reasons, similar[row]))
    return explained


def _paths(
    asked: list[int] | None, given: list[str], scores: dict[int, float], taxonomy: Taxonomy
) -> list[list[int]]:
    wanted = _worth_explaining(given, scores, taxonomy) if asked is None else asked
    return [_path(label, scores, taxonomy) for label in wanted]


def _worth_explaining(given: list[str], scores: dict[int, float], taxonomy: Taxonomy) -> list[int]:
    labels = [taxonomy.index[label] for label in given]
    implied = taxonomy.ancestors(*labels)
    candidates = [label for label in labels if label not in implied] or scores
    return sorted(candidates, key=lambda label: -scores.get(label, -np.inf))[: None if given else 1]


def _indices(labels: Sequence[str] | None, taxonomy: Taxonomy, decision: Decision) -> list[int] | None:
    if labels is None:
        return None
    excluded = Exclusion(decision.exclude, taxonomy).labels
    for label in labels:
        if label not in taxonomy.index:
            raise InputError(f"The model has no label with the id {label!r}.")
        if taxonomy.index[label] in excluded:
            raise InputError(f"The label {label!r} is excluded, so it is not explained. Name another.")
    return [taxonomy.index[label] for label in labels]


def _path(label: int, scores: dict[int, float], taxonomy: Taxonomy) -> list[int]:
    if not taxonomy.parents[label]:
        return [label]
    parent = max(taxonomy.parents[label], key=lambda parent: scores.get(parent, -np.inf))
    return [*_path(parent, scores, taxonomy), label]


def _visits(model: Model, paths: list[list[list[int]]]) -> list[_Visit]:
    # With the flat policy, the root is the only parent.
    as_parent = model.branching.parent_of_label.clip(0).tolist()
    visits = (
        _Visit(row, parent, label)
        for row, of_document in enumerate(paths)
        for path in of_document
        for parent, label in zip([0, *(as_parent[above] for above in path)], path, strict=False)
    )
    return list(dict.fromkeys(visits))


def _edges(model: Model, visits: list[_Visit]) -> np.ndarray:
    _, parents, labels = np.array(visits, int).reshape(-1, 3).T
    return model.branching.edges_between(parents, labels)


def _attributions_by_node(
    model: Model,
    classifiers: NodeViewClassifiers,
    documents: list[Document],
    visits: list[_Visit],
    n_words: int,
) -> dict[_Visit, Attribution]:
    """Where each parent has views of its own. One that had no examples has none, and adds nothing."""
    attributions = {visit: Attribution(0.0, 0.0, [], [], 0.0, {}, 0.0) for visit in visits}
    by_parent = defaultdict(list)
    for visit in visits:
        by_parent[visit.parent].append(visit)
    for parent, own in by_parent.items():
        if node := classifiers.nodes[parent]:
            visited, rows = np.unique([visit.row for visit in own], return_inverse=True)
            visitors = [documents[row] for row in visited]
            seen = node.channel.transform(visitors), np.ones(len(visitors), bool)
            attributor = Attributor(visitors, [Classifiers(node.channel, node.weights, *seen)])
            edges = _edges(model, own) - model.branching.first_edge[parent]
            attributions.update(zip(own, attributor.attributions(rows, edges, n_words), strict=True))
    return attributions
