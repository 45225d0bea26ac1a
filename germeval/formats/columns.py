"""Which column of a table, or key of a record, holds which field."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence

from germeval.documents import clean_text
from germeval.errors import InputError

log = logging.getLogger(__name__)

# Where several columns fit a field, the earlier name wins.
_USUAL_NAMES = {
    "id": "id documentid docid recordid identifier kennung ppn",
    "isbn": "isbn isbn13 ean ean13 gtin gtin13 isbnean eanisbn isbnnr isbnnummer isbn10",
    "title": "title titel booktitle buchtitel haupttitel",
    "subtitle": "subtitle untertitel",
    "body": "body text description beschreibung klappentext blurb langtext produktbeschreibung "
    "longdescription inhaltsangabe abstract summary zusammenfassung kurztext kurzbeschreibung "
    "shortdescription",
    "authors": "authors author autoren autor autorin autorinnen verfasser verfasserin",
    "published": "published erscheinungsdatum erscheinungstermin publicationdate pubdate erschienen "
    "veröffentlichungsdatum erscheinungsjahr publicationyear year jahr date datum",
    "labels": "labels label subjecturis genres genre categories category kategorien kategorie thema themen "
    "themacodes themacode subjects subject warengruppe",
}
USUAL_NAMES = {field: names.split() for field, names in _USUAL_NAMES.items()}
LISTS = ("authors", "labels")
"""The fields that may fill numbered columns."""

PREDICTED_LABELS, PREDICTED_IDS, REVIEWED_LABELS = "predicted_labels", "predicted_ids", "reviewed_labels"
WRITTEN_LABELS = (PREDICTED_LABELS, PREDICTED_IDS, REVIEWED_LABELS)
WRITTEN_DETAILS = ("probabilities", "margins", "main_subject", "status", "priority")
CLASH_PREFIX = "germeval_"
LONG_TEXT = 100


def name_key(name: str) -> str:
    """A column's name without case, spaces and punctuation, so that "Autor(en)" is "autoren"."""
    return re.sub(r"[\W_]+", "", clean_text(name).casefold())


def field_name(column: str) -> str:
    return clean_text(column).lower()


def written_columns(header: Sequence[str]) -> list[str]:
    """The columns that `write_predictions` added, which follow the user's own."""
    start = next((i for i, name in enumerate(header) if name in WRITTEN_LABELS), len(header))
    ours = WRITTEN_LABELS + WRITTEN_DETAILS
    return [name for name in header[start:] if name.removeprefix(CLASH_PREFIX) in ours]


def find_columns(header: Sequence[str], named: Mapping[str, str]) -> dict[str, list[list[int]]]:
    """For each field, its candidates from best to worst. A candidate is a column, or numbered columns."""
    keys = [name_key(name) for name in header]
    stems = [key.rstrip("0123456789") for key in keys]

    def matching(field: str, key: str) -> list[int]:
        return [i for i in range(len(keys)) if key and key in (keys[i], field in LISTS and stems[i])]

    found = {field: [matching(field, name_key(column))] for field, column in named.items()}
    found = {field: columns for field, columns in found.items() if columns[0] or not named[field]}
    taken = {i for columns in found.values() for i in columns[0]}
    present = {*keys, *stems}
    for field, names in USUAL_NAMES.items():
        if field not in found:
            candidates = (matching(field, name) for name in names if name in present)
            found[field] = [[i for i in columns if i not in taken] for columns in candidates]
    return {field: kept for field, columns in found.items() if (kept := list(filter(None, columns)))}


def header_score(row: Sequence[str], named: Mapping[str, str]) -> int:
    """How many fields a row names."""
    names = [cell.strip() for cell in row if 0 < len(cell) < LONG_TEXT]
    return len(find_columns(names, named)) + bool(written_columns(names))


def report_columns(
    name: str,
    header: Sequence[str],
    used: Mapping[str, Sequence[int]],
    named: Mapping[str, str],
    sample: Iterable[Sequence[object]],
) -> None:
    """Print what is read from where, and stop if the text or a column that was asked for would be missed."""
    listed = ", ".join(map(repr, header))
    for field, column in named.items():
        if column and not any(name_key(header[i]).startswith(name_key(column)) for i in used.get(field, [])):
            problem = f"{name}: there is no column {column!r} for the {field}. The columns are {listed}."
            # The same flags serve other inputs, and a file that is to be labelled has no labels yet.
            if field not in used and field != "labels":
                raise InputError(f"{problem} Name one of them.")
            log.warning("%s", problem)
    taken = {i for columns in used.values() for i in columns}
    unused = [
        i for i, column in enumerate(header) if i not in taken and column not in written_columns(header)
    ]
    if "body" not in used and "body" not in named:
        for cells in sample:
            for i in unused:
                if isinstance(text := cells[i], str) and len(text) >= LONG_TEXT and text.count(" ") > 5:
                    raise InputError(
                        f"{name}: no column is known to hold the body, while {header[i]!r} holds long text. "
                        f"Pass --column 'body={header[i]}', or --column body= to do without a body."
                    )
    mapping = [f"{field} from {', '.join(repr(header[i]) for i in used[field])}" for field in used]
    if unused:
        mapping.append(f"also kept {', '.join(repr(header[i]) for i in unused)}")
    log.info("%s: %s.", name, "; ".join(mapping))
