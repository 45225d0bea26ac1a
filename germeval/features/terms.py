"""From text to hashed terms: words, character n-grams or prefixes."""

import unicodedata
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from germeval.compute.kernels import kernel

TAG_BITS = 22
"""A hash leaves its low bits at zero, so that a document or a column can be packed in beside it."""
TAG_MASK = np.uint64((1 << TAG_BITS) - 1)

WORDS, NGRAMS, PREFIXES = range(3)

# Stored models depend on these three, and on the arithmetic of `_hash_terms`.
_START = np.uint64(0xCBF29CE484222325)
_STEP = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(29)

_GAP = 32


@cache
def _folding() -> np.ndarray:
    """For each UTF-16 unit its lower case if it is part of a word, else the gap."""
    units = np.arange(1 << 16, dtype=np.uint32)
    letters = units.view("U1")
    folded = np.where(np.strings.isalnum(letters), units, _GAP).astype(np.uint16)
    for unit in np.flatnonzero(np.strings.isupper(letters)).tolist():
        folded[unit] = ord(chr(unit).lower()[0])
    # The vowel signs of Hebrew, Arabic and the Indic scripts are not letters to Python, but are in words.
    for unit in range(0x300, 0x1100):
        if unicodedata.category(chr(unit)).startswith("M"):
            folded[unit] = unit
    return folded


def _units(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-16-le", "surrogatepass"), np.uint16)


def split_words(text: str) -> list[str]:
    """The words that `hash_terms` sees, as the text spells them."""
    units = _units(text)
    return np.where(_folding()[units] == _GAP, np.uint16(_GAP), units).tobytes().decode("utf-16-le").split()


class Texts(list[str]):
    """Texts that several views read, and that are prepared for hashing only once."""

    @cached_property
    def units(self) -> np.ndarray:
        """The texts, with a NUL before and after each. One inside a text is a gap like any other."""
        units = _units("\0".join(["", *self, ""]))
        if len(units) - np.count_nonzero(units) > len(self) + 1:
            return Texts(text.replace("\0", " ") for text in self).units
        return units


def hash_terms(texts: Sequence[str], mode: int, lengths: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Every term of every text, in order, and where each text's terms start."""
    units = (texts if isinstance(texts, Texts) else Texts(texts)).units
    shortest, longest = lengths
    per_unit = 1 if mode == WORDS else longest - shortest + 1 + (shortest == 1)
    hashes = np.empty(len(units) * per_unit, np.uint64)
    starts = np.zeros(len(texts) + 1, np.int64)
    _hash_terms(units, _folding(), mode, shortest, longest, hashes, starts)
    return hashes[: starts[-1]], starts


@kernel
def _hash_terms(
    units: np.ndarray,
    folding: np.ndarray,
    mode: int,
    shortest: int,
    longest: int,
    hashes: np.ndarray,
    starts: np.ndarray,
) -> None:
    count, text, gap = 0, 0, 0
    word = _START
    for end in range(1, len(units)):
        letter = folding[units[np.uint64(end)]]
        if letter != _GAP:
            word = (word ^ letter) * _STEP
            continue
        if end > gap + 1 and mode == WORDS:
            hashes[count] = ((word ^ (word >> _SHIFT)) * _STEP) & ~TAG_MASK
            count += 1
        elif end > gap + 1:
            # An n-gram may take in the gaps around its word, which marks beginnings and endings.
            first, last, stop = (
                (gap, end + 1 - shortest, end + 1) if mode == NGRAMS else (gap + 1, gap + 1, end)
            )
            for start in range(first, last + 1):
                term = _START
                for at in range(start, min(start + longest, stop)):
                    term = (term ^ folding[units[np.uint64(at)]]) * _STEP
                    if at - start + 1 >= shortest:
                        hashes[np.uint64(count)] = ((term ^ (term >> _SHIFT)) * _STEP) & ~TAG_MASK
                        count += 1
        gap, word = end, _START
        if units[end] == 0:
            text += 1
            starts[text] = count
