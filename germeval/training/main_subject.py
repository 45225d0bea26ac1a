"""Learning which of a document's labels is its main subject."""

from collections.abc import Sequence

import numpy as np

from germeval.corpus import Corpus
from germeval.documents import Document
from germeval.matrices import LabelSets, label_sets
from germeval.taxonomy import Taxonomy

PRIOR_DOCUMENTS = 4
"""Each label starts with this many documents of the average rate, so a rare one stays near that."""


def given_mains(documents: Sequence[Document], taxonomy: Taxonomy) -> LabelSets:
    """The main subject of each document whose file gives one that the taxonomy has."""
    found = {path: taxonomy.find_one(path) for path in {document.main for document in documents} if path}
    mains = [found[document.main] if document.main else None for document in documents]
    return label_sets([[] if main is None else [main] for main in mains], len(taxonomy))


def fit_main_rates(corpus: Corpus) -> np.ndarray | None:
    """How often each label is the main subject where it is one of several. None if no document tells."""
    if not any(document.main for document in corpus.documents):
        return None
    specific = corpus.taxonomy.most_specific(corpus.catalogued)
    mains = given_mains(corpus.documents, corpus.taxonomy).multiply(specific)
    telling = np.flatnonzero((mains.sum(axis=1) > 0) & (specific.sum(axis=1) > 1))
    if not len(telling):
        return None
    n_main, n_given = mains[telling].sum(axis=0), specific[telling].sum(axis=0)
    average = n_main.sum() / n_given.sum()
    return ((n_main + PRIOR_DOCUMENTS * average) / (n_given + PRIOR_DOCUMENTS)).astype(np.float32)
