"""The shapes in which columns hold labels. A shape accounts for every row, or refuses the file."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from germeval.corpus import NoLabels
from germeval.errors import InputError
from germeval.formats.tables import structure
from germeval.formats.tables.cells import CACHED_CELLS, QUOTED, LabelReader, Labels, parsed
from germeval.formats.tables.headings import (
    MARKS,
    NUMBERED_LEVEL,
    group_heading,
    indicator_value,
    name_key,
    own_heading,
    parameter,
)
from germeval.taxonomy import PATH_SEPARATOR, LabelPath

log = logging.getLogger(__name__)

Cells = Sequence[Any]
"""The cells of one row in the label columns."""

_MIN_PATH_ROWS = 20
"""This many rows that look like paths are unlikely to be a coincidence."""
_MAX_STRAY_SHARE = 0.1
"""Two columns can be the levels of a label although this share of their rows does not fit."""


class Lists:
    """Each cell holds labels. Unless the user has said how they are separated, `finish` checks that too."""

    note = ""
    """For the line that says what is read from where."""
    is_by_position = False
    """Whether each column has a meaning of its own, so that one which a record leaves out counts as empty."""

    def __init__(self, columns: Sequence[str], reader: LabelReader, is_told: bool = False) -> None:
        self.columns, self.reader, self._is_told = list(columns), reader, is_told
        self._cells: dict[str, Labels] = {}
        self._seen: set[LabelPath] = set()
        self._plain: dict[str, str] = {}
        """The labels of plain text, each with its first place."""
        self._nested: dict[str, str] = {}
        """Likewise those of lists."""

    def labels(self, cells: Cells, place: str) -> Labels:
        found: Labels = ()
        for cell in cells:
            found = found + self.read(cell, place) if found else self.read(cell, place)
        return found

    def read(self, cell: object, place: str) -> Labels:
        if type(cell) is str and (known := self._cells.get(cell)) is not None:
            return known
        labels = self.reader.value(cell, place)
        if type(cell) is str and len(self._cells) < CACHED_CELLS:
            self._cells[cell] = labels
            if self.reader.taxonomy and structure.is_date(cell, True) and not self.reader.knows(cell):
                log.warning("%s: the label %r is a date. %s", place, cell, structure.DATE_ADVICE)
        if (
            self.reader.taxonomy is None
            and not self._seen.issuperset(labels)
            and len(self._seen) < CACHED_CELLS
        ):
            self._seen.update(labels)
            if is_plain(cell) or parsed(cell) is not None:  # A label in quotes is meant as it stands.
                found = self._plain if is_plain(cell) else self._nested
                for path in labels:
                    found.setdefault(PATH_SEPARATOR.join(path), place)
        return labels

    def finish(self, name: str) -> None:
        """Called after the last row. Without a taxonomy, nothing else keeps structure out of the labels."""
        structure.refuse_structure(self._plain | self._nested)
        if not self._is_told:
            lists = [cell for cell, labels in self._cells.items() if len(labels) > 1 and is_plain(cell)]
            used = (sign for sign in self.reader.separators if any(sign in cell for cell in lists))
            structure.refuse_joined(self._plain, self._nested, next(used, None))


class Indicators(Lists):
    """Each column is a label, and its cell says yes or no. With a `width`, one cell holds a list of them."""

    note, is_by_position = ", as yes or no for each label", True

    def __init__(self, columns: Sequence[str], reader: LabelReader, width: int = 0) -> None:
        super().__init__(columns, reader)
        # One heading above them all names the field, and several are the parents of the labels.
        names = list(map(own_heading, columns)) if len(set(map(group_heading, columns))) == 1 else columns
        self._width, self._names = width, list(map(str, range(width))) if width else names

    def labels(self, cells: Cells, place: str) -> Labels:
        if all(cell in ("", None) for cell in cells):
            return ()
        values = [indicator_value(c, MARKS) for c in ((parsed(cells[0]) or []) if self._width else cells)]
        if None in values or len(values) != len(self._names):
            raise InputError(
                f"{place}: the table says yes or no to each of {len(self._names)} labels, and this row has "
                f"{cells[0 if self._width else values.index(None)]!r:.60}. Write 1 or 0, or give the names."
            )
        marked = (name for name, value in zip(self._names, values, strict=True) if value)
        return tuple(map(self.reader.label, marked)) or NoLabels()


class Levels(Lists):
    """The columns are the steps of one path, from the top. The last may hold several labels."""

    note, is_by_position = ", as levels", True

    def labels(self, cells: Cells, place: str) -> Labels:
        steps = [self.read(cell, place) for cell in cells]
        while steps and not steps[-1]:
            steps.pop()
        if any(len(step) != 1 for step in steps[:-1]):
            if self.reader.taxonomy is not None:  # It knows the place of each label.
                return super().labels(cells, place)
            raise InputError(
                f"{place}: {', '.join(map(repr, self.columns))} are read as levels, so each column up to "
                "the last filled one needs exactly one label. Correct the row, or pass "
                f"{parameter('columns', {'labels': self.columns})}."
            )
        path: LabelPath = ()
        for (step,) in steps[:-1]:
            path = _extended(path, step)
        return tuple(_extended(path, step) for step in steps[-1]) if steps else ()


class Numbered(Levels):
    """Columns such as "Category 1" and "Category 2", whose cells show them to be lists or levels."""

    def __init__(
        self, columns: Sequence[str], reader: LabelReader, is_told: bool, sample: Iterable[Cells]
    ) -> None:
        super().__init__(columns, reader, is_told)
        self.least = 1 if may_be_level(columns[0]) else _MIN_PATH_ROWS
        self.is_levels = self.least == 1 and self._nest(Counter(map(_pair, sample)))
        self.note, self.pairs = Levels.note if self.is_levels else "", Counter[tuple[str, str]]()

    def labels(self, cells: Cells, place: str) -> Labels:
        self.pairs[_pair(cells)] += 1
        return (Levels if self.is_levels else Lists).labels(self, cells, place)

    def finish(self, name: str) -> None:
        swapped = Counter({(lower, upper): n for (upper, lower), n in self.pairs.items() if lower})
        is_reversed = not self.is_levels and self._nest(swapped, max(self.least, 4))
        if self._nest(self.pairs) != self.is_levels or is_reversed:
            raise InputError(
                f"{name}: {', '.join(map(repr, self.columns))} may hold several labels, or the levels of "
                f"one label. Pass {parameter('columns', {'labels': self.columns})} for the first, or "
                f"{parameter('levels', self.columns[::-1] if is_reversed else self.columns)} for the second."
            )
        super().finish(name)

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
            and strays / n_rows < _MAX_STRAY_SHARE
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


def may_be_level(column: str) -> bool:
    return bool(group_heading(column) or NUMBERED_LEVEL.fullmatch(name_key(column)))


def is_plain(cell: object) -> bool:
    return type(cell) is str and not QUOTED.search(cell) and parsed(cell) is None
