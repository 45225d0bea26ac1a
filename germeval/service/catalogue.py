"""The check that retraining keeps every labelled title that a model learned from files."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, compress

import numpy as np

from germeval.corpus import Corpus
from germeval.documents import Document, is_isbn13
from germeval.errors import InputError
from germeval.fingerprints import fingerprints_of
from germeval.model import Model


def check_nothing_is_lost(
    old: Model, n_catalogued: int, catalogue: Sequence[Document], corpus: Corpus
) -> None:
    """Refuse a corpus that lacks any of the first `n_catalogued` training titles of `old`.

    `catalogue` has the labelled records that `corpus` was built from. A record that a verdict replaced is
    not lost, but one whose labels were all skipped as unknown is.
    """
    usable = [d for d in catalogue if any(map(corpus.taxonomy.find, chain(d.labels, *d.one_of)))]
    example = ""
    if old.fingerprints is None and old.titles is None:  # Only their number is known.
        n_found = len({document.id for document in usable})
    else:
        missing = _missing_titles(old, n_catalogued, [*usable, *corpus.documents])
        n_found = n_catalogued - len(missing)
        if old.titles is None:
            example = " A title whose text has changed counts as missing."
        elif missing:
            example = f" {old.titles.titles[missing[0]]!r} is missing or has none of the model's labels."
    if n_found < n_catalogued:
        raise InputError(
            f"The catalogue has only {n_found:,} of the {n_catalogued:,} titles that the model was "
            f"trained on, so a new model would forget the others.{example} Start the service with every "
            "training file as `catalogue`, and with the reading options of training, such as `relabel`. "
            "If you removed or changed titles on purpose, run germeval train and serve the new model."
        )


def _missing_titles(old: Model, n_titles: int, documents: Sequence[Document]) -> list[int]:
    """The positions, among the model's first `n_titles` training titles, of those that `documents` lack.

    A title whose text was revised is recognised by its ISBN or its caption.
    """
    fingerprints = fingerprints_of(documents)
    missing, revised = list(range(n_titles)), list(documents)
    if old.fingerprints is not None:
        missing = np.flatnonzero(~np.isin(old.fingerprints[:n_titles], fingerprints)).tolist()
        revised = list(compress(documents, ~np.isin(fingerprints, old.fingerprints)))
    if old.titles is None:
        return missing
    isbns = {document.id for document in revised if is_isbn13(document.id)}
    # Different books may share a caption, so each record stands for one title only.
    captions = Counter({document.id: document.caption for document in revised}.values())
    still_missing = []
    for position in missing:
        caption = old.titles.titles[position]
        captions[caption] -= 1
        if captions[caption] < 0 and old.titles.ids[position] not in isbns:
            still_missing.append(position)
    return still_missing
