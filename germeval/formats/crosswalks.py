"""The table that gives each of a publisher's labels its codes in the trade's schemes."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from germeval.corpus import describe_mismatch
from germeval.documents import Document, clean_text
from germeval.errors import InputError
from germeval.formats.code_lists import read_code_list
from germeval.formats.io.files import atomic_write
from germeval.formats.options import ReadOptions
from germeval.formats.sources import read_documents
from germeval.formats.tables.cells import LABEL_SEPARATOR, LabelReader
from germeval.formats.tables.headings import name_key
from germeval.formats.tables.looks import Look
from germeval.formats.tables.reading import needs_guard
from germeval.formats.tables.writing import cell_text
from germeval.schemes import SCHEMES, Rules, code_of
from germeval.schemes.crosswalk import Crosswalk, unlisted
from germeval.taxonomy import PATH_SEPARATOR, Taxonomy

SUFFIXES = (".xlsx", ".csv", ".tsv")

_LABEL = ("label", "labels", "genre", "genres")
_SCHEME = re.compile(r"(thema|wgs|warengruppe|bisac|bic)(?:codes?|qualifiers?)?[0-9]*")
_HEADER = "A crosswalk needs a column named label, and at least one named thema, wgs, bisac or bic."


class Suggestion(NamedTuple):
    """For one label, codes with their names."""

    codes: Mapping[str, str]
    qualifiers: Mapping[str, str]
    """Those that the scheme's rules ask for beside the codes."""


class Draft(NamedTuple):
    scheme: str
    suggestions: Sequence[Suggestion]
    """One for each label."""


def read_crosswalk(path: Path | str, taxonomy: Taxonomy, code_lists: Sequence[Path | str] = ()) -> Crosswalk:
    """Read a table with the column `label`, and one for each scheme: `thema`, `wgs`, `bisac` or `bic`.

    Parameters
    ----------
    path : path
        A workbook, or a CSV or TSV file. Codes in a cell are separated by `;`, the main subject first.
    taxonomy : Taxonomy
        That of the model, which must have every label of the table.
    code_lists : sequence of paths, default=()
        The schemes' own lists, such as Thema's JSON file. A code that its list lacks is refused.
    """
    lists = (read_code_list(each, needs_names=False) for each in code_lists)
    known = {
        each.rules.name: {
            each.rules.subject_of(code_of(each.taxonomy, at)) for at in range(len(each.taxonomy))
        }
        for each in lists
    }
    labels = LabelReader(taxonomy, in_table=True)
    codes: dict[str, dict[str, list[str]]] = {name: {} for name in SCHEMES}
    for row in read_documents(path, ReadOptions(taxonomy=taxonomy, labels_only=True)):
        label_cell, coded = _cells(row)
        found = [(rules, rules.parse(cell, row.place)) for rules, cell in coded if cell]
        for rules, listed in found:
            if problem := unlisted(rules, listed, known):
                raise InputError(f"{row.place}: {problem}. Correct it, or give the current list.")
        if found and not label_cell:
            raise InputError(f"{row.place}: the row has codes and no label. Name its label, or delete it.")
        for id in _ids(label_cell, labels, taxonomy, row.place) if found else ():
            for rules, listed in found:
                codes[rules.name].setdefault(id, []).extend(listed)
    if not any(codes.values()):
        raise InputError(f"{path}: no label has a code. {_HEADER}")
    return Crosswalk(taxonomy, {scheme: of_label for scheme, of_label in codes.items() if of_label}, known)


def _cells(row: Document) -> tuple[str, list[tuple[Rules, str]]]:
    cells = {name_key(column): clean_text(cell_text(cell)) for column, cell in (row.row or {}).items()}
    schemes = [(found[1], cell) for key, cell in cells.items() if (found := _SCHEME.fullmatch(key))]
    label = next((cells[key] for key in _LABEL if key in cells), None)
    if label is None or not schemes:
        raise InputError(f"{row.place}: this is not a crosswalk row. {_HEADER}")
    return label, [(SCHEMES["wgs" if name == "warengruppe" else name], cell) for name, cell in schemes]


def _ids(cell: str, labels: LabelReader, taxonomy: Taxonomy, place: str) -> list[str]:
    paths = labels.cell(cell[1:] if cell.startswith("'") and needs_guard(cell) else cell)
    for path in paths:
        if taxonomy.find_one(path) is None:
            remedy = "Name one of the model's labels, or delete the row."
            raise InputError(f"{place}: {describe_mismatch(path, taxonomy, remedy)}")
    return [taxonomy.labels[taxonomy.find(path)[0]] for path in paths]


def check_new_crosswalk(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: name a file that ends in one of {', '.join(SUFFIXES)}.")
    if path.exists():
        raise InputError(f"{path}: this file may hold corrections, so it is not replaced. Choose a new name.")


def write_crosswalk(path: Path, taxonomy: Taxonomy, drafts: Sequence[Draft]) -> None:
    """Each label stands below its parent. The names and paths are for the reader, and are not read back."""
    paths = [[taxonomy.names[step] for step in taxonomy.path(label)] for label in range(len(taxonomy))]
    columns = {"label": list(taxonomy.labels)}
    if paths != [[id] for id in taxonomy.labels]:
        columns["path"] = list(map(PATH_SEPARATOR.join, paths))
    for scheme, suggestions in drafts:
        columns[scheme] = ["; ".join(each.codes) for each in suggestions]
        if any(each.qualifiers for each in suggestions):
            columns[f"{scheme} qualifiers"] = ["; ".join(each.qualifiers) for each in suggestions]
        named = ({**each.codes, **each.qualifiers}.items() for each in suggestions)
        columns[f"{scheme} names"] = [LABEL_SEPARATOR.join(map(" ".join, pairs)) for pairs in named]
    order = sorted(range(len(taxonomy)), key=paths.__getitem__)
    rows = [list(columns), *([column[label] for column in columns.values()] for label in order)]
    check_new_crosswalk(path)
    with atomic_write(path) as output:
        if path.suffix.lower() == ".xlsx":
            from germeval.formats.excel.writing import write_new

            looks = [
                Look(min(max(map(len, cells)) + 2, 70), is_typed=True) for cells in zip(*rows, strict=True)
            ]
            write_new(output, "Crosswalk", rows[0], looks, rows[1:], len(order))
        else:
            text = io.StringIO()
            writer = csv.writer(text, delimiter="\t" if path.suffix.lower() == ".tsv" else ";")
            writer.writerows([f"'{cell}" if needs_guard(cell) else cell for cell in row] for row in rows)
            output.write(text.getvalue().encode("utf-8-sig"))
