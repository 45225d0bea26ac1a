"""A short hash of a document's text, by which a model knows it again without holding the text."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from germeval.documents import Document


def fingerprint_of(document: Document) -> bytes:
    """A hash of the document's text or, if it has none, of its other fields."""
    text = document.text or "\n".join(document.fields.values())
    return blake2b(text.encode(errors="replace"), digest_size=8).digest()


def fingerprints_of(documents: Sequence[Document]) -> np.ndarray:
    return np.frombuffer(b"".join(map(fingerprint_of, documents)), "<u8")
