"""Precision, recall and F1 of subtask B against the threshold."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from germeval.compute.tasks import SERIAL, Runner
from germeval.corpus import Corpus
from germeval.decision import Tuning
from germeval.decision.probabilistic import probabilistic_threshold
from germeval.decision.threshold import Sweep, apply_threshold, sweep
from germeval.errors import InputError
from germeval.evaluation.scoring import score_documents, widened
from germeval.features.channels import metadata_fields
from germeval.features.lacks import lacks_of
from germeval.matrices import LabelSets, Scores, entry_rows
from germeval.metrics import micro_scores
from germeval.model import Model
from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class Curve:
    sweep: Sweep
    threshold: float
    """The one in use."""
    at_threshold: dict[str, float]
    """What the model scores with it. That may lie off the curve, as it is lower for incomplete documents."""
    pt_f1: dict[str, float] | None
    """What probabilistic thresholding scores. None for a model that gives margins."""
    documents: int
    out_of_fold: bool


def threshold_curve(
    model: Model, gold: Corpus | None = None, runner: Runner = SERIAL, *, threshold: float | None = None
) -> Curve:
    """On documents from `gold_corpus`, or else on the out-of-fold scores that the model kept."""
    if gold is not None:
        return gold_curve(model, gold, score_documents(model, gold.documents, runner), threshold)
    tuning = model.tuning
    if tuning.held_out is None:
        raise InputError("This model keeps no out-of-fold scores. Give a labelled test file.")
    probabilities, truth = tuning.held_out.probabilities, tuning.held_out.truth
    return _curve(probabilities, truth, model.taxonomy, tuning, threshold, out_of_fold=True)


def gold_curve(model: Model, gold: Corpus, scores: Scores, threshold: float | None = None) -> Curve:
    """From the model's `scores` of the gold documents, whose taxonomy may have further labels."""
    scores = widened(scores, model.taxonomy, gold.taxonomy)
    lacks = lacks_of(gold.documents, metadata_fields(model.base_models.classifiers.channels))
    factors = model.tuning.factors_for(lacks) if threshold is None else 1.0
    return _curve(scores, gold.truth, gold.taxonomy, model.tuning, threshold, factors=factors)


def _curve(
    scores: Scores,
    truth: LabelSets,
    taxonomy: Taxonomy,
    tuning: Tuning,
    threshold: float | None,
    *,
    out_of_fold: bool = False,
    factors: float | np.ndarray = 1.0,
) -> Curve:
    threshold = tuning.threshold if threshold is None else threshold
    if not tuning.calibrated:
        scores = _lifted(scores, taxonomy)

    def scored(given: LabelSets) -> dict[str, float]:
        return micro_scores(truth, taxonomy.close(given))

    return Curve(
        sweep(scores, truth, [threshold]),
        threshold,
        at_threshold=scored(apply_threshold(scores, threshold * factors)),
        pt_f1=scored(probabilistic_threshold(scores, "f1")) if tuning.calibrated else None,
        documents=truth.shape[0],
        out_of_fold=out_of_fold,
    )


def _lifted(margins: Scores, taxonomy: Taxonomy) -> Scores:
    """Give each label the best margin at or below it, as a label that passes brings its ancestors."""
    lineages = taxonomy.lineage[margins.indices]
    entries = entry_rows(lineages)
    entries_by_margin = np.argsort(-margins.data[entries], kind="stable")
    entries, columns = entries[entries_by_margin], lineages.indices[entries_by_margin]
    rows = entry_rows(margins)[entries]
    _, best = np.unique(rows.astype(np.int64) * len(taxonomy) + columns, return_index=True)
    return csr_array((margins.data[entries[best]], (rows[best], columns[best])), margins.shape)
