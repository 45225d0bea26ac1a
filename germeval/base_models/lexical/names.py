"""The names by which a text may speak of each label, and where a text holds all the words of one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from germeval.base_models.lexical.stems import (
    COMPOUND,
    EXACT,
    INFLECTED,
    LONGEST_WORD,
    Occurrences,
    StemTable,
)
from germeval.compute.kernels import group_by, kernel
from germeval.features.terms import split_words
from germeval.taxonomy import Taxonomy

MOST_WORDS = 8
SLACK = 2
"""Further words that may stand between those of a name."""
MOST_ALIKE = 50
"""A name of more labels than this, such as "Other", tells none of them apart."""

_QUALIFIER = re.compile(r"\([^()]*\)|<[^<>]*>|\[[^\[\]]*\]")
_LIST = re.compile(r"[,;:/&]|\.\s")


class Matches(NamedTuple):
    """The names in some texts, each once for a text."""

    starts: np.ndarray
    """(texts + 1)"""
    rows: np.ndarray
    """The text of each match."""
    names: np.ndarray
    qualities: np.ndarray
    """COMPOUND, INFLECTED or EXACT: how well the name's worst word matches, at the name's best place."""
    counts: np.ndarray
    positions: np.ndarray
    """The number of the word at which the name is first found."""
    are_nested: np.ndarray
    """Whether the best place lies within that of a longer name."""
    occurrences: Occurrences


@dataclass(frozen=True)
class NameIndex:
    """Names are in the order of their labels. Each word of one has its stem, its hash and its length."""

    table: StemTable
    labels: np.ndarray
    first_word: np.ndarray
    stems: np.ndarray
    hashes: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, taxonomy: Taxonomy) -> Self | None:
        """None if the labels have only codes."""
        named: dict[tuple[str, ...], set[int]] = {}
        for name, label in [*zip(taxonomy.names, range(len(taxonomy)), strict=True), *taxonomy.synonyms]:
            for phrase in _phrases(name):
                named.setdefault(phrase, set()).add(label)
        names = sorted(
            (at, words) for words, labels in named.items() if len(labels) <= MOST_ALIKE for at in labels
        )
        if not names:
            return None
        words = [word for _, of_name in names for word in of_name]
        table, stems, hashes = StemTable.of(words)
        labels, first_word = (
            np.array([at for at, _ in names], np.int32),
            np.cumsum([0, *(len(of) for _, of in names)]),
        )
        return cls(
            table, labels, first_word, stems, hashes, np.array([len(word) for word in words], np.uint8)
        )

    @cached_property
    def _anchored(self) -> tuple[np.ndarray, np.ndarray]:
        """For each stem, the names that are tried where it occurs: those of which it is the rarest.

        Beside each name stands its next rarest stem, whose absence from a text rules most of them out.
        """
        owners = np.repeat(np.arange(len(self.labels)), np.diff(self.first_word))
        uses = np.bincount(self.stems)[self.stems]
        rarest_first = self.stems[np.lexsort((-self.lengths.astype(int), uses, owners))]
        first_name, names = group_by(rarest_first[self.first_word[:-1]], self.table.n_stems + 1)
        partners = rarest_first[np.minimum(self.first_word[:-1] + 1, self.first_word[1:] - 1)]
        return first_name, np.stack([names, partners[names]], axis=1).astype(np.int32)

    def find(self, texts: Sequence[str]) -> Matches:
        found = self.table.find(texts)
        words, room = (self.first_word, self.stems, self.hashes, self.lengths), len(found.stems) + 16
        starts = np.zeros(len(texts) + 1, np.int64)
        while not _match(*found, *self._anchored, *words, starts, matches := np.empty((7, room), np.int32)):
            room *= 4
        rows, names, qualities, counts, positions, are_nested, _ = matches[:, : starts[-1]]
        return Matches(starts, rows, names, qualities, counts, positions, are_nested, found)


def _phrases(name: str) -> Iterator[tuple[str, ...]]:
    """Without a qualifier in brackets; and of a list such as "Krimi & Thriller", each item too."""
    # `lower` makes two characters of the Turkish İ, and the folding of texts one.
    bare = "" if "://" in name else _QUALIFIER.sub(" ", name).replace("İ", "i").lower()
    for phrase in dict.fromkeys([bare, *_LIST.split(bare)]):
        words = [word[:LONGEST_WORD] for word in split_words(phrase)]
        if 0 < len(words) <= MOST_WORDS and any(map(str.isalpha, phrase)):
            yield tuple(words)


@kernel
def _match(
    first_found: np.ndarray,
    stems: np.ndarray,
    positions: np.ndarray,
    found_words: np.ndarray,
    n_words: np.ndarray,
    first_name: np.ndarray,
    names: np.ndarray,
    first_word: np.ndarray,
    name_stems: np.ndarray,
    hashes: np.ndarray,
    lengths: np.ndarray,
    starts: np.ndarray,
    matches: np.ndarray,
) -> bool:
    """Fill `matches` with the arrays of `Matches` and each one's best place, and say whether it had room."""
    rows, matched, qualities, counts = matches[0], matches[1], matches[2], matches[3]
    first_places, sizes, best_places = matches[4], matches[5], matches[6]
    # The last text of each stem, the last entry of each name, and the longest name at each position.
    found_in, entry_of = np.full(len(first_name), -1, np.int32), np.full(len(first_word), -1, np.int32)
    most_words = 0
    for text in range(len(n_words)):
        most_words = max(most_words, n_words[text])
    longest = np.zeros(most_words + 1, np.int64)
    count = 0
    for text in range(len(starts) - 1):
        begin, end = first_found[text], first_found[text + 1]
        for at in range(begin, end):
            found_in[stems[at]] = text
        for anchor in range(begin, end):
            here = positions[anchor]
            for turn in range(first_name[stems[anchor]], first_name[stems[anchor] + 1]):
                if found_in[np.uint32(names[np.uint64(turn), 1])] != text:
                    continue
                name = names[turn, 0]
                reach, quality, n_letters = first_word[name + 1] - first_word[name] - 1, EXACT, 0
                reach, low = reach + SLACK * (reach > 0), anchor
                while low > begin and positions[low - 1] >= here - reach:
                    low -= 1
                covered = 0  # A bit for each position from `here - reach` on.
                for word in range(first_word[name], first_word[name + 1]):
                    best, at, place = 0, low, 0
                    while at < end and positions[at] <= here + reach:
                        if stems[at] == name_stems[word]:
                            own = (
                                EXACT
                                if found_words[at] == hashes[word]
                                else INFLECTED
                                if found_words[at]
                                else COMPOUND
                            )
                            if own > best:
                                best, place = own, positions[at] - here + reach
                        at += 1
                    quality, n_letters, covered = (
                        min(quality, best),
                        n_letters + lengths[word],
                        covered | 1 << place,
                    )
                    if not quality:
                        break
                if not quality:
                    continue
                for place in range(2 * reach + 1):
                    if covered >> place & 1 and quality > COMPOUND:
                        longest[here - reach + place] = max(longest[here - reach + place], n_letters)
                if entry_of[name] < starts[text]:
                    if count == len(rows):
                        return False
                    entry_of[name] = count
                    rows[count], matched[count], qualities[count], counts[count] = text, name, 0, 0
                    first_places[count], sizes[count] = here, n_letters
                    count += 1
                entry = entry_of[name]
                counts[entry] += 1
                if quality > qualities[entry]:
                    qualities[entry], best_places[entry] = quality, here
        for entry in range(starts[text], count):
            sizes[entry] = longest[best_places[entry]] > sizes[entry] + 1  # Now whether it is nested.
        for at in range(begin, end):
            longest[positions[at]] = 0
        starts[text + 1] = count
    return True
