"""Choosing the shape of the label columns, by their headings and a sample of the rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from germeval.formats.options import ReadOptions
from germeval.formats.tables.cells import LabelReader, parsed
from germeval.formats.tables.headings import (
    chosen_columns,
    columns_named,
    indicator_value,
    is_indicator,
    name_key,
)
from germeval.formats.tables.label_shapes import (
    NUMBERED_LEVEL,
    Cells,
    CommaLists,
    Indicators,
    Levels,
    Lists,
    Numbered,
    Vectors,
    is_plain,
)

_TOPIC = "(?:categor(?:y|ies)|kategorien?|genres?|class|klasse|topic|thema|subject|label|(?:waren)?gruppe)"
_LEVEL = re.compile(rf"{_TOPIC}?(?:level|ebene|stufe|tier|lvl|l)(\d){_TOPIC}?|cat(\d)")
_BRANCH = re.compile(rf"(haupt|main|ober|parent|top|)((?:sub|unter)*){_TOPIC}")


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
        if NUMBERED_LEVEL.fullmatch(name_key(names[0])) and _are_known(
            Levels(names, reader), rows, slice(None)
        ):
            return Levels(names, reader)
    if reader.taxonomy is None and _are_comma_lists(set(filter(is_plain, cells))):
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
            if (
                not (vector := parsed(cell))
                or isinstance(vector, dict)
                or not all(v != "" and is_indicator(v) for v in vector)
            ):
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
