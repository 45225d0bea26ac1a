"""Whether retraining helped, judged on the training documents that the old model lacks."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from germeval.compute.tasks import SERIAL, Runner
from germeval.corpus import Corpus
from germeval.decision import Decision
from germeval.documents import Document
from germeval.evaluation.scoring import decide_documents
from germeval.formats import ReadOptions, Relabeller
from germeval.matrices import LabelSets, label_sets
from germeval.metrics import PairedBootstrap
from germeval.model import Model
from germeval.recipe import Recipe
from germeval.taxonomy import LabelPath, Taxonomy
from germeval.training import assign_folds, edition_groups
from germeval.training.pipeline import fit_model
from germeval.wording import counted

log = logging.getLogger(__name__)

LEAST_WORKS = 30
"""A bootstrap interval from fewer is too narrow."""
FOLDS = 3


def compare_with_old(
    old: Model, corpus: Corpus, recipe: Recipe, options: ReadOptions = ReadOptions(), runner: Runner = SERIAL
) -> dict[str, Any]:
    """Micro-F1 of `old`, and of `recipe` trained on `corpus`, as `germeval train --against --json` prints it.

    Only the new documents are held out, a fold at a time. The folds of training's own calibration would not
    do: each lacks a fifth of the old documents too, which costs more than a season's titles bring.
    """
    groups = edition_groups(corpus.documents)
    is_new = ~np.isin(groups, groups[may_know(old, corpus.documents)])
    # Nobody knows which successor of a split label is right.
    new_rows = np.flatnonzero(is_new & np.array([not d.one_of for d in corpus.documents], bool))
    works, work_of_row = np.unique(groups[new_rows], return_inverse=True)
    if len(works) < LEAST_WORKS:
        return {"verdict": "too_few", "documents": len(new_rows)}
    old_labels = _old_labels(old, corpus, new_rows, options, runner)
    folds, test = assign_folds(work_of_row, FOLDS, recipe.seed), PairedBootstrap()
    # An editor who confirms a suggestion makes the old model right, whatever she would have chosen.
    is_checked = np.array([corpus.documents[row].is_checked for row in new_rows.tolist()])
    is_confirmed = is_checked & (np.diff((corpus.truth[new_rows] != old_labels).indptr) == 0)
    without_confirmed = PairedBootstrap()
    turns: Iterable[int] = (
        runner.progress(range(FOLDS), "Comparing", FOLDS) if runner.progress else range(FOLDS)
    )
    for fold in turns:
        own = np.flatnonzero(folds == fold)
        model = fit_model(corpus.subset(np.delete(np.arange(len(corpus)), new_rows[own])), recipe, runner)
        gold = corpus.subset(new_rows[own])
        labels = decide_documents(model, gold.documents, Decision(), runner).labels
        test.add(gold.truth, labels, old_labels[own])
        if len(rest := np.flatnonzero(~is_confirmed[own])):
            without_confirmed.add(gold.truth[rest], labels[rest], old_labels[own[rest]])
    result, n_confirmed = test.result(), int(is_confirmed.sum())
    verdict = "better" if result["low"] > 0 else "worse" if result["high"] < 0 else "unclear"
    if n_confirmed and (verdict == "worse" or (verdict == "unclear" and is_confirmed.mean() > 0.5)):
        # Those titles favour the old model, and the others the new. Only a loss on both is beyond doubt.
        is_worse = len(new_rows) - n_confirmed >= LEAST_WORKS and without_confirmed.result()["high"] < 0
        verdict = verdict if is_worse else "undecided"
    return {"verdict": verdict, "documents": len(new_rows), "confirmed": n_confirmed, **result}


def may_know(old: Model, documents: Sequence[Document]) -> np.ndarray:
    """Without fingerprints a title must do, since an id may be only a position in another file."""
    titles = set(old.titles.titles if old.titles and old.fingerprints is None else ())
    return old.was_trained_on(documents) | np.array([d.caption in titles for d in documents], bool)


def _old_labels(
    old: Model, corpus: Corpus, rows: np.ndarray, options: ReadOptions, runner: Runner
) -> LabelSets:
    """What the old model gives these documents, in the labels that the corpus has now."""
    decided = decide_documents(old, corpus.subset(rows).documents, Decision(), runner)
    given, taxonomy = old.taxonomy.most_specific(decided.labels), corpus.taxonomy
    relabeller, is_used = Relabeller(replace(options, taxonomy=taxonomy)), corpus.label_counts > 0
    successors: list[list[int]] = [[] for _ in old.taxonomy.labels]
    lost = []
    for label in np.unique(given.indices).tolist():
        spellings = _spellings(old.taxonomy, label)
        paths = next((new for path in spellings if (new := relabeller.replace(path)) != (path,)), None)
        found = [_find(taxonomy, [path]) for path in paths] if paths else [_find(taxonomy, spellings)]
        if paths == ():
            # A label below a dropped one lives on where documents give it without its path.
            found = [(same, is_exact) for same, is_exact in found if is_exact and is_used[same].all()]
        successors[label] = [successor for labels, _ in found for successor in labels]
        if not all(is_exact for _, is_exact in found):
            lost.append(old.taxonomy.names[label])
    if lost:
        log.warning(
            "The old model predicts %s no longer in the taxonomy, such as %r. The comparison uses the "
            "nearest remaining ancestor instead. If labels were renamed, pass `relabel`.",
            *(counted(len(lost), "label that is", "labels that are"), lost[0]),
        )
    return taxonomy.close(given @ label_sets(successors, len(taxonomy)))


def _spellings(taxonomy: Taxonomy, label: int) -> list[LabelPath]:
    path = taxonomy.path(label)
    spelled = (taxonomy.labels, taxonomy.notations, taxonomy.names)
    return [tuple(words[step] for step in path) for words in spelled if words and words[label]]


def _find(taxonomy: Taxonomy, spellings: list[LabelPath]) -> tuple[list[int], bool]:
    """The label, even if it was moved, and True; or else its nearest ancestor that is left, if any."""
    depth = len(spellings[0])
    for end in range(depth, 0, -1):
        for path in (path[start:end] for start in range(end) for path in spellings):
            if (label := taxonomy.find_one(path)) is not None:
                return [label], end == depth
    return [], False
