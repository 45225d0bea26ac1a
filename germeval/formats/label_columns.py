"""The shapes in which the columns of a table, or the keys of records, hold labels.

A sample of the rows chooses the shape. The shape then accounts for every row, or refuses the file.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from germeval.corpus import NoLabels
from germeval.errors import InputError
from germeval.formats.columns import (
    chosen_columns,
    columns_named,
    indicator_value,
    is_indicator,
    name_key,
    parameter,
)
from germeval.formats.labels import LabelReader, as_list
from germeval.formats.options import ReadOptions
from germeval.taxonomy import LabelPath

Labels = tuple[LabelPath, ...]
Cells = Sequence[Any]
"""The cells of one row in the label columns."""

_TOPIC = "(?:categor(?:y|ies)|kategorien?|genres?|class|klasse|topic|thema|subject|label|(?:waren)?gruppe)"
_LEVEL = re.compile(rf"{_TOPIC}?(?:level|ebene|stufe|tier|lvl|l)(\d){_TOPIC}?|cat(\d)")
_BRANCH = re.compile(rf"(haupt|main|ober|parent|top|)((?:sub|unter)*){_TOPIC}")
_NUMBERED_LEVEL = re.compile(r"(categor(y|ies)|kategorien?|genres?|warengruppe)\d")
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
        return super().labels([c.replace(",", "|") if _is_plain(c) else c for c in cells], place)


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
        if len(vector := as_list(cells[0]) or []) != len(self.names):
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
        self.least = 1 if _NUMBERED_LEVEL.fullmatch(name_key(columns[0])) else _EVIDENCE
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


def _is_plain(cell: object) -> bool:
    return type(cell) is str and as_list(cell) is None


def choose_shape(
    header: Sequence[str],
    found: Sequence[int],
    sample: Sequence[Cells],
    options: ReadOptions,
    reader: LabelReader,
) -> Lists:
    """`found` are the label columns by their names, and `sample` holds whole rows."""

    def part(columns: Sequence[int]) -> tuple[list[str], list[Cells]]:
        return [header[i] for i in columns], [[row[i] for i in columns] for row in sample]

    is_chosen = "labels" in chosen_columns(options.columns)
    if levels := [i for level in options.levels for i in columns_named(header, str(level))[:1]]:
        return Levels(part(levels)[0], reader)
    if not is_chosen and (levels := level_columns(header, found)):
        names, rows = part(levels)
        # A taxonomy may stop above the lower levels.
        if reader.taxonomy is None or _are_known(Levels(names, reader), rows, slice(-1, None)):
            return Levels(names, reader)
    names, rows = part(found)
    cells = [cell for row in rows for cell in row]
    if len(names) > 1 and _are_indicators(rows, is_chosen):
        return Indicators(names, reader)
    if len(names) == 1 and (width := vector_width(cells)):
        return Vectors(names, reader, width)
    if len(names) > 1 and not is_chosen and len({name_key(name).rstrip("0123456789") for name in names}) == 1:
        names, rows = part(sorted(found, key=lambda i: (len(header[i]), name_key(header[i]))))
        if reader.taxonomy is None:
            return Numbered(names, reader, rows)
        if _NUMBERED_LEVEL.fullmatch(name_key(names[0])) and _are_known(
            Levels(names, reader), rows, slice(None)
        ):
            return Levels(names, reader)
    if reader.taxonomy is None and _are_comma_lists(set(filter(_is_plain, cells))):
        return CommaLists(names, reader)
    return Lists(names, reader)


def level_columns(header: Sequence[str], found: Sequence[int]) -> list[int]:
    """Those whose headings say so, from the top: "Level 1", "Level 2", or "category", "subcategory"."""
    keys = list(map(name_key, header))
    numbered = {i: int(m[1] or m[2]) for i, key in enumerate(keys) if (m := _LEVEL.fullmatch(key))}
    branches = {i: m for i, key in enumerate(keys) if (m := _BRANCH.fullmatch(key))}
    subs = {i: len(re.findall("sub|unter", m[2])) for i, m in branches.items() if m[2]}
    topics = {keys[i].removeprefix(branches[i][2]) for i in subs}
    above = {i: -bool(m[1]) for i, m in branches.items() if not m[2] and keys[i].removeprefix(m[1]) in topics}
    for depths in (numbered, above | subs):
        if len(set(depths.values())) == len(depths) > 1 and set(found) <= set(depths):
            return sorted(depths, key=depths.__getitem__)
    return []


def _are_known(shape: Levels, rows: Iterable[Cells], steps: slice) -> bool:
    """Whether the taxonomy has these steps of most paths that the columns spell out."""
    taxonomy = shape.reader.taxonomy
    paths = {path for row in rows for path in shape.labels(row, "") if len(path) > 1}
    return taxonomy is not None and 2 * sum(bool(taxonomy.find(path[steps])) for path in paths) >= len(paths)


def _are_indicators(rows: Sequence[Cells], is_chosen: bool) -> bool:
    """Also if a few cells are something else, such as a total, so that those are refused."""
    filled = [[indicator_value(cell) for cell in row if cell not in ("", None)] for row in rows]
    values = Counter(value for row in filled for value in row)
    if None in values:  # A list of labels does not name the label 0 twice.
        return 4 * values[None] <= values.total() and any(row.count(False) > 1 for row in filled)
    # Where "1" alone fills numbered columns, it may be the first label of a sorted file.
    return bool(values) and (is_chosen or any(cell not in ("", None, "1", 1) for row in rows for cell in row))


def vector_width(cells: Iterable[Any]) -> int:
    """The common length of the cells, if they are lists of 0 and 1, and not of two labels so named."""
    vectors = set()
    for cell in cells:
        if cell not in ("", None):
            if not (vector := as_list(cell)) or not all(v != "" and is_indicator(v) for v in vector):
                return 0
            vectors.add(tuple(map(indicator_value, vector)))
    widths = set(map(len, vectors))
    return min(widths) if len(widths) == 1 and min(widths) > 1 and vectors != {(False, True)} else 0


def _are_comma_lists(cells: Collection[str]) -> bool:
    """A name with a comma has parts that stand nowhere else. The labels of a list do, also in first place."""
    if any(sign in cell for cell in cells for sign in "|;>"):
        return False
    lists = [[piece.strip() for piece in cell.split(",")] for cell in cells]
    uses, firsts = Counter(piece for pieces in lists for piece in pieces), {pieces[0] for pieces in lists}
    fits = [uses[first] > 1 and not firsts.isdisjoint(rest) for first, *rest in lists if rest]
    return 2 * sum(fits) > len(fits)
