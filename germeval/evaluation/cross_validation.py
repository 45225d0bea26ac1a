"""Cross-validation: each document is labelled by a model that never saw it, at random or forward in time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import vstack

from germeval.compute.tasks import SERIAL, Runner
from germeval.corpus import Corpus, warn_of_split
from germeval.decision import Decision
from germeval.decision.predictions import check_top
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.evaluation.scoring import add_scores, decide_documents
from germeval.matrices import Scores
from germeval.metrics import Evaluation
from germeval.metrics.intervals import fold_interval
from germeval.recipe import Recipe
from germeval.reviewing.cutoff import PRECISIONS, check_precision, day_text, review_cutoff
from germeval.reviewing.delivery import Delivery
from germeval.stacking.horizon import publication_days
from germeval.training import assign_folds, edition_groups
from germeval.training.folds import Split, forward_splits
from germeval.training.pipeline import fit_model, report_gaps
from germeval.wording import counted


def outer_folds(
    documents: Sequence[Document], corpus: Corpus, n_folds: int, seed: int | None = 0
) -> np.ndarray:
    """The fold of each of the `documents` that `corpus` was built from.

    With a seed, folds are random and editions of a book share one. With None, document i is in fold
    i mod `n_folds`. Either way, records with one id share a fold.
    """
    if n_folds < 2:
        raise InputError(f"`folds` is {n_folds}. Give 2 or more.")
    groups = np.arange(len(corpus)) if seed is None else edition_groups(corpus.documents)
    if (n_groups := len(np.unique(groups))) < n_folds:
        found = counted(n_groups, "different labelled document")
        raise InputError(f"{found} cannot fill {n_folds} folds. Lower `folds`.")
    by_id: dict[str, int] = {}
    if seed is not None:
        shuffled = assign_folds(groups, n_folds, seed).tolist()
        by_id = {document.id: fold for document, fold in zip(corpus.documents, shuffled, strict=True)}
    return np.array([by_id.setdefault(document.id, i % n_folds) for i, document in enumerate(documents)])


@dataclass(frozen=True)
class Fold:
    split: Split
    """Rows of the corpus."""
    others: Sequence[Document] = ()
    """Records that the corpus left out. They are labelled for the output, and not scored."""
    period: tuple[str, str] | None = None
    """The first and the last date that are tested."""


def random_folds(documents: Sequence[Document], corpus: Corpus, n_folds: int, seed: int | None) -> list[Fold]:
    by_id = dict(zip((d.id for d in documents), outer_folds(documents, corpus, n_folds, seed), strict=True))
    of_corpus = np.array([by_id[document.id] for document in corpus.documents])
    if len(np.unique(of_corpus)) < 2:
        raise InputError("All labelled documents fall in one fold. Leave out `shuffle=False`.")
    usable = {document.id for document in corpus.documents}
    return [
        Fold(
            Split(np.flatnonzero(of_corpus != fold), np.flatnonzero(of_corpus == fold)),
            [d for d in documents if d.id not in usable and by_id[d.id] == fold],
        )
        for fold in sorted(set(by_id.values()))
    ]


def forward_folds(corpus: Corpus, n_folds: int) -> list[Fold]:
    """The newer half of the dated documents, in periods of about the same size."""
    if n_folds < 1:
        raise InputError(f"`folds` is {n_folds}. Give 1 or more.")
    days = publication_days(corpus.documents)
    splits = forward_splits(days, edition_groups(corpus.documents), int((days > 0).sum()) // 2, n_folds)
    if not splits:
        raise InputError(
            f"`forward=True` needs documents of different dates, and {np.count_nonzero(days):,} of "
            f'{len(days):,} have a date. Name the column of dates, as in `columns={{"published": NAME}}`.'
        )
    return [Fold(s, period=(day_text(days[s.test].min()), day_text(days[s.test].max()))) for s in splits]


class CrossValidation(NamedTuple):
    result: dict[str, Any]
    """What `germeval cv --json` prints."""
    predictions: dict[str, Prediction]
    """By id."""
    scores: Scores | None
    """If they were to be kept: all scores of the tested documents, in the order of the corpus."""


def cross_validate(
    corpus: Corpus,
    folds: Sequence[Fold],
    recipe: Recipe,
    decision: Decision = Decision(),
    runner: Runner = SERIAL,
    *,
    precisions: Sequence[float] = PRECISIONS,
    all_scores: bool = False,
    top: int | None = None,
    keeps_scores: bool = False,
) -> CrossValidation:
    """Everything is fitted anew for each fold."""
    check_top(top, all_scores)
    for precision in precisions:
        check_precision(precision)
    is_split = np.array([bool(document.one_of) for document in corpus.documents], bool)
    tested = np.concatenate([fold.split.test for fold in folds])
    warn_of_split(int(is_split[tested].sum()), len(tested))
    report_gaps(corpus, recipe)
    evaluation, by_fold, kept = Evaluation(corpus.taxonomy), [], []
    predictions: dict[str, Prediction] = {}
    totals = dict.fromkeys([None, *precisions] if recipe.is_calibrated else [], Delivery())
    turns: Iterable[Fold] = runner.progress(folds, "Folds", len(folds)) if runner.progress else folds
    # One fold at a time, with all the cores: memory stays that of one training.
    for fold in turns:
        model, gold = (
            fit_model(corpus.subset(fold.split.train), recipe, runner),
            corpus.subset(fold.split.test),
        )
        decided = decide_documents(model, gold.documents, decision, runner)
        kept += [decided.scores] if keeps_scores else []
        found = model.predictions(gold.documents, decided, all_scores=all_scores, top=top)
        others = [p for _, p in model.label(fold.others, decision, runner, all_scores=all_scores, top=top)]
        predictions |= {prediction.id: prediction for prediction in found + others}
        if is_split[fold.split.test].any():
            gold = gold.subset(np.flatnonzero(~is_split[fold.split.test]))
            decided = decide_documents(model, gold.documents, decision, runner)
            found = [predictions[document.id] for document in gold.documents]
        if not len(gold):
            continue
        own = add_scores(Evaluation(corpus.taxonomy), model, gold, decided, all_scores=all_scores, top=top)
        evaluation.merge(own)
        deliveries = {
            asked: Delivery.of(
                review_cutoff(model, asked, decision) if asked else None, gold, found, decided.labels
            )
            for asked in totals
        }
        totals = {asked: totals[asked] + deliveries[asked] for asked in totals}
        by_fold.append(_summary(fold, own, len(gold)) | _review(deliveries))
    result = {"folds": len(folds), **evaluation.result(), **_review(totals), "by_fold": by_fold}
    if len(by_fold) > 1:
        result["intervals"] = _intervals(by_fold)
    order = np.argsort(tested)
    return CrossValidation(result, predictions, vstack(kept, format="csr")[order] if kept else None)


def _summary(fold: Fold, evaluation: Evaluation, n_scored: int) -> dict[str, Any]:
    period = dict(zip(("from", "to"), fold.period or (), strict=False))
    sizes = {"training_documents": len(fold.split.train), "documents": n_scored}
    scores = {key: value for key, value in evaluation.result().items() if key != "by_label"}
    return period | sizes | {"f1": scores["subtask_b"]["f1"]} | scores


def _intervals(by_fold: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """For each measure of the subtasks, and for both F1 of each level that two folds have."""
    ratio = float(np.mean([fold["documents"] / fold["training_documents"] for fold in by_fold]))

    def over(rows: Sequence[dict[str, float]], measures: Iterable[str]) -> dict[str, Any]:
        return {measure: fold_interval([row[measure] for row in rows], ratio) for measure in measures}

    levels: dict[int, list[dict[str, float]]] = {}
    for row in (row for fold in by_fold for row in fold["by_level"] if row["gold"]):
        levels.setdefault(row["level"], []).append(row)
    subtasks = {key: over([f[key] for f in by_fold], by_fold[0][key]) for key in ("subtask_a", "subtask_b")}
    by_level = [
        {"level": level, **over(rows, ("f1", "macro_f1"))}
        for level, rows in sorted(levels.items())
        if len(rows) > 1
    ]
    return subtasks | {"by_level": by_level}


def _review(deliveries: dict[float | None, Delivery]) -> dict[str, Any]:
    """The key None stands for all documents, accepted or not."""
    if not deliveries:
        return {}
    whole = deliveries[None].result()
    return {
        "as_written": {key: whole[key] for key in ("precision", "expected_precision", "exactly_right")},
        "review": [{"asked": asked, **delivery.result()} for asked, delivery in deliveries.items() if asked],
    }
