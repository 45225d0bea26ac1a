"""From the arguments of `fit` to a corpus, and to the shape in which predictions go back."""

from collections.abc import Iterable, Sized
from dataclasses import replace
from typing import Any, NamedTuple

from scipy.sparse import issparse

from germeval.corpus import Corpus, build_corpus
from germeval.documents import Document
from germeval.errors import InputError
from germeval.estimators.inputs import (
    as_documents,
    as_matrix,
    for_matrix,
    labelled,
    matrix_documents,
    vector_fields,
    weighted,
)
from germeval.estimators.outputs import Choices, Indicators, Lists, Output, are_paths
from germeval.formats import GivenLabels, LabelReader, ReadOptions, Relabeller
from germeval.recipe import Recipe
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy


class TrainingSet(NamedTuple):
    corpus: Corpus
    recipe: Recipe
    """Where X is a matrix, with one view of it in place of its own."""
    output: Output


def training_set(
    X: Any,
    y: Any,
    sample_weight: Any,
    recipe: Recipe,
    options: ReadOptions,
    *,
    skip_unknown: bool,
    one_branch: bool,
    scheme: str,
    unlabelled: Any,
    refine: bool,
) -> TrainingSet:
    """`options` holds the taxonomy, if the user gave one."""
    if X is None and unlabelled is None:
        raise InputError("Give labelled documents as X, or others as `unlabelled`.")
    if X is None or (isinstance(X, Sized) and not issparse(X) and not len(X) and unlabelled is not None):
        X, y = [], None
    taxonomy, matrix = options.taxonomy, as_matrix(X)
    given = None if y is None else GivenLabels(y, options)
    cells = (given and given.cells) or []
    has_paths = taxonomy is None and are_paths(cells)
    columns = _indicator_columns(given, options) if given else []
    if columns and taxonomy is None:
        taxonomy = _spelled_out(columns)
        options = replace(options, taxonomy=taxonomy)
    if matrix is None:
        documents = as_documents(
            X, replace(options, levels=()) if given else options, vectors=vector_fields(recipe)
        )
    elif taxonomy is None and float in map(type, cells):
        raise InputError("y is continuous. Give classes; write codes such as 86.2 as text.")
    else:
        documents, recipe = matrix_documents(matrix), for_matrix(recipe)
    documents = labelled(documents, given.paths(lists_are_paths=has_paths) if given else None, options)
    if taxonomy is None and given and (given.levels or has_paths):
        # Levels are in order by definition. A file's paths would be checked for being upside down.
        taxonomy = _spelled_out(path for document in documents for path in document.labels)
    corpus = build_corpus(
        weighted(documents, sample_weight),
        taxonomy,
        skip_unknown=skip_unknown,
        one_branch=one_branch,
        scheme=scheme,
        refine=refine,
        unlabelled=_unlabelled(unlabelled, recipe, options),
    )
    if columns:
        names = list(map(PATH_SEPARATOR.join, columns))
        return TrainingSet(corpus, recipe, Indicators.of(names, columns, corpus))
    # After relabelling, the values of `y` are no longer the labels.
    choices = Choices.of(given, documents, corpus.taxonomy) if given and not options.relabel else None
    return TrainingSet(corpus, recipe, choices or Lists.of(corpus.taxonomy, cells, has_paths=has_paths))


def _unlabelled(X: Any, recipe: Recipe, options: ReadOptions) -> list[Document]:
    if X is None:
        return []
    if as_matrix(X) is not None:
        raise InputError(
            "`unlabelled` holds only numbers. It takes texts, to compare with the labels' names."
        )
    return as_documents(X, options.without_labels(), vectors=vector_fields(recipe))


def _spelled_out(paths: Iterable[LabelPath]) -> Taxonomy:
    return replace(Taxonomy.from_paths(dict.fromkeys(paths)), is_inferred=True)


def _indicator_columns(given: GivenLabels, options: ReadOptions) -> list[LabelPath]:
    if given.indicators is None:
        return []
    if options.taxonomy is not None and not given.has_names:
        raise InputError("The columns of y have no names. Give lists of labels, or a data frame.")
    paths = list(map(LabelReader(options.taxonomy).label, given.names))
    if not options.relabel:
        return paths
    relabeller = Relabeller(options)
    return list(dict.fromkeys(new for path in paths for new in relabeller.replace(path)))
