"""The texts of a batch as arrays of UTF-16 units, which is how the kernels read them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from germeval.compute.kernels import kernel
from germeval.documents import Document

_LINE_BREAK = 10


def utf16(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-16-le", "surrogatepass"), np.uint16)


def units_of(texts: Sequence[str]) -> np.ndarray:
    """The texts, with a NUL before and after each. One inside a text becomes a space."""
    if isinstance(texts, _Joined):
        return texts.units
    units = utf16("\0".join(["", *texts, ""]))
    if len(units) - np.count_nonzero(units) > len(texts) + 1:
        return units_of([text.replace("\0", " ") for text in texts])
    return units


class FieldTexts:
    """Some documents' fields. Each is encoded once, however many views and base models read it."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._known: dict[tuple[str, ...], _Joined] = {}

    def __getitem__(self, names: tuple[str, ...]) -> Sequence[str]:
        """For each document, these fields on lines of their own."""
        return self._joined(names)

    def _joined(self, names: tuple[str, ...]) -> "_Joined":
        if names not in self._known:
            parts = [self._joined((name,)) for name in names] if len(names) > 1 else []
            column = [] if parts else [document.fields.get(names[0], "") for document in self._documents]
            self._known[names] = _Joined(column, parts, len(self._documents))
        return self._known[names]


class _Joined(Sequence[str]):
    """One field's `column`, or several `parts`, which are joined as strings only if a view asks for those."""

    def __init__(self, column: list[str], parts: list["_Joined"], n_texts: int) -> None:
        self._column, self._parts, self._n_texts = column, parts, n_texts
        self._units: np.ndarray | None = None

    @property
    def units(self) -> np.ndarray:
        if self._units is None:
            filled = [part.units for part in self._parts if any(part._column)]
            self._units = filled[0] if filled else units_of(self._column or [""] * self._n_texts)
            for units in filled[1:]:
                self._units = _interleaved(self._units, units)
        return self._units

    @cached_property
    def _strings(self) -> list[str]:
        return ["\n".join(filter(None, row)) for row in zip(*self._parts, strict=True)]

    def __len__(self) -> int:
        return self._n_texts

    def __iter__(self) -> Iterator[str]:
        return iter(self._strings if self._parts else self._column)

    def __getitem__(self, at: Any) -> Any:
        return (self._strings if self._parts else self._column)[at]


def _interleaved(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    joined = np.empty(len(first) + len(second) - 1, np.uint16)
    joined[0] = 0
    _interleave(first, (first == 0).nonzero()[0], second, (second == 0).nonzero()[0], joined)
    joined.flags.writeable = False  # As encoded text is, so that a kernel is compiled for one type.
    return joined


@kernel
def _interleave(
    first: np.ndarray, first_ends: np.ndarray, second: np.ndarray, second_ends: np.ndarray, joined: np.ndarray
) -> None:
    for text in range(len(first_ends) - 1):
        for at in range(np.uint64(first_ends[text] + 1), np.uint64(first_ends[text + 1])):
            joined[at + np.uint64(second_ends[text])] = first[at]
        joined[first_ends[text + 1] + second_ends[text]] = _LINE_BREAK
        for at in range(np.uint64(second_ends[text] + 1), np.uint64(second_ends[text + 1] + 1)):
            joined[at + np.uint64(first_ends[text + 1])] = second[at]
