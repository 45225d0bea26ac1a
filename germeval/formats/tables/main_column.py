"""The column that holds a document's main subject."""

import re
from collections.abc import Sequence
from typing import Any

from germeval.formats.tables.cells import LabelReader
from germeval.formats.tables.headings import is_indicator, name_key
from germeval.taxonomy import LabelPath, Taxonomy


def names_same_scheme(main: str, label_columns: Sequence[str]) -> bool:
    """Whether the headings show one scheme: "Hauptgenre" goes with "Genres", and not with "Thema"."""
    topic = re.sub("haupt|main|subject|label|code", "", name_key(main))[:4]
    return not label_columns or any(topic in name_key(column) for column in label_columns)


def holds_marks(cells: Sequence[Any]) -> bool:
    """In a sheet with one row for each code, a column "main" says yes or no."""
    filled = [cell for cell in cells if cell not in ("", None)]
    return bool(filled) and all(map(is_indicator, filled))


def shares_labels(cells: Sequence[Any], label_cells: Sequence[Any], reader: LabelReader) -> bool:
    """Whether the label columns, or the taxonomy, have one of the column's labels."""
    mains, labels = (
        {path for cell in column if type(cell) is str for path in reader.cell(cell)}
        for column in (cells, label_cells)
    )
    steps = {step for path in labels for step in path}
    return any(main[-1] in steps or (reader.taxonomy and reader.taxonomy.find(main)) for main in mains)


def among(main: LabelPath, labels: Sequence[LabelPath], taxonomy: Taxonomy | None) -> LabelPath | None:
    """The main subject as the labels spell it, since its cell may give the name of a path alone."""
    if main in labels:
        return main
    if taxonomy and (meant := set(taxonomy.find(main))):
        return next((path for path in labels if not meant.isdisjoint(taxonomy.find(path))), None)
    paths = (path[:end] for path in labels for end in range(len(path), 0, -1))
    return next((path for path in paths if path[-len(main) :] == main), None)
