"""A model's scores and labels for all the documents of a test, as matrices, and how good they are."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.compute.tasks import SERIAL, Runner
from germeval.corpus import Corpus, was_split
from germeval.decision import Decision
from germeval.decision.confidence import Confidence
from germeval.decision.results import Decided
from germeval.documents import Document
from germeval.matrices import LabelSets, Scores, label_sets
from germeval.metrics import Evaluation, Labelling
from germeval.metrics.overlap import Overlap
from germeval.model import Model, count_unscored, warn_of_unscored
from germeval.taxonomy import Taxonomy


def score_documents(model: Model, documents: Sequence[Document], runner: Runner = SERIAL) -> Scores:
    parts = model.map_batches(_score, None, documents, runner, description="Scoring")
    return _stacked([scores for _, scores in parts] or [model.score([]).scores])


def decide_documents(
    model: Model,
    documents: Sequence[Document],
    decision: Decision,
    runner: Runner = SERIAL,
    *,
    warns: bool = True,
) -> Decided:
    """It `warns` of documents that got no labels because the model knows nothing in them."""
    batches = model.map_batches(_decide, decision, documents, runner, description="Labelling")
    parts = [decided for _, decided in batches] or [_decide((model, decision), [])]
    scores = _stacked(part.scores for part in parts)
    if warns:
        warn_of_unscored(count_unscored(scores))
    confidence = Confidence(
        np.concatenate([part.confidence.mean for part in parts]),
        np.concatenate([part.confidence.is_acceptable for part in parts]),
    )
    labels, top_labels = _stacked(part.labels for part in parts), _stacked(part.top_labels for part in parts)
    return Decided(scores, labels, top_labels, confidence, parts[0].rules, parts[0].excluded)


def in_columns_of(wider: Taxonomy, model: Model, decided: Decided) -> Decided:
    """For gold documents whose taxonomy has further labels than the model's."""
    scores, labels, top = (widened(matrix, model.taxonomy, wider) for matrix in decided[:3])
    return decided._replace(scores=scores, labels=labels, top_labels=top)


def widened(matrix: csr_array, taxonomy: Taxonomy, wider: Taxonomy) -> csr_array:
    if wider is taxonomy:
        return matrix
    columns = np.array([wider.index[label] for label in taxonomy.labels])
    moved = csr_array((matrix.data, columns[matrix.indices], matrix.indptr), (matrix.shape[0], len(wider)))
    return moved.sorted_indices()


def add_scores(
    evaluation: Evaluation,
    model: Model,
    gold: Corpus,
    decided: Decided,
    *,
    all_scores: bool = True,
    top: int | None = None,
) -> Evaluation:
    """Count the model's labels for the documents of `gold`, just as if they had been written to a file.

    `all_scores` and `top` say which scores that file holds, for the measures at a rank.
    """
    mains = label_sets(
        [[main] if main >= 0 else [] for main in model.main_subjects(decided).tolist()], len(model.taxonomy)
    )
    decided = in_columns_of(gold.taxonomy, model, decided)
    probabilities = decided.shown_scores() if model.tuning.calibrated else None
    given = Labelling(
        labels=decided.labels,
        top=decided.top_labels,
        catalogued=gold.taxonomy.most_specific(decided.labels),
        probabilities=probabilities,
        ranked=decided.shown_scores(all_scores=all_scores, top=top) if model.tuning.calibrated else None,
        main=widened(mains, model.taxonomy, gold.taxonomy),
    )
    truth = Labelling.from_catalogued(gold.catalogued, gold.taxonomy, _gold_mains(gold))
    return evaluation.add(replace(truth, n_unknown=_count_unknown(gold)), given)


def evaluate_decided(model: Model, gold: Corpus, decided: Decided) -> dict[str, Any]:
    return add_scores(Evaluation(gold.taxonomy), model, gold, decided).result()


def micro_f1(model: Model, gold: Corpus, decided: Decided) -> float:
    """Over all levels, with each document counted by its weight."""
    overlap = Overlap.by_document(gold.truth, widened(decided.labels, model.taxonomy, gold.taxonomy))
    return float(Overlap(*(gold.weights @ counts for counts in overlap)).f1)


def _gold_mains(gold: Corpus) -> LabelSets:
    paths = [document.gold_main for document in gold.documents]
    found = {path: gold.taxonomy.find_one(path) if path else None for path in set(paths)}
    return label_sets([[] if (main := found[path]) is None else [main] for path in paths], len(gold.taxonomy))


def _count_unknown(gold: Corpus) -> np.ndarray:
    """How many labels of each document were skipped, as the taxonomy lacks them."""
    paths = {path for document in gold.documents for path in document.labels}
    unknown = {path for path in paths if not gold.taxonomy.find(path) or was_split(path, gold.taxonomy)}
    return np.array([len(unknown.intersection(document.labels)) for document in gold.documents], int)


def _score(job: tuple[Model, None], documents: list[Document]) -> Scores:
    return job[0].score(documents).scores


def _decide(job: tuple[Model, Decision], documents: list[Document]) -> Decided:
    model, decision = job
    return model.decide(model.score(documents, refine=decision.refine), decision)


def _stacked(batches: Iterable[csr_array]) -> csr_array:
    parts = list(batches)
    return parts[0] if len(parts) == 1 else vstack(parts, format="csr")
