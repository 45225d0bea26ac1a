"""Choosing the shape of the label columns, by their headings and a sample of the rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from string import digits
from typing import Any

from germeval.errors import InputError
from germeval.formats.options import ReadOptions
from germeval.formats.tables import structure
from germeval.formats.tables.cells import USUAL_SEPARATORS, LabelReader, parsed
from germeval.formats.tables.headings import (
    MARKS,
    chosen_columns,
    columns_named,
    group_heading,
    indicator_value,
    is_indicator,
    level_columns,
    name_key,
)
from germeval.formats.tables.label_shapes import (
    Cells,
    Indicators,
    Levels,
    Lists,
    Numbered,
    is_plain,
    may_be_level,
)
from germeval.taxonomy import PATH_SEPARATOR

_MAX_NON_INDICATOR_SHARE = 0.25
"""Columns still count as yes-or-no columns if this share of their cells holds something else."""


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

    separator = options.remembered.separator if options.separator is None else options.separator
    if is_told := separator is not None:
        reader = LabelReader(reader.taxonomy, in_table=reader.in_table, separators=(separator or "",))
    # To name the heading of a group says nothing about the columns below it.
    groups = {name_key(group_heading(column)) for column in header}
    chosen = chosen_columns(options.columns).get("labels")
    is_chosen = chosen is not None and not (chosen and groups.issuperset(map(name_key, chosen)))
    if levels := [i for level in options.levels for i in columns_named(header, str(level))[:1]]:
        return Levels(part(levels)[0], reader, is_told)
    if not is_chosen and (levels := level_columns(header, found)):
        names, rows = part(levels)
        # A taxonomy may stop above the lower levels.
        if reader.taxonomy is None or _are_known(Levels(names, reader), rows, slice(-1, None)):
            return Levels(names, reader, is_told)
    names, rows = part(found)
    cells = [cell for row in rows for cell in row]
    is_group = len(names) > 1 and bool(group_heading(names[0]))
    if (len(names) > 1 and _are_indicators(rows, is_chosen or is_group)) or (is_group and _are_marks(rows)):
        return Indicators(names, reader)
    if len(names) == 1 and (width := vector_width(cells)):
        return Indicators(names, reader, width)
    if not is_told and (signs := _signs_in(cells, reader)):
        reader = LabelReader(
            reader.taxonomy, in_table=reader.in_table, separators=(*USUAL_SEPARATORS, *signs)
        )
    stems = {name_key(group_heading(name) or name).rstrip(digits) for name in names}
    if len(names) > 1 and not is_chosen and len(stems) == 1:
        if not is_group:
            names, rows = part(sorted(found, key=lambda i: (len(header[i]), name_key(header[i]))))
        if reader.taxonomy is None:
            return Numbered(names, reader, is_told, rows)
        if may_be_level(names[0]) and _are_known(Levels(names, reader), rows, slice(None)):
            return Levels(names, reader, is_told)
    return Lists(names, reader, is_told)


def _signs_in(cells: Sequence[Any], reader: LabelReader) -> list[str]:
    """The further signs that separate labels beyond doubt."""
    plain = {cell.strip() for cell in cells if is_plain(cell)} - {""}
    if reader.taxonomy is None and structure.are_bracketed(plain):
        return [","]
    with suppress(InputError):  # Reading its row will name the place of a bad cell.
        if reader.taxonomy is None and plain:
            labels = sorted({PATH_SEPARATOR.join(path) for cell in plain for path in reader.cell(cell)})
            joint = structure.find_joint(labels, any(len(reader.cell(cell)) > 1 for cell in plain))
            return [joint.sign] if joint and joint.is_certain else []
        lists = (reader.value(cell, "") for cell in cells if not is_plain(cell))
        paths = {PATH_SEPARATOR.join(path) for labels in lists for path in labels}
        if any(PATH_SEPARATOR in path and not reader.knows(path) for path in paths):
            return (
                [">"] if (reader.taxonomy and reader.taxonomy.is_flat) or structure.find_list(paths) else []
            )
    return []


def _are_known(shape: Levels, rows: Iterable[Cells], steps: slice) -> bool:
    """Whether the taxonomy has these steps of most paths that the columns spell out."""
    taxonomy = shape.reader.taxonomy
    paths = {path for row in rows for path in shape.labels(row, "") if len(path) > 1}
    return taxonomy is not None and 2 * sum(bool(taxonomy.find(path[steps])) for path in paths) >= len(paths)


def _are_indicators(rows: Sequence[Cells], is_chosen: bool) -> bool:
    """Also if a few cells are something else, such as a total, so that those are refused."""
    value_of = partial(indicator_value, meanings=MARKS) if is_chosen else indicator_value
    filled = [[value_of(cell) for cell in row if cell not in ("", None)] for row in rows]
    values = Counter(value for row in filled for value in row)
    if None in values:  # A list of labels does not name the label 0 twice.
        return values[None] <= _MAX_NON_INDICATOR_SHARE * values.total() and any(
            row.count(False) > 1 for row in filled
        )
    # Where "1" alone fills numbered columns, it may be the first label of a sorted file.
    return bool(values) and (is_chosen or any(cell not in ("", None, "1", 1) for row in rows for cell in row))


def _are_marks(rows: Sequence[Cells]) -> bool:
    """Whether the same few short words fill the columns. They are not labels, even if they are unknown."""
    words = Counter(
        word for column in zip(*rows, strict=True) for word in set(map(str, filter(None, column)))
    )
    if not (len(words) < min(4, words.total()) and max(map(len, words)) <= 3):
        return False
    # Levels and lists start in the first column.
    return any(any(row) and not row[0] for row in rows) or (len(words) == 2 and words.total() > 4)


def vector_width(cells: Iterable[Any]) -> int:
    """The common length of the cells, if they are lists of 0 and 1, and not of two labels so named."""
    vectors = set()
    for cell in cells:
        if cell not in ("", None):
            vector = parsed(cell)
            if not (vector and isinstance(vector, list) and all(v != "" and is_indicator(v) for v in vector)):
                return 0
            vectors.add(tuple(map(indicator_value, vector)))
    widths = set(map(len, vectors))
    return min(widths) if len(widths) == 1 and min(widths) > 1 and vectors != {(False, True)} else 0
