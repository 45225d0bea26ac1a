"""What a model keeps about its training documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from germeval.documents import Document


class Titles(NamedTuple):
    """Of the training documents, as the voters number them. They are no part of the model file."""

    ids: list[str]
    titles: list[str]


@dataclass(frozen=True, eq=False)
class Provenance:
    """What a model was trained on, in counts. None stands for what a file of format 1 does not tell."""

    n_documents: int | None = None
    n_checked: int | None = None
    n_with_main: int | None = None
    n_dated: int | None = None
    days: tuple[int, int] | None = None
    """The first and the last date of publication, as YYYYMMDD."""
    label_counts: np.ndarray | None = None
    """How many documents stand at or below each label."""
    trained_on: str | None = None
    """The day of training, as YYYY-MM-DD."""
    release: str | None = None


def fingerprints_of(documents: Sequence[Document]) -> np.ndarray:
    texts = (document.text.encode(errors="replace") for document in documents)
    return np.frombuffer(b"".join(blake2b(text, digest_size=8).digest() for text in texts), "<u8")
