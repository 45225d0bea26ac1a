"""The shapes in which columns hold labels. A shape accounts for every row, or refuses the file."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from germeval.corpus import NoLabels
from germeval.errors import InputError
from germeval.formats.tables.cells import LabelReader, parsed
from germeval.formats.tables.headings import (
    indicator_value,
    name_key,
    parameter,
)
from germeval.taxonomy import LabelPath

Labels = tuple[LabelPath, ...]
Cells = Sequence[Any]
"""The cells of one row in the label columns."""

NUMBERED_LEVEL = re.compile(r"(categor(y|ies)|kategorien?|genres?|warengruppe)\d")
_EVIDENCE = 20
"""So many rows that look like paths are no chance."""


class Lists:
    """Each cell holds labels."""

    note = ""
    """For the line that says what is read from where."""

    def __init__(self, columns: Sequence[str], reader: LabelReader) -> None:
        self.columns, self.reader = list(columns), reader

    def labels(self, cells: Cells, place: str) -> Labels:
        found: Labels = ()
        for cell in cells:
            found += self.reader.value(cell, place)
        return found

    def finish(self, name: str) -> None:
        """Called after the last row."""


class CommaLists(Lists):
    """Each cell holds labels that commas part."""

    note = ", parted by commas"

    def labels(self, cells: Cells, place: str) -> Labels:
        return super().labels([c.replace(",", "|") if is_plain(c) else c for c in cells], place)


class Indicators(Lists):
    """Each column is a label, and its cell says yes or no."""

    note = ", as yes or no for each label"

    def labels(self, cells: Cells, place: str) -> Labels:
        return self._marked(self.columns, cells, place)

    def _marked(self, names: Iterable[str], cells: Cells, place: str) -> Labels:
        values = list(map(indicator_value, cells))
        if None in values:
            raise InputError(
                f"{place}: the rows above give labels as 0 and 1, and this one has "
                f"{cells[values.index(None)]!r:.60}. Correct it, or give the labels by name."
            )
        if marked := [name for name, value in zip(names, values, strict=True) if value]:
            return tuple(map(self.reader.label, marked))
        return NoLabels() if any(cell not in ("", None) for cell in cells) else ()


class Vectors(Indicators):
    """One cell holds a list of 0 and 1. A label is a position in it, from 0."""

    def __init__(self, columns: Sequence[str], reader: LabelReader, width: int) -> None:
        super().__init__(columns, reader)
        self.names = list(map(str, range(width)))

    def labels(self, cells: Cells, place: str) -> Labels:
        if not cells[0]:
            return ()
        if len(vector := parsed(cells[0]) or []) != len(self.names):
            raise InputError(
                f"{place}: the rows above give labels as lists of {len(self.names)} zeros and ones, and this "
                f"one has {cells[0]!r:.60}. Correct it, or give the labels by name."
            )
        return self._marked(self.names, vector, place)


class Levels(Lists):
    """The columns are the steps of one path, from the top. The last may hold several labels."""

    note = ", as levels"

    def labels(self, cells: Cells, place: str) -> Labels:
        steps = [self.reader.value(cell, place) for cell in cells]
        while steps and not steps[-1]:
            steps.pop()
        if any(len(step) != 1 for step in steps[:-1]):
            if self.reader.taxonomy is not None:  # It knows the place of each label.
                return super().labels(cells, place)
            raise InputError(
                f"{place}: {self._shown} are read as levels, so each needs one label above the last that is "
                f"filled. Correct the row, or pass {parameter('columns', {'labels': self.columns})}."
            )
        path: LabelPath = ()
        for (step,) in steps[:-1]:
            path = _extended(path, step)
        return tuple(_extended(path, step) for step in steps[-1]) if steps else ()

    @property
    def _shown(self) -> str:
        return ", ".join(map(repr, self.columns))


class Numbered(Lists):
    """Columns such as "Category 1" and "Category 2", whose cells show them to be lists or levels."""

    def __init__(self, columns: Sequence[str], reader: LabelReader, sample: Iterable[Cells]) -> None:
        super().__init__(columns, reader)
        self.least = 1 if NUMBERED_LEVEL.fullmatch(name_key(columns[0])) else _EVIDENCE
        self.pairs = Counter(map(_pair, sample))
        self.is_levels = self.least == 1 and self._nest(self.pairs)
        self.shape = (Levels if self.is_levels else Lists)(columns, reader)
        self.note = self.shape.note
        self.pairs.clear()

    def labels(self, cells: Cells, place: str) -> Labels:
        self.pairs[_pair(cells)] += 1
        return self.shape.labels(cells, place)

    def finish(self, name: str) -> None:
        swapped = Counter({(lower, upper): n for (upper, lower), n in self.pairs.items() if lower})
        is_reversed = not self.is_levels and self._nest(swapped, max(self.least, 4))
        if self._nest(self.pairs) != self.is_levels or is_reversed:
            raise InputError(
                f"{name}: {', '.join(map(repr, self.columns))} may hold several labels, or one in levels. "
                f"Pass {parameter('columns', {'labels': self.columns})} for the first, or "
                f"{parameter('levels', self.columns[::-1] if is_reversed else self.columns)} for the second."
            )

    def _nest(self, pairs: Counter[tuple[str, str]], least: int = 0) -> bool:
        """Whether the first column repeats a few labels, and the second divides them."""
        uppers = Counter(upper for upper, _ in pairs.elements() if upper)
        filled = {(upper, lower): n for (upper, lower), n in pairs.items() if lower and lower != upper}
        parents, n_rows = Counter(lower for _, lower in filled), sum(filled.values())
        strays = sum(
            n for (upper, lower), n in filled.items() if not upper or lower in uppers or ">" in upper + lower
        )
        return (
            n_rows >= (least or self.least)
            and 10 * strays < n_rows
            and (
                len(filled) > len({upper for upper, _ in filled})
                or (self.least == 1 and n_rows >= 2 * len(filled))
            )
            and 2 * sum(n == 1 for n in parents.values()) > len(parents)
        )


def _pair(cells: Cells) -> tuple[str, str]:
    return str(cells[0] or "").strip(), str(cells[1] or "").strip()


def _extended(path: LabelPath, step: LabelPath) -> LabelPath:
    """A level's cell may repeat the whole path, or its parent."""
    return step if step[: len(path)] == path else path if step == path[-1:] else path + step


def is_plain(cell: object) -> bool:
    return type(cell) is str and parsed(cell) is None
