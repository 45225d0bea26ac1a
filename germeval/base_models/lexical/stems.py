"""Finding stems in texts: as a word, inflected, or in a compound. It needs no knowledge of the language.

A word's stem is the word without its last letters. A table holds the hash of every beginning of every
stem, so the search from each letter of a text stops as soon as no stem can follow.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from germeval.compute.kernels import kernel
from germeval.compute.simd import prefetch
from germeval.features.terms import GAP, TAG_MASK, folding, script_widths
from germeval.features.texts import units_of

COMPOUND, INFLECTED, EXACT = 1, 2, 3
LEAST_INFLECTED, LEAST_COMPOUNDED = 4, 5
"""Letters that a stem needs, to be found with an ending, and inside a word."""
LONGEST_ENDING = 3
"""Beyond the letters that the stem lacks."""
LONGEST_WORD = 64
MOST_IN_WORD = 128
"""Stems. The names search all stems of a word from each one, which an endless word would make slow."""
SMALL_TABLE = 1 << 16
"""Slots that stay in the cache. A table up to this size is mostly empty, so most searches end at once."""

# Stored models depend on these, and on the folding.
_START, _STEP, _SLOT_SHIFT = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15), np.uint64(36)


@cache
def _letters() -> np.ndarray:
    """Without accents, as in Baum and Bäume, and with the letters joined in which loanwords differ."""
    plain = np.arange(1 << 16, dtype=np.uint16)
    for unit in range(0xC0, 0x250):
        plain[unit] = ord(unicodedata.normalize("NFD", chr(unit))[0])
    for letter, same in ("kc", "zc", "yi", "ıi", "ςσ"):
        plain[ord(letter)] = ord(same)
    return plain[folding()]


class Occurrences(NamedTuple):
    """The stems in some texts, in the order of the texts and their words."""

    starts: np.ndarray
    """(texts + 1)"""
    stems: np.ndarray
    positions: np.ndarray
    """Of the word in its text."""
    words: np.ndarray
    """The hash of that word; 0 where the stem is only part of a compound."""
    n_words: np.ndarray
    """(texts)"""


@dataclass(frozen=True)
class StemTable:
    slots: np.ndarray
    """Open addressing. A slot holds a hash tagged with its stem + 2, or with 1 for a mere beginning."""
    n_stems: int

    @classmethod
    def of(cls, words: Sequence[str]) -> tuple[Self, np.ndarray, np.ndarray]:
        """The table, and each word's stem and hash."""
        units = units_of(words)
        slots = np.zeros(
            max(1 << len(units).bit_length(), min(8 << len(units).bit_length(), SMALL_TABLE)), np.uint64
        )
        stems, hashes = np.empty(len(words), np.int32), np.empty(len(words), np.uint64)
        n_stems = _insert(_letters()[units], script_widths()[units], slots, stems, hashes)
        return cls(slots, n_stems), stems, hashes

    def find(self, texts: Sequence[str]) -> Occurrences:
        units, tables = units_of(texts), (_letters(), script_widths())
        words = _split(units, tables[0], len(texts))
        room, n_recent = len(units) // 4, min(1 << (len(units) // 16).bit_length(), 1 << 15)
        while (found := _find(units, *tables, self.slots, *words, room, n_recent))[0][-1] > room:
            room = int(found[0][-1])
        return Occurrences(*found)


@kernel
def _slot_of(slots: np.ndarray, term: np.uint64) -> np.uint64:
    """Where the term is, or the empty slot where it would be."""
    last = np.uint64(len(slots) - 1)
    slot = (term >> _SLOT_SHIFT) & last
    while slots[slot] != 0 and (slots[slot] ^ term) > TAG_MASK:
        slot = (slot + np.uint64(1)) & last
    return slot


@kernel
def _lacking(n_letters: int) -> int:
    """The letters that a word of this length has beyond its stem."""
    return int(n_letters >= 6) + int(n_letters >= 8)


@kernel
def _insert(
    letters: np.ndarray, widths: np.ndarray, slots: np.ndarray, stems: np.ndarray, hashes: np.ndarray
) -> int:
    """`letters` has a gap before and after each word."""
    n_stems, end = 0, 0
    for word in range(len(stems)):
        start = end = end + 1
        while letters[end] != GAP:
            end += 1
        # Numbers have no endings, and neither have words in scripts without spaces.
        stop = end if widths[end - 1] or letters[end - 1] <= 57 else end - _lacking(end - start)
        term = _START
        for at in range(start, end):
            term = (term ^ letters[at]) * _STEP
            slot = _slot_of(slots, term)
            if at < stop and slots[slot] == 0:
                slots[slot] = (term & ~TAG_MASK) | np.uint64(1)
            if at == stop - 1:
                if slots[slot] & TAG_MASK == 1 and n_stems + 2 < TAG_MASK:
                    slots[slot] += np.uint64(n_stems + 1)
                    n_stems += 1
                stems[word] = max(np.int64(slots[slot] & TAG_MASK) - 2, 0)
        hashes[word] = term
    return n_stems


