"""From what scikit-learn's users pass as X and sample_weight to documents."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from numbers import Number
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from germeval.documents import Document, MatrixRow
from germeval.errors import InputError
from germeval.formats import ReadOptions
from germeval.formats.frames import column_names, plain, records_of
from germeval.formats.misreads import checked
from germeval.formats.records import record_documents
from germeval.formats.relabel import Relabeller
from germeval.lcn.node_views import NodeViewClassifiers
from germeval.model import Model
from germeval.recipe import Recipe, ViewSettings
from germeval.taxonomy import LabelPath
from germeval.wording import counted

FEATURES = "features"
"""The field that holds a document's row, where X is a matrix."""


def as_matrix(X: Any) -> csr_array | None:
    """X as features, if it holds nothing but numbers."""
    if not (issparse(X) or _holds_numbers(X)):
        return None
    # A column whose cells are vectors.
    rows = list(X) if getattr(X, "ndim", 2) == 1 and not issparse(X) else X
    try:
        valid = check_array(rows, accept_sparse="csr", dtype=np.float32, input_name="X")
    except ValueError as error:
        raise InputError(str(error)) from None
    matrix = csr_array(valid, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _holds_numbers(X: Any) -> bool:
    if (names := column_names(X)) is not None:
        return bool(names and len(X)) and all(_is_number(next(iter(X[name]))) for name in names)
    if hasattr(X, "__array__"):
        array = X if hasattr(X, "dtype") else np.asarray(X)
        if getattr(array.dtype, "kind", "O") in "biufc":
            return array.ndim != 1 or not np.isnan(np.asarray(array)).all()  # Or a column of missing texts.
    first = next(iter(X), None) if isinstance(X, Sequence) or hasattr(X, "shape") else None
    return isinstance(first, list | tuple | np.ndarray) and len(first) > 0 and isinstance(first[0], Number)


def _is_number(cell: Any) -> bool:
    """A missing text is NaN too."""
    return isinstance(plain(cell.as_py() if hasattr(cell, "as_py") else cell), Number)


def for_matrix(recipe: Recipe) -> Recipe:
    """The recipe with one view of the features in place of its own. There is no text to find names in."""
    view = ViewSettings(kind="vectors", fields=(FEATURES,), votes=max(v.votes for v in recipe.views.values()))
    calibration = recipe.calibration.model_copy(update={"matches": False, "unseen": 0.0})
    return recipe.model_copy(update={"views": {FEATURES: view}, "top_views": {}, "calibration": calibration})


def matrix_width(model: Model) -> int | None:
    """The number of features, if the model was trained on a matrix."""
    if list(model.recipe.views) != [FEATURES] or model.recipe.views[FEATURES].kind != "vectors":
        return None
    classifiers = model.base_models.classifiers
    nodes = classifiers.nodes if isinstance(classifiers, NodeViewClassifiers) else []
    first, *_ = classifiers.channels or [node.channel for node in nodes if node]
    return first.views[FEATURES].n_features


def matrix_documents(matrix: csr_array) -> list[Document]:
    rows = (
        MatrixRow(matrix.indices[start:end], matrix.data[start:end], matrix.shape[1])
        for start, end in pairwise(matrix.indptr.tolist())
    )
    return [Document(str(i + 1), {FEATURES: row}, place=f"X, row {i}") for i, row in enumerate(rows)]


def as_documents(X: Any, options: ReadOptions) -> list[Document]:
    """X holds texts, dictionaries or Documents, or is a table."""
    if isinstance(X, str | bytes | os.PathLike | Mapping) or not (hasattr(X, "__iter__") or column_names(X)):
        raise InputError("X takes many documents: a list, a data frame, or read_documents(path) for a file.")
    records: list[Any] = list(map(_as_record, X) if column_names(X) is None else records_of(X))
    entries = ((f"X, row {i}", 0, record) for i, record in enumerate(records) if type(record) is dict)
    read = iter(list(checked(record_documents(entries, "X", options), options)))
    documents = [next(read) if type(record) is dict else record for record in records]
    for number, (record, document) in enumerate(zip(records, documents, strict=True), 1):
        if not document.id:
            documents[number - 1] = document = replace(record) if record is document else document
            document.id = str(number)
    return documents


def _as_record(item: Any) -> Document | dict[str, Any]:
    if isinstance(item, Document):
        return item
    if isinstance(item, Mapping):
        return {str(key): plain(value) for key, value in item.items()}
    if isinstance(item, np.ndarray) and item.shape == (1,):
        item = item[0]
    text = plain(item.as_py() if hasattr(item, "as_py") else item)
    if text is None or isinstance(text, str):
        return {"body": text}
    raise InputError(
        f"X holds a {type(item).__name__}. Give texts, dictionaries or Documents, or a matrix of numbers."
    )


def labelled(
    documents: Sequence[Document], labels: Sequence[tuple[LabelPath, ...]] | None, options: ReadOptions
) -> list[Document]:
    """Copies with these labels, if any are given, in place of their own; and relabelled."""
    if labels is not None and len(labels) != len(documents):
        raise InputError(
            f"X has {counted(len(documents), 'document')} and y has {len(labels):,}. Give labels for each."
        )
    copies: Iterable[Document] = map(replace, documents)
    if labels is not None:
        copies = (
            replace(d, labels=own, main=d.main if d.main in own else None, is_suggestion=False)
            for d, own in zip(documents, labels, strict=True)
        )
    return list(Relabeller(options).documents(copies) if options.relabel else copies)


def weighted(documents: list[Document], sample_weight: Any) -> list[Document]:
    """Without those whose weight is 0."""
    if sample_weight is None:
        return documents
    weights = np.asarray(sample_weight, float)
    if weights.ndim and weights.shape != (len(documents),):
        raise InputError(
            f"`sample_weight` has the shape {weights.shape}, and X has "
            f"{counted(len(documents), 'document')}. Give a number for each."
        )
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError("`sample_weight` takes finite weights from 0, and not all of them zero.")
    pairs = zip(documents, np.broadcast_to(weights, len(documents)).tolist(), strict=True)
    return [replace(document, weight=weight) for document, weight in pairs if weight]
