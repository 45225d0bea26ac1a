"""The scores of all the documents of a test, as one matrix of documents × the model's labels."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.compute.tasks import SERIAL, Runner
from germeval.decision import Decision
from germeval.documents import Document, Prediction
from germeval.matrices import Scores
from germeval.model import Model, warn_of_empty


def score_documents(model: Model, documents: Sequence[Document], runner: Runner = SERIAL) -> Scores:
    return _stacked(model, runner.map(_score, model, list(model.batches(documents)), "Scoring"))


def label_and_score(
    model: Model, documents: Sequence[Document], decision: Decision, runner: Runner = SERIAL
) -> tuple[list[Prediction], Scores]:
    """What `Model.label` and `score_documents` give, from one pass. A prediction omits low scores."""
    done = list(runner.map(_label, (model, decision), list(model.batches(documents)), "Labelling"))
    warn_of_empty(sum(document.is_empty for document in documents))
    predictions = [prediction for batch, _ in done for prediction in batch]
    return predictions, _stacked(model, (scores for _, scores in done))


def _score(model: Model, documents: Sequence[Document]) -> Scores:
    return model.score(documents)[0]


def _label(job: tuple[Model, Decision], documents: Sequence[Document]) -> tuple[list[Prediction], Scores]:
    model, decision = job
    scores, top_scores = model.score(documents)
    return model.predictions(documents, scores, top_scores, decision), scores


def _stacked(model: Model, batches: Iterable[Scores]) -> Scores:
    return vstack([csr_array((0, len(model.taxonomy)), dtype=np.float32), *batches], format="csr")
