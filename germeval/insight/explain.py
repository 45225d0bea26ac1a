"""Why a document got its labels: the path to each, the words behind each step, and similar documents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from germeval.calibration.votes import SPECIFIC
from germeval.decision import Decision
from germeval.documents import Document
from germeval.errors import InputError
from germeval.features.channels import Batch
from germeval.insight.credit import Shares, Source
from germeval.lcn.refitted import MarginScorer
from germeval.lcn.weights import NodeWeights
from germeval.model import Model
from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class Word:
    text: str
    """A word, a name or a number, as the document first spells it."""
    field: str
    """Where it first stands."""
    weight: float


@dataclass(frozen=True)
class Step:
    """One label, as the classifiers of its parent see it beside its siblings.

    `margin` is `bias` + `fields` + `whole_text`, and `fields` sum to the words listed + `other_words`.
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


@dataclass(frozen=True)
class Reason:
    label: str
    name: str
    given: bool
    path: list[Step]
    """From the top level down to the label; in a DAG, by its most probable parents."""


@dataclass(frozen=True)
class Similar:
    """A training document that voted, with its most specific labels."""

    id: str
    title: str
    view: str
    """In which it is similar, such as words, authors or isbn."""
    similarity: float
    labels: list[str]


@dataclass(frozen=True)
class Explanation:
    id: str
    labels: list[str]
    """As `predict` gives them."""
    calibrated: bool
    reasons: list[Reason]
    similar: list[Similar]


class _Classifier(NamedTuple):
    """One channel's classifiers at a parent, which `weights` knows by the number `parent`."""

    shares: Shares
    weights: NodeWeights
    parent: int


def explain(
    model: Model,
    document: Document,
    decision: Decision = Decision(),
    *,
    labels: Sequence[str] | None = None,
    n_words: int = 8,
    n_similar: int = 3,
) -> Explanation:
    """Explain the most specific labels given, best first, or the best label if none was given.

    `labels` asks for those with these ids instead, given or not. `n_similar` counts for each view.
    """
    taxonomy = model.taxonomy
    all_scores, top_scores = model.score([document])
    given = model.predictions([document], all_scores, top_scores, decision)[0].labels
    scores = dict(zip(all_scores.indices.tolist(), all_scores.data.tolist(), strict=True))
    wanted = _worth_explaining(given, scores, taxonomy) if labels is None else _indices(labels, taxonomy)
    if document.is_empty:
        return Explanation(document.id, given, model.tuning.calibrated, [], [])
    scorer = model.scorer
    batch = None if isinstance(scorer, MarginScorer) else Batch.of([document], scorer.witnesses.channels)
    paths = [_path(label, scores, taxonomy) for label in wanted]
    steps = {step.label: step for step in _steps(model, document, batch, paths, scores, n_words)}
    ids = taxonomy.labels
    reasons = [
        Reason(ids[label], taxonomy.names[label], ids[label] in given, [steps[ids[at]] for at in path])
        for label, path in zip(wanted, paths, strict=True)
    ]
    similar = _similar(model, batch, n_similar) if batch else []
    return Explanation(document.id, given, model.tuning.calibrated, reasons, similar)


def _worth_explaining(given: list[str], scores: dict[int, float], taxonomy: Taxonomy) -> list[int]:
    labels = [taxonomy.index[label] for label in given]
    implied = {parent for label in labels for parent in taxonomy.parents[label]}
    candidates = [label for label in labels if label not in implied] or scores
    return sorted(candidates, key=lambda label: -scores.get(label, -np.inf))[: None if given else 1]


def _indices(labels: Sequence[str], taxonomy: Taxonomy) -> list[int]:
    for label in labels:
        if label not in taxonomy.index:
            raise InputError(f"The model has no label with the id {label!r}.")
    return [taxonomy.index[label] for label in labels]


