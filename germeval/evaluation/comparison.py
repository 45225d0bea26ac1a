"""Scoring predictions against gold labels, in files or in memory."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from zipfile import is_zipfile

import numpy as np

from germeval.compute.tasks import Runner
from germeval.errors import InputError
from germeval.evaluation.matching import (
    NO_DOCUMENTS,
    NO_LABELS,
    Matcher,
    as_path,
    own_taxonomy,
    with_gold_paths,
)
from germeval.evaluation.records import SCORE, LabelFile
from germeval.formats import GivenLabels, ReadOptions, as_taxonomy, labels_in, sample_labels
from germeval.metrics import Evaluation, Labelling, PairedBootstrap, PairedMacroBootstrap
from germeval.taxonomy import LabelPath, Taxonomy
from germeval.wording import counted

if TYPE_CHECKING:
    from germeval.model import Model

log = logging.getLogger(__name__)

_REMEDY = "Pass `hierarchy`, with the taxonomy or the model."
MOST_MENTIONS = 200_000
"""The largest number of label assignments in a batch of documents from all files."""


def evaluate(
    gold: Any,
    predictions: Any,
    *,
    hierarchy: object = None,
    hierarchy_columns: Mapping[str, Any] | None = None,
    against: Any = None,
    skip_unknown: bool = False,
    options: ReadOptions = ReadOptions(),
    runner: Runner = Runner(),
) -> dict[str, Any]:
    """Score predictions against gold labels.

    Parameters
    ----------
    gold, predictions : str, Path or array-like
        Files in any formats that hold labels, with their ids in any order. Or the labels of each document,
        in the same order and in any shape that `TaxonomyClassifier.fit` takes as `y`.
    hierarchy : str, Path, Taxonomy, DiGraph, dict or Model, optional
        The taxonomy, or a model or its file. The files are then read as the model's training files were,
        and a gold path that the model lacks counts as missed, as in the report.
        Without it, the label paths spell it out.
    hierarchy_columns : dict, optional
        The roles of the columns in a taxonomy's file, as for `read_taxonomy`.
    against : str, Path or array-like, optional
        Other predictions, for a paired bootstrap test of the differences in micro-F1 and macro-F1.
    skip_unknown : bool, default=False
        Drop the labels that the taxonomy lacks, instead of stopping.
    options : ReadOptions, default=ReadOptions()
        How the files are read.
    runner : Runner, default=Runner()
        Where the work is done: on all cores by default.

    Returns
    -------
    dict
        What `germeval evaluate --json` prints.
    """
    if model := as_model(hierarchy):
        hierarchy, options = model.taxonomy, replace(options, remembered=model.remembered)
    taxonomy = (
        None
        if hierarchy is None
        else as_taxonomy(
            hierarchy,
            hierarchy_columns=hierarchy_columns,
            labels=sample_labels(partial(_labels, gold, options)),
        )
    )
    options = replace(options, taxonomy=taxonomy)
    sides = _sides({"gold": gold, "predictions": predictions, "against": against}, options)
    truth = _read("gold", sides.pop("gold"), replace(options, predictions=False), runner)
    if truth.row_of and not truth.n_documents:
        raise InputError(NO_DOCUMENTS)
    if not truth.places:
        raise InputError(f"{truth.name}: {NO_LABELS}")
    options = replace(options, predictions=True)
    systems = [_read(name, labels, options, runner, truth) for name, labels in sides.items()]
    for system in systems:
        _say_what_is_missing(truth, system)
    unplaced: list[int] = []
    if taxonomy is None:
        taxonomy, unplaced = own_taxonomy(truth, systems)
        _say_what_is_unknown(taxonomy, unplaced)
    elif model:
        taxonomy = with_gold_paths(taxonomy, map(as_path, truth.places))
    matchers = [Matcher(file, taxonomy, unplaced, skip_unknown=skip_unknown) for file in (truth, *systems)]
    return _compare(matchers, unplaced, runner)


def as_model(hierarchy: object) -> "Model | None":
    """The model, if `hierarchy` is one or names its file. The engine is slow to import, so that waits."""
    if isinstance(hierarchy, str | Path) and Path(hierarchy).is_file() and is_zipfile(hierarchy):
        from germeval.store import is_model_file, load_model

        return load_model(hierarchy) if is_model_file(Path(hierarchy)) else None
    return cast("Model", hierarchy) if hasattr(hierarchy, "base_models") else None


def _labels(gold: Any, options: ReadOptions) -> Iterable[Iterable[LabelPath]]:
    if isinstance(gold, str | os.PathLike):
        return labels_in(os.fspath(gold), options)
    return () if isinstance(gold, Iterator) else GivenLabels(gold, options).paths(lists_are_paths=False)


def _sides(given: dict[str, Any], options: ReadOptions) -> dict[str, str | GivenLabels]:
    """Files by their paths. Matrices of 0 and 1 share the names of their columns."""
    sides: dict[str, str | GivenLabels] = {
        name: os.fspath(labels)
        if isinstance(labels, str | os.PathLike)
        else GivenLabels(labels, options, name)
        for name, labels in given.items()
        if labels is not None or name != "against"
    }
    matrices = {n: s for n, s in sides.items() if isinstance(s, GivenLabels) and s.indicators is not None}
    for matrix in matrices.values():
        model = max(matrices, key=lambda name: matrices[name].has_names)
        matrix.name_like(matrices[model].names, model)
    return sides


def _read(
    name: str, labels: str | GivenLabels, options: ReadOptions, runner: Runner, gold: LabelFile | None = None
) -> LabelFile:
    if isinstance(labels, str):
        return LabelFile.read(labels, options, runner, gold)
    return LabelFile.of(name, labels.paths(), options, gold)


def _compare(matchers: list[Matcher], unplaced: list[int], runner: Runner) -> dict[str, Any]:
    """The matchers are those of the gold, of the predictions, and perhaps of a rival."""
    files, taxonomy = [matcher.file for matcher in matchers], matchers[0].taxonomy
    n_rows = files[0].n_documents
    step = 1 + MOST_MENTIONS * n_rows // sum(file.n_entries for file in files)
    taken = (
        [file.take(range(start, min(start + step, n_rows))) for file in files]
        for start in range(0, n_rows, step)
    )
    evaluation = Evaluation(taxonomy, unplaced)
    tests = {subtask: (PairedBootstrap(), PairedMacroBootstrap()) for subtask in ("subtask_a", "subtask_b")}
    unlabelled = n_rows - len(files[0].split_rows)
    for part, (truth, given, *rivals), n_labelled in runner.map(_score, (matchers, unplaced), taken):
        evaluation.merge(part)
        unlabelled -= n_labelled
        for rival in rivals:
            for test in tests["subtask_a"]:
                test.add(truth.top, given.top, rival.top)
            for test in tests["subtask_b"]:
                test.add(truth.labels, given.labels, rival.labels)
    if unlabelled:
        name = files[0].name
        log.warning(
            "%s: %s no labels, so any predicted labels count as wrong there.",
            name,
            counted(unlabelled, "document has", "documents have"),
        )
    result = evaluation.result()
    if unplaced and taxonomy.is_flat:
        del result["as_catalogued"]  # Nothing tells an ancestor from a label that was catalogued.
        result.pop("ranking", None)
    if len(files) > 2:
        result["against"] = {
            subtask: {**micro.result(), "macro_f1": macro.result()}
            for subtask, (micro, macro) in tests.items()
        }
    return result


def _score(
    job: tuple[list[Matcher], list[int]], taken: list[tuple[np.ndarray, np.ndarray]]
) -> tuple[Evaluation, list[Labelling], int]:
    """A batch's measures, each file's side of it, and how many of its gold documents have labels."""
    matchers, unplaced = job
    sides = [
        matcher.labelling(*of_file, is_gold=matcher is matchers[0])
        for matcher, of_file in zip(matchers, taken, strict=True)
    ]
    gold_entries, _ = taken[0]
    n_labelled = np.count_nonzero(np.bincount(gold_entries["row"][gold_entries["kind"] != SCORE]))
    return Evaluation(matchers[0].taxonomy, unplaced).add(sides[0], sides[1]), sides, int(n_labelled)


def _say_what_is_missing(gold: LabelFile, system: LabelFile) -> None:
    if missing := gold.n_documents - system.n_documents:
        log.warning(
            "%s lacks %s, which count as having no labels.", system.name, counted(missing, "gold document")
        )
    elif not system.places:
        log.warning("%s holds no labels.", system.name)


def _say_what_is_unknown(taxonomy: Taxonomy, unplaced: list[int]) -> None:
    if taxonomy.is_flat:
        log.warning("There is no `hierarchy` and no label is a path, so the labels are flat. %s", _REMEDY)
    elif unplaced:
        log.warning(
            "No path gives the ancestors of %s, such as %r. %s",
            *(counted(len(unplaced), "label"), taxonomy.labels[unplaced[0]], _REMEDY),
        )
