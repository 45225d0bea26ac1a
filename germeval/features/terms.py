"""From text to hashed terms: words, character n-grams or prefixes."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from germeval.compute.kernels import kernel
from germeval.features.texts import units_of, utf16

TAG_BITS = 22
"""A hash leaves its low bits at zero, so that a document or a column can be packed in beside it."""
TAG_MASK = np.uint64((1 << TAG_BITS) - 1)

WORDS, NGRAMS, PREFIXES = range(3)

# Stored models depend on these three, and on the arithmetic of `_hash_terms`.
_START = np.uint64(0xCBF29CE484222325)
_STEP = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(29)

GAP = 32

# Scripts without spaces, and how many Latin letters one of their characters is worth.
_UNSPACED = {
    (0x0E01, 0x0EFF): 1,  # Thai, Lao
    (0x1000, 0x109F): 1,  # Myanmar
    (0x1780, 0x17D3): 1,  # Khmer
    (0x3041, 0x30FF): 2,  # Hiragana, Katakana
    (0x3005, 0x3007): 3,  # Han
    (0x3400, 0x9FFF): 3,
    (0xF900, 0xFAFF): 3,
}
_WORD_LENGTHS = 3, 5
"""In Latin letters, of the pieces that stand in for words: one Han character, and two."""
_NO_WIDTHS = np.zeros(1 << 16, np.uint8)


@cache
def folding() -> np.ndarray:
    """For each UTF-16 unit its lower case if it is part of a word, else the gap."""
    units = np.arange(1 << 16, dtype=np.uint32)
    letters = units.view("U1")
    folded = np.where(np.strings.isalnum(letters), units, GAP).astype(np.uint16)
    for unit in np.flatnonzero(np.strings.isupper(letters)).tolist():
        folded[unit] = ord(chr(unit).lower()[0])
    # The vowel signs of Hebrew, Arabic and the Indic scripts are not letters to Python, but are in words.
    for unit in range(0x300, 0x1100):
        if unicodedata.category(chr(unit)).startswith("M"):
            folded[unit] = unit
    return folded


@cache
def _script_tables() -> tuple[np.ndarray, np.ndarray]:
    """A folding that leaves out the scripts without spaces, and what each of their units is worth."""
    folded, widths = folding().copy(), np.zeros(1 << 16, np.uint8)
    for (first, last), width in _UNSPACED.items():
        widths[first : last + 1] = width
    folded[0x1780:0x17D4] = 0  # The vowel signs of Khmer are not letters to Python.
    widths[folded == GAP] = 0
    folded[widths > 0] = GAP
    # A capital I is ı in Turkish, and a capital Σ is ς at the end of a word.
    folded[ord("ı")], folded[ord("ς")] = ord("i"), ord("σ")
    folded[0xFF01:0xFF5F] = folded[0x21:0x7F]  # Full-width Latin.
    return folded, widths


def script_widths() -> np.ndarray:
    """For each UTF-16 unit of a script without spaces, how many Latin letters it is worth. Else 0."""
    return _script_tables()[1]


def split_words(text: str) -> list[str]:
    """The words that `hash_terms` sees, as the text spells them."""
    units = utf16(text)
    return np.where(folding()[units] == GAP, np.uint16(GAP), units).tobytes().decode("utf-16-le").split()


def hash_terms(
    texts: Sequence[str], mode: int, lengths: tuple[int, int], *, splits_scripts: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Every term of every text, and where each text's terms start.

    With `splits_scripts`, a run of a script without spaces gives overlapping pieces, and not one long word.
    """
    units = units_of(texts)
    pieces = _WORD_LENGTHS if mode == WORDS else lengths
    # Room that is never written to takes no memory.
    hashes = np.empty(len(units) * (pieces[1] - pieces[0] + 2), np.uint64)
    starts = np.zeros(len(texts) + 1, np.int64)
    tables = _script_tables() if splits_scripts else (folding(), _NO_WIDTHS)
    _hash_terms(units, *tables, mode, *lengths, pieces, hashes, starts)
    return hashes[: starts[-1]], starts


@kernel
def _finished(term: np.uint64) -> np.uint64:
    return ((term ^ (term >> _SHIFT)) * _STEP) & ~TAG_MASK


