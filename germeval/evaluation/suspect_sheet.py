"""The training documents as rows of a review sheet, those with the most doubtful labels first."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from germeval.corpus import Corpus
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.evaluation.cross_validation import CrossValidation
from germeval.evaluation.suspects import label_doubts
from germeval.formats import LABEL_SEPARATOR, typed_label
from germeval.matrices import values_at
from germeval.recipe import Recipe
from germeval.reviewing.sheet import check_review_sheet
from germeval.taxonomy import Taxonomy


def check_suspect_sheet(path: Path, recipe: Recipe) -> None:
    """Refuse before the training what would fail after it."""
    check_review_sheet(path)
    if not recipe.is_calibrated:
        raise InputError(
            f"Ranking suspect labels needs probabilities, and the recipe {recipe.name} gives only margins. "
            "Use the default recipe."
        )


def suspect_rows(corpus: Corpus, validation: CrossValidation) -> Iterator[tuple[Document, Prediction]]:
    """Each with the catalogue's labels, its doubt as the priority, and the model's labels as a note.

    `validation` has tested every document and kept the scores. Documents that an editor has checked come
    last, or she would meet the same ones in each round.
    """
    assert validation.scores is not None
    taxonomy, truth = corpus.taxonomy, corpus.truth
    doubts, chances = label_doubts(truth, validation.scores, taxonomy), values_at(validation.scores, truth)
    is_checked = np.array([document.is_checked for document in corpus.documents])
    for row in np.lexsort((-doubts, is_checked)).tolist():
        document, entries = corpus.documents[row], slice(*truth.indptr[row : row + 2])
        labels, models = truth.indices[entries].tolist(), validation.predictions[document.id]
        ids = [taxonomy.labels[label] for label in labels]
        main = taxonomy.find_one(document.main) if document.main else None
        catalogued = Prediction(
            document.id,
            ids,
            top_labels=[id for id, label in zip(ids, labels, strict=True) if label < taxonomy.n_top],
            scores=models.scores
            | dict(zip(ids, chances[entries].astype(float).round(6).tolist(), strict=True)),
            main=None if main is None else taxonomy.labels[main],
            priority=round(float(doubts[row]), 4),
            notes={"alternative": _as_typed(models.labels, taxonomy)},
        )
        yield document, catalogued


def _as_typed(ids: list[str], taxonomy: Taxonomy) -> str:
    """The most specific labels, in a form that an editor can copy into her cell."""
    labels = [taxonomy.index[id] for id in ids]
    implied = taxonomy.ancestors(*labels)
    specific = (label for label in labels if label not in implied)
    return LABEL_SEPARATOR.join(typed_label(taxonomy.names[at], taxonomy.labels[at]) for at in specific)