def _path(label: int, scores: dict[int, float], taxonomy: Taxonomy) -> list[int]:
    if not taxonomy.parents[label]:
        return [label]
    parent = max(taxonomy.parents[label], key=lambda parent: scores.get(parent, -np.inf))
    return [*_path(parent, scores, taxonomy), label]


def _steps(
    model: Model,
    document: Document,
    batch: Batch | None,
    paths: list[list[int]],
    scores: dict[int, float],
    n_words: int,
) -> Iterator[Step]:
    branching, taxonomy, scorer = model.branching, model.taxonomy, model.scorer
    below: dict[int, set[int]] = defaultdict(set)
    for path in paths:
        # With the flat policy, the root is the only parent.
        for parent, label in zip([0, *branching.parent_of_label[path[:-1]].clip(0)], path, strict=True):
            below[parent].add(label)
    channels = []
    if batch and not isinstance(scorer, MarginScorer):
        witnesses = scorer.witnesses
        channels = [
            (Shares.of(document, witnesses.channels[i], batch.matrices[i]), witnesses.weights[i])
            for i in np.flatnonzero(batch.present[0])
        ]
    for parent, labels in below.items():
        classifiers = [_Classifier(shares, weights, parent) for shares, weights in channels]
        if isinstance(scorer, MarginScorer) and (node := scorer.nodes[parent]):
            shares = Shares.of(document, node.channel, node.channel.transform([document]))
            classifiers = [_Classifier(shares, node.weights, 0)]
        children = np.searchsorted(branching.children_of(parent), list(labels)).tolist()
        sources = [source for each in classifiers for source in each.shares.sources]
        pushes = [each.shares.pushes(each.weights, each.parent, children) for each in classifiers]
        by_label = np.concatenate([np.zeros((0, len(labels))), *pushes]).T.tolist()
        for label, child, pushed in zip(labels, children, by_label, strict=True):
            bias = sum(float(w.biases[0, w.first_edge[at] + child]) for _, w, at in classifiers)
            named = taxonomy.labels[label], taxonomy.names[label]
            yield _step(*named, scores.get(label), bias, sources, pushed, n_words)


def _step(
    label: str,
    name: str,
    score: float | None,
    bias: float,
    sources: list[Source],
    pushes: list[float],
    n_words: int,
) -> Step:
    fields: dict[str, float] = defaultdict(float)
    weights: dict[str, float] = defaultdict(float)
    first: dict[str, tuple[str, str]] = {}
    whole_text = 0.0
    for (field, text), push in zip(sources, pushes, strict=True):
        if text is None:
            whole_text += push
        else:
            fields[field] += push
            weights[key := text.lower()] += push
            first.setdefault(key, (text, field))
    ranked = sorted(weights, key=weights.__getitem__)
    against = [Word(*first[key], weights[key]) for key in ranked[:n_words] if weights[key] < 0]
    in_favour = [Word(*first[key], weights[key]) for key in ranked[::-1][:n_words] if weights[key] > 0]
    others = sum(weights.values()) - sum(word.weight for word in (*in_favour, *against))
    margin = bias + sum(pushes)
    return Step(label, name, score, margin, bias, in_favour, against, others, dict(fields), whole_text)


def _similar(model: Model, batch: Batch, n_similar: int) -> list[Similar]:
    if not model.ids or isinstance(model.scorer, MarginScorer):
        return []
    found: dict[int, Similar] = {}
    for voter in model.scorer.witnesses.voters:
        if voter.view is None:
            continue
        nearest, ballots = voter.search(batch), voter.ballots
        for item, similarity in zip(nearest.items[0, :n_similar], nearest.similarities[0], strict=False):
            if similarity > 0 and item not in found:
                votes = slice(*ballots.indptr[item : item + 2])
                labels = ballots.indices[votes][ballots.data[votes] == SPECIFIC]
                ids = [model.taxonomy.labels[label] for label in labels]
                found[item] = Similar(model.ids[item], model.titles[item], voter.view, float(similarity), ids)
    return list(found.values())
