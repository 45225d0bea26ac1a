"""From what scikit-learn's users pass as X and sample_weight to documents."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from numbers import Number
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from germeval.base_models.lcn.node_views import NodeViewClassifiers
from germeval.documents import USUAL_FIELDS, Document, MatrixRow, make_document
from germeval.errors import InputError
from germeval.formats import (
    ReadOptions,
    Relabeller,
    column_names,
    columns_of,
    frame_documents,
    plain,
    record_documents,
    refuse_garbled,
    values_of,
)
from germeval.model import Model
from germeval.places import Place
from germeval.recipe import Recipe, ViewSettings
from germeval.taxonomy import LabelPath
from germeval.wording import counted

FEATURES = "features"
"""The field that holds a document's row, where X is a matrix."""


def as_matrix(X: Any) -> csr_array | None:
    """X as features, if it holds nothing but numbers."""
    if (numbers := X if issparse(X) else _numbers(X)) is None:
        return None
    try:
        valid = check_array(numbers, accept_sparse="csr", dtype=np.float32, input_name="X")
    except ValueError as error:
        raise InputError(str(error)) from None
    matrix = csr_array(valid, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _numbers(X: Any) -> Any:
    """X in a form that `check_array` takes, or None if it holds something else."""
    if (names := column_names(X)) is not None:
        if not (names and all(isinstance(_first_filled(X[name]), Number) for name in names)):
            return None
        # Arrow and Hugging Face may have an index among their columns.
        is_arrow = hasattr(type(X), "column_names")
        return np.array([values_of(X[name]) for name in names], float).T if is_arrow else X
    if hasattr(X, "__array__") and not (hasattr(X, "dtype") or hasattr(X, "to_pylist")):
        X = np.asarray(X)
    if getattr(getattr(X, "dtype", None), "kind", "O") in "biufc":
        return (
            X if X.ndim != 1 or not np.isnan(np.asarray(X)).all() else None
        )  # Or a column of missing texts.
    first = _first_filled(X) if isinstance(X, Sequence) or hasattr(X, "__array__") else None
    is_vector = isinstance(first, list) and isinstance(_first_filled(first), Number)
    return values_of(X) if is_vector else None


def _first_filled(column: Any) -> Any:
    """A missing text is NaN, as a missing number is."""
    return next((cell for cell in map(plain, column) if cell is not None), None)


def feature_names(X: Any) -> np.ndarray | None:
    """The names of a table's columns, if all are text, as scikit-learn has it."""
    names = column_names(X)
    return np.array(names, object) if names and all(isinstance(name, str) for name in names) else None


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


def as_documents(
    X: Any, options: ReadOptions, *, only: Collection[str] | None = None, vectors: Collection[str] = ()
) -> list[Document]:
    """X holds texts, dictionaries or Documents, or is a table. `frame_documents` explains the keywords."""
    if isinstance(X, str | bytes | os.PathLike | Mapping) or not (hasattr(X, "__iter__") or column_names(X)):
        raise InputError("X takes many documents: a list, a data frame, or read_documents(path) for a file.")
    items = None if column_names(X) is not None else values_of(X)
    if only is not None and items and set(map(type, items)) == {str}:  # Plain texts need no table.
        texts = (
            make_document("", {"body": text}, place=Place("X", i, "row")) for i, text in enumerate(items)
        )
        documents = list(refuse_garbled(texts, options, is_file=False))
    elif (columns := columns_of(X) if items is None else _as_columns(items)) is not None:
        read = frame_documents(columns, "X", options, only=only, vectors=vectors)
        documents = list(refuse_garbled(iter(read), options, is_file=False))
    else:
        records = list(map(_as_record, items or ()))
        entries = ((f"X, row {i}", 0, record) for i, record in enumerate(records) if type(record) is dict)
        rest = iter(list(refuse_garbled(record_documents(entries, "X", options), options, is_file=False)))
        # The user's own are not changed.
        documents = [(r if r.id else r.copy()) if isinstance(r, Document) else next(rest) for r in records]
    for number, document in enumerate(documents, 1):
        if not document.id:
            document.id = str(number)
    return documents


def _as_columns(items: list[Any]) -> dict[str, list[Any]] | None:
    """Texts, or dictionaries that all have the same keys, are a table."""
    kinds = set(map(type, items))
    if kinds == {dict} and items[0] and len(set(map(tuple, items))) == 1:
        return {str(key): [record[key] for record in items] for key in items[0]}
    if any(issubclass(kind, Mapping | Document) for kind in kinds):
        return None
    return {"body": items if kinds == {str} else list(map(_as_text, items))}


def _as_record(item: Any) -> Document | dict[str, Any]:
    if isinstance(item, Document):
        return item
    if isinstance(item, Mapping):
        return {str(key): plain(value) for key, value in item.items()}
    return {"body": _as_text(item)}


def _as_text(item: Any) -> str | None:
    text = plain(item)
    if type(text) is list and len(text) == 1:  # A row of an array with one column.
        (text,) = text
    if text is None or isinstance(text, str):
        return text
    raise InputError(
        f"X holds a {type(item).__name__}. Give texts, dictionaries, Documents or a data frame, or a matrix "
        "of numbers."
    )


def vector_fields(recipe: Recipe) -> set[str]:
    return {view.fields[0] for view in recipe.views.values() if view.kind == "vectors"}


def scored_fields(recipe: Recipe) -> set[str]:
    """All that a model looks at in a document."""
    views = (*recipe.views.values(), *recipe.top_views.values())
    return {*USUAL_FIELDS, *(field for view in views for field in view.fields)}


def labelled(
    documents: Sequence[Document], labels: Sequence[tuple[LabelPath, ...]] | None, options: ReadOptions
) -> list[Document]:
    """Copies with these labels, if any are given, in place of their own; and relabelled."""
    if labels is not None and len(labels) != len(documents):
        raise InputError(
            f"X has {counted(len(documents), 'document')} and y has {len(labels):,}. Give labels for each."
        )
    copies = [document.copy() for document in documents]
    for document, own in zip(copies, labels or (), strict=False):
        document.labels, document.is_suggestion = own, False
        if document.main not in own:
            document.main = None
    return list(Relabeller(options).documents(copies)) if options.relabel else copies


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
        raise InputError("`sample_weight` must be finite and non-negative, and not all zero.")
    pairs = zip(documents, np.broadcast_to(weights, len(documents)).tolist(), strict=True)
    return [replace(document, weight=weight) for document, weight in pairs if weight]
