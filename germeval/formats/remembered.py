"""A model remembers how its training files were read, and a file that is laid out like them is read alike."""

from collections.abc import Sequence
from dataclasses import replace

from germeval.formats.options import ReadOptions, Remembered
from germeval.formats.tables.headings import LISTS, chosen_columns, columns_named

_NEVER_LEFT_OUT = ("id", "title", "body", "labels")
"""That one file has no column for these, or a useless one, says nothing about the next."""


def remember(options: ReadOptions, language: str | None = None) -> Remembered:
    """What was chosen now, and the rest of what an earlier model remembered."""
    chosen, earlier = chosen_columns(options.columns), _not_overruled(options)
    columns = {field: names for field, names in chosen.items() if names or field not in _NEVER_LEFT_OUT}
    return Remembered(
        columns={**earlier.columns, **columns},
        levels=list(map(str, options.levels or earlier.levels)),
        sheet=options.sheet or earlier.sheet,
        language=language,
        separator=earlier.separator if options.separator is None else options.separator,
    )


def for_header(options: ReadOptions, header: Sequence[str]) -> ReadOptions:
    """The options for one table, with those remembered columns that it has."""
    if not (options.remembered.columns or options.remembered.levels):
        return options
    remembered = _not_overruled(options)
    chosen = [*chosen_columns(options.columns).values(), map(str, options.levels)]
    taken = {i for names in chosen for name in names for i in columns_named(header, name)}

    def fits(field: str, names: Sequence[str]) -> bool:
        found = (columns_named(header, heading, numbered=field in LISTS) for heading in _headings(names))
        return all(columns and taken.isdisjoint(columns) for columns in found)

    columns = {field: _headings(names) for field, names in remembered.columns.items() if fits(field, names)}
    levels = _headings(remembered.levels) if fits("levels", remembered.levels) else ()
    return replace(options, columns={**columns, **options.columns}, levels=options.levels or levels)


def remembered_names(options: ReadOptions) -> list[str]:
    remembered = _not_overruled(options)
    return [name for names in (*remembered.columns.values(), remembered.levels) for name in names]


def _headings(names: Sequence[str]) -> list[str]:
    """A position holds only for a table without a header, whose columns are called "column 1" and so on."""
    return [f"column {name}" if name.isdecimal() else name for name in names]


def _not_overruled(options: ReadOptions) -> Remembered:
    remembered, chosen = options.remembered, set(chosen_columns(options.columns))
    if options.levels:
        chosen.add("labels")
    columns = {field: names for field, names in remembered.columns.items() if field not in chosen}
    return replace(remembered, columns=columns, levels=() if "labels" in chosen else remembered.levels)
