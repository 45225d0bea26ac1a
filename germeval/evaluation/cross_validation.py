"""Cross-validation: each document is labelled by a model that never saw it."""

from collections.abc import Iterable, Sequence

import numpy as np

from germeval.compute.tasks import SERIAL, Runner
from germeval.corpus import Corpus
from germeval.decision import Decision
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.recipe import Recipe
from germeval.training import assign_folds, edition_groups
from germeval.training.pipeline import fit_model, report_gaps


def outer_folds(
    documents: Sequence[Document], corpus: Corpus, n_folds: int, seed: int | None = 0
) -> np.ndarray:
    """The fold of each of the `documents` that `corpus` was built from.

    With a seed, folds are random and editions of a book share one. With None, document i is in fold
    i mod `n_folds`. Either way, records with one id share a fold.
    """
    if n_folds < 2:
        raise InputError(f"--folds is {n_folds}. Give 2 or more.")
    groups = np.arange(len(corpus)) if seed is None else edition_groups(corpus.documents)
    if (n_groups := len(np.unique(groups))) < n_folds:
        raise InputError(
            f"{n_groups} different labelled documents cannot fill {n_folds} folds. Lower --folds."
        )
    by_id: dict[str, int] = {}
    if seed is not None:
        shuffled = assign_folds(groups, n_folds, seed).tolist()
        by_id = {document.id: fold for document, fold in zip(corpus.documents, shuffled, strict=True)}
    return np.array([by_id.setdefault(document.id, i % n_folds) for i, document in enumerate(documents)])


def cross_predict(
    documents: Sequence[Document],
    corpus: Corpus,
    folds: np.ndarray,
    recipe: Recipe,
    decision: Decision = Decision(),
    runner: Runner = SERIAL,
    *,
    all_scores: bool = False,
) -> list[Prediction]:
    """Predict each document, in order. Features, calibration and thresholds are fitted anew for each fold."""
    by_id = {document.id: fold for document, fold in zip(documents, folds, strict=True)}
    corpus_folds = np.array([by_id[document.id] for document in corpus.documents])
    if len(np.unique(corpus_folds)) < 2:
        raise InputError("All labelled documents fall in one fold. Leave out --no-shuffle.")
    report_gaps(corpus, recipe)
    predictions: dict[int, Prediction] = {}
    numbers = np.unique(folds)
    turns: Iterable[int] = runner.progress(numbers, "Folds", len(numbers)) if runner.progress else numbers
    # One fold at a time, with all the cores: memory stays that of one training.
    for fold in turns:
        model = fit_model(corpus.subset(np.flatnonzero(corpus_folds != fold)), recipe, runner)
        rows = np.flatnonzero(folds == fold).tolist()
        labelled = model.label([documents[i] for i in rows], decision, runner, all_scores=all_scores)
        predictions |= zip(rows, (prediction for _, prediction in labelled), strict=True)
    return [predictions[i] for i in range(len(documents))]
