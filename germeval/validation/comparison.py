"""Scoring a file of predictions against a file of gold labels."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from germeval.corpus import Corpus
from germeval.documents import Prediction
from germeval.errors import InputError
from germeval.formats import ReadOptions
from germeval.formats.taxonomies import as_taxonomy
from germeval.metrics import Evaluation, Labelling, PairedBootstrap
from germeval.tasks import Progress, batches
from germeval.taxonomy import Taxonomy
from germeval.validation.matching import NO_LABELS, Matcher, own_taxonomy
from germeval.validation.records import LabelFile

log = logging.getLogger(__name__)

BATCH = 2000
_DEFAULTS = ReadOptions()


def evaluate(
    gold: Path | str,
    predictions: Path | str,
    *,
    hierarchy: object = None,
    against: Path | str | None = None,
    skip_unknown: bool = False,
    options: ReadOptions = _DEFAULTS,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """What `germeval evaluate --json` prints. The files may be in any formats, and in any order of ids."""
    taxonomy = None if hierarchy is None else as_taxonomy(hierarchy)
    options = replace(options, taxonomy=taxonomy)
    truth = LabelFile.read(gold, options, progress=progress)
    if not truth.places:
        raise InputError(f"{truth.name}: {NO_LABELS}")
    systems = [
        LabelFile.read(path, options, predictions=True, progress=progress)
        for path in (predictions, against)
        if path
    ]
    return compare(truth, *systems, taxonomy=taxonomy, skip_unknown=skip_unknown)


def compare(
    gold: LabelFile,
    predicted: LabelFile,
    other: LabelFile | None = None,
    *,
    taxonomy: Taxonomy | None = None,
    skip_unknown: bool = False,
) -> dict[str, Any]:
    """Score `predicted`, and test it against `other`."""
    systems = [predicted, other] if other else [predicted]
    for system in systems:
        _check_ids(gold, system)
    unplaced: list[int] = []
    if taxonomy is None:
        taxonomy, unplaced = own_taxonomy(gold, systems)
        _say_what_is_unknown(taxonomy, unplaced)
    matchers = [Matcher(file, taxonomy, unplaced, skip_unknown=skip_unknown) for file in (gold, *systems)]
    evaluation = Evaluation(taxonomy, unplaced)
    tests = {"subtask_a": PairedBootstrap(), "subtask_b": PairedBootstrap()}
    unlabelled = 0
    for ids in batches(gold.offsets, len, BATCH, 1_000_000):
        records = [gold[id] for id in ids]
        unlabelled += sum(not (record.labels or record.top_labels) for record in records)
        truth = matchers[0].labelling(records, is_gold=True)
        given, *others = (matcher.labelling([matcher.file[id] for id in ids]) for matcher in matchers[1:])
        evaluation.add(truth, given)
        for rival in others:
            tests["subtask_a"].add(truth.top, given.top, rival.top)
            tests["subtask_b"].add(truth.labels, given.labels, rival.labels)
    if unlabelled:
        log.warning("%s: %d documents have no labels, so any given to them are wrong.", gold.name, unlabelled)
    result = evaluation.result()
    if unplaced and taxonomy.is_flat:
        del result["as_catalogued"]  # Nothing tells an ancestor from a label that was catalogued.
    if other:
        result["against"] = {subtask: test.result() for subtask, test in tests.items()}
    return result


def score_predictions(corpus: Corpus, predictions: Iterable[Prediction]) -> dict[str, Any]:
    """Score those predictions that are about the corpus's documents."""
    by_id = {prediction.id: prediction for prediction in predictions}
    predicted = LabelFile.from_predictions(by_id[document.id] for document in corpus.documents)
    given = Matcher(predicted, corpus.taxonomy).labelling([predicted[id] for id in predicted.offsets])
    gold = Labelling.from_catalogued(corpus.catalogued, corpus.taxonomy)
    return Evaluation(corpus.taxonomy).add(gold, given).result()


def _check_ids(gold: LabelFile, system: LabelFile) -> None:
    """As the organisers' scorer does: stop at an unknown id, and count a missing one as no labels."""
    for id in system.offsets:
        if id not in gold.offsets:
            raise InputError(
                f"{system[id].place}: the id {id} is not in {gold.name}. "
                "Give the gold labels of the documents that were predicted."
            )
    if missing := len(gold.offsets) - len(system.offsets):
        log.warning("%s lacks %d gold documents. They count as having no labels.", system.name, missing)
    elif not system.places:
        log.warning("%s holds no labels.", system.name)


def _say_what_is_unknown(taxonomy: Taxonomy, unplaced: list[int]) -> None:
    if taxonomy.is_flat:
        log.warning("There is no --hierarchy and no label is a path, so the labels are flat.")
    elif unplaced:
        log.warning(
            "%d labels, such as %r, are in no path, so their ancestors are unknown. Pass --hierarchy.",
            *(len(unplaced), taxonomy.labels[unplaced[0]]),
        )
