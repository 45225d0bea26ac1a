"""Which documents are most worth labelling next."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice

import numpy as np

from germeval.base_models.pool.graph import Graph
from germeval.base_models.pool.regression import NOISE
from germeval.base_models.pool.similarity import Vectors, pooled_views
from germeval.compute.tasks import Runner, batches
from germeval.decision import Decision
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.fingerprints import fingerprints_of
from germeval.matrices import Probabilities, entry_rows, keep_entries
from germeval.model import Model
from germeval.reviewing.cutoff import priority_of
from germeval.sampling import sample_texts
from germeval.wording import counted

log = logging.getLogger(__name__)

MOST_PICKED = 2500
MOST_CANDIDATES, MOST_LABELLED = 4000, 1000
"""The documents are picked from a random sample of so many, beside which so many labelled ones count."""
DOUBT_POWER = 3
"""A document's variance counts by this power of its doubt, which draws the picks to unsure regions."""


def pick(
    model: Model,
    documents: Iterable[Document],
    n: int = 50,
    decision: Decision = Decision(),
    runner: Runner = Runner(),
) -> list[tuple[Document, Prediction]]:
    """The documents whose labels would teach the model most about the others.

    Parameters
    ----------
    model : Model
        One that gives probabilities. It need not have seen any label.
    documents : iterable of Document
        To pick from. Those that the model was trained on with labels are never picked, and having them here
        steers the choice away from their like.
    n : int, default=50
        How many, up to 2,500.
    decision : Decision, default=Decision()
        How the suggestions are chosen.
    runner : Runner, default=Runner()
        Where the work is done: on all cores by default.

    Returns
    -------
    list of (Document, Prediction)
        The most useful first, each with the model's suggestions and the status "review".
    """
    if not 1 <= n <= MOST_PICKED:
        raise InputError(f"`n` is {n:,}. Pick 1 to {MOST_PICKED:,} documents, label them, and train again.")
    if model.stacker is None:
        raise InputError(
            f"Picking needs probabilities, and a model of the recipe {model.recipe.name} gives only margins. "
            "Train with the default recipe."
        )
    labelled: list[Document] = []
    # Each round draws another sample of a large file.
    seed = model.recipe.seed + (model.provenance.n_documents or 0)
    candidates = sample_texts(_unlabelled(model, documents, labelled, decision), MOST_CANDIDATES, seed)
    if len(candidates) < n:
        log.warning(
            "The files hold only %s that the model needs labels for, so fewer than %d are picked.",
            *(counted(len(candidates), "different text"), n),
        )
    if not candidates:
        return []
    pool = [*labelled, *candidates]
    vectors, doubts = _describe(model, pool, decision, runner)
    graph, links = Graph.build(vectors, fingerprints_of(pool), runner)
    chosen = least_variance(
        graph.gram(vectors, links)[1], doubts**DOUBT_POWER, len(labelled), min(n, len(candidates))
    )
    return [
        (
            document,
            replace(prediction, status="review", priority=priority_of(prediction)),
        )
        for document, prediction in model.label([pool[at] for at in chosen], decision, runner)
    ]


def _unlabelled(
    model: Model, documents: Iterable[Document], labelled: list[Document], decision: Decision
) -> Iterator[Document]:
    """Those whose labels the model could still learn. The first that it has learned go to `labelled`."""
    conditioner = model.stacker and model.stacker.conditioner
    for batch in batches(documents, Document.size, 20_000, 20_000_000):
        are_known, are_wanted = model.was_trained_on(batch), np.ones(len(batch), bool)
        if decision.refine:
            choices = model.choices(batch)
            are_wanted = (np.diff(choices.groups.indptr) > 0) | (np.diff(choices.given.indptr) == 0)
            if conditioner:
                are_known &= ~np.isin(fingerprints_of(batch), conditioner.open_fingerprints)
        yield from compress(batch, are_wanted & ~are_known)
        labelled += islice(compress(batch, are_wanted & are_known), MOST_LABELLED - len(labelled))


def _describe(
    model: Model, documents: Sequence[Document], decision: Decision, runner: Runner
) -> tuple[Vectors, np.ndarray]:
    parts = [found for _, found in model.map_batches(_describe_batch, decision, documents, runner)]
    vectors, doubts = zip(*parts, strict=True)
    return Vectors.joined(vectors), np.concatenate(doubts)


def _describe_batch(job: tuple[Model, Decision], documents: list[Document]) -> tuple[Vectors, np.ndarray]:
    model, decision = job
    predictions = model.base_predictions(documents, refine=decision.refine)
    vectors = Vectors.of(pooled_views(model.base_models.classifiers.channels), predictions.batch.matrices)
    scores = model.score_predictions(predictions).scores
    return vectors, _doubts(keep_entries(scores, scores.data < 1) if decision.refine else scores)


def _doubts(probabilities: Probabilities) -> np.ndarray:
    """For each document, the share of its expected labels that a draw from its probabilities would miss."""
    rows, values, n = entry_rows(probabilities), probabilities.data, probabilities.shape[0]
    return 1 - np.bincount(rows, values**2, n) / np.bincount(rows, values, n).clip(1e-9)


def least_variance(covariance: np.ndarray, importance: np.ndarray, n_known: int, n: int) -> list[int]:
    """Choose `n` items in turn: each time the one whose label most reduces the weighted variance of all.

    `covariance` is that of a Gaussian process, and the first `n_known` items are labelled already.
    """
    from threadpoolctl import threadpool_limits

    weights = importance[n_known:].astype(np.float32)
    chosen: list[int] = []
    with threadpool_limits(1):  # With more threads, BLAS may round differently.
        remaining = _given_the_first(covariance, n_known)
        variances, gains = remaining.diagonal().copy(), np.einsum("ij,ij,j->i", remaining, remaining, weights)
        factors = np.zeros((n, len(weights)), np.float32)
        for turn in range(n):
            worth = gains / (variances + NOISE)
            worth[chosen] = -np.inf
            chosen.append(best := int(worth.argmax()))
            # The covariance loses `factor` times itself. It is never rewritten, which would take far longer.
            earlier = factors[:turn]
            factor = (remaining[best] - earlier[:, best] @ earlier) / np.sqrt(variances[best] + NOISE)
            weighted = weights * factor
            gains += factor * (
                factor * (factor @ weighted) - 2 * (remaining @ weighted - earlier @ weighted @ earlier)
            )
            variances -= factor**2
            factors[turn] = factor
    return [n_known + item for item in chosen]


def _given_the_first(covariance: np.ndarray, n_known: int) -> np.ndarray:
    """The covariance of the other items, once the first are labelled."""
    known, between = covariance[:n_known, :n_known], covariance[:n_known, n_known:]
    solved = np.linalg.inv(known + np.float32(NOISE) * np.eye(n_known, dtype=np.float32)) @ between
    return covariance[n_known:, n_known:] - between.T @ solved