@kernel
def _hash_terms(
    units: np.ndarray,
    folded: np.ndarray,
    widths: np.ndarray,
    mode: int,
    shortest: int,
    longest: int,
    pieces: tuple[int, int],
    hashes: np.ndarray,
    starts: np.ndarray,
) -> None:
    count, text, gap = np.uint64(0), 0, 0
    word, one = _START, np.uint64(1)
    for end in range(1, len(units)):
        unit = units[np.uint64(end)]
        letter = folded[unit]
        if mode == WORDS:
            # No branch on where a word ends: it would be mispredicted for each.
            hashes[count] = _finished(word)
            count += np.uint64((letter == GAP) & (word != _START))
            goes_on = np.uint64(letter == GAP) - one
            word = (((word ^ letter) * _STEP ^ _START) & goes_on) ^ _START
            if unit and not widths[unit]:
                continue
        elif letter != GAP:
            continue
        elif end > gap + 1:
            # An n-gram may take in the gaps around its word, which marks beginnings and endings.
            first, last, stop = (
                (gap, end + 1 - shortest, end + 1) if mode == NGRAMS else (gap + 1, gap + 1, end)
            )
            for start in range(first, last + 1):
                term = _START
                for at in range(start, min(start + longest, stop)):
                    term = (term ^ folded[units[np.uint64(at)]]) * _STEP
                    if at - start + 1 >= shortest:
                        hashes[count] = _finished(term)
                        count += one
        # From each character of a script without spaces, the shortest piece that reaches each length.
        term, length, at = _START, 0, end
        while widths[units[np.uint64(at)]] and length < pieces[1]:
            term, length, at = (term ^ units[at]) * _STEP, length + widths[units[at]], at + 1
            if length >= pieces[0]:
                hashes[count] = _finished(term)
                count += one
        gap = end
        if unit == 0:
            text += 1
            starts[text] = count


def hash_spans(texts: Sequence[str], lengths: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """As `hash_terms`, for character n-grams that run across words. Any gap counts as one space."""
    return _hash_spans(units_of(texts), folding(), len(texts), *lengths)


@kernel
def _hash_spans(
    units: np.ndarray, folded: np.ndarray, n_texts: int, shortest: int, longest: int
) -> tuple[np.ndarray, np.ndarray]:
    hashes, starts = (
        np.empty(len(units) * (longest - shortest + 1), np.uint64),
        np.zeros(n_texts + 1, np.int64),
    )
    endings = np.full(longest + 1, _START)  # The hashes of the last 0, 1, 2... letters.
    count, text, n_letters, previous = 0, 0, 1, GAP
    for unit in units[1:]:
        letter = folded[unit]
        if n_letters == 1:
            endings[1] = (_START ^ np.uint64(GAP)) * _STEP
        if letter != GAP or previous != GAP:
            n_letters += 1
            for length in range(min(n_letters, longest), 0, -1):
                endings[length] = (endings[length - 1] ^ letter) * _STEP
                hashes[count] = _finished(endings[length])
                count += length >= shortest
        previous = letter
        if unit == 0:
            text, n_letters = text + 1, 1
            starts[text] = count
    return hashes[:count], starts


@kernel
def hash_pairs(words: np.ndarray, first_word: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """From the words of `hash_terms`: each two, in either order, that are at most `reach` words apart."""
    hashes, starts, count = np.empty(len(words) * reach, np.uint64), np.zeros(len(first_word), np.int64), 0
    for text in range(len(starts) - 1):
        for later in range(first_word[text], first_word[text + 1]):
            for earlier in range(max(first_word[text], later - reach), later):
                hashes[count], count = _finished(words[earlier] + words[later]), count + 1
        starts[text + 1] = count
    return hashes[:count], starts


def hash_lines(lines: Sequence[str]) -> np.ndarray:
    """A hash of 64 bits for each line as it stands. Stored models depend on it."""
    hashes = np.empty(len(lines), np.uint64)
    _hash_lines(utf16("\n".join([*lines, ""])), hashes)
    return hashes


@kernel
def _hash_lines(units: np.ndarray, hashes: np.ndarray) -> None:
    line, state = 0, _START
    for unit in units:
        if unit == 10 and line < len(hashes):
            hashes[line], line, state = state, line + 1, _START
        else:
            state = (state ^ (state >> _SHIFT) ^ unit) * _STEP