@kernel
def _split(units: np.ndarray, folded: np.ndarray, n_texts: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hash and the end of each word, and where the words of each text start."""
    hashes, ends = np.empty(len(units) // 2 + 1, np.uint64), np.empty(len(units) // 2 + 1, np.int32)
    first_word, text = np.zeros(n_texts + 1, np.int64), 0
    word, count, one = _START, np.uint64(0), np.uint64(1)
    for end in range(one, np.uint64(len(units))):
        # No branch on where a word ends: it would be mispredicted for each.
        letter, hashes[count], ends[count] = folded[units[end]], word, end
        count += np.uint64((letter == GAP) & (word != _START))
        word = (((word ^ letter) * _STEP ^ _START) & (np.uint64(letter == GAP) - one)) ^ _START
        if units[end] == 0:
            first_word[text + 1], text = count, text + 1
    return hashes, ends, first_word


@kernel
def _find(
    units: np.ndarray,
    folded: np.ndarray,
    widths: np.ndarray,
    slots: np.ndarray,
    hashes: np.ndarray,
    ends: np.ndarray,
    first_word: np.ndarray,
    room: int,
    n_recent: int,
) -> tuple[np.ndarray, ...]:
    """The arrays of `Occurrences`. Stems for which they have no `room` are only counted, in `starts`.

    Most words have come before. So `recent` holds a word's hash, and where its stems start and end.
    """
    starts, n_words = np.zeros(len(first_word), np.int64), np.empty(len(first_word) - 1, np.int32)
    stems, positions, words = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.uint64)
    recent, count = np.zeros((n_recent, 3), np.uint64), 0
    for text in range(len(n_words)):
        position = -1
        for turn in range(np.uint64(first_word[text]), np.uint64(first_word[text + 1])):
            word, position = hashes[turn], position + 1
            line, before, limit = (word >> _SLOT_SHIFT) & np.uint64(n_recent - 1), count, count + MOST_IN_WORD
            if recent[line, 0] == word:
                for known in range(recent[line, 1], recent[line, 2]):
                    if count < room:
                        stems[count], positions[count], words[count] = stems[known], position, words[known]
                    count += 1
                continue
            first = end = int(np.int64(ends[turn]))
            has_unspaced = False
            while folded[units[np.uint64(first - 1)]] != GAP:
                first, has_unspaced = first - 1, has_unspaced | (widths[units[np.uint64(first - 1)]] > 0)
            for start in range(first, end + 1 - LEAST_COMPOUNDED if len(slots) > SMALL_TABLE else 0):
                term = _START
                for at in range(start, start + LEAST_COMPOUNDED):
                    term = (term ^ folded[units[np.uint64(at)]]) * _STEP
                prefetch(slots, (term >> _SLOT_SHIFT) & np.uint64(len(slots) - 1))
            for start in range(first, end if has_unspaced else max(first + 1, end + 1 - LEAST_COMPOUNDED)):
                term, length = _START, 0
                is_unspaced = widths[units[start]] > 0
                least = LEAST_INFLECTED if start == first else LEAST_COMPOUNDED
                for at in range(start, min(end, start + LONGEST_WORD)):
                    term = (term ^ folded[units[np.uint64(at)]]) * _STEP
                    length += max(widths[units[np.uint64(at)]], 1)
                    if length < least and not (start == first and at == end - 1):
                        continue
                    tag = np.int64(slots[_slot_of(slots, term)] & TAG_MASK)
                    if tag == 0:
                        break
                    if tag > 1 and count < limit:
                        if count < room:
                            is_word = start == first and end - at - 1 <= LONGEST_ENDING + _lacking(length + 1)
                            stems[count], positions[count] = tag - 2, position
                            words[count] = term if is_unspaced else word if is_word else np.uint64(0)
                        count += 1
                if is_unspaced and start % 2 == first % 2:  # Two characters of such a script count as a word.
                    position, limit = position + 1, count + MOST_IN_WORD
            if not has_unspaced:
                recent[line, 0], recent[line, 1], recent[line, 2] = word, before, count
        n_words[text], starts[text + 1] = position + 1, count
    return starts, stems, positions, words, n_words
