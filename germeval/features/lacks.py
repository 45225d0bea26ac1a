"""Which kinds of field a document lacks. Less can be known about it, so its threshold is lower."""

from collections.abc import Sequence
from enum import IntFlag

import numpy as np

from germeval.documents import Document


class Lack(IntFlag):
    METADATA = 1
    """All fields that the model reads beside the text, such as the authors and the ISBN."""
    BODY = 2


def lacks_of(documents: Sequence[Document], metadata: frozenset[str]) -> np.ndarray:
    """The `Lack` of each, as a number."""
    found = [
        (bool(metadata) and metadata.isdisjoint(d.fields)) + 2 * ("body" not in d.fields) for d in documents
    ]
    return np.array(found, np.intp)
