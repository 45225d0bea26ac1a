"""Which column of a table, or key of a record, holds which field."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from string import digits
from typing import TypeVar

from germeval.compute.tasks import batches
from germeval.documents import MAX_TEXT, clean_text
from germeval.errors import InputError
from germeval.formats.options import ReadOptions

log = logging.getLogger(__name__)
T = TypeVar("T")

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
_FIELD_OF = {name: field for field, names in USUAL_NAMES.items() for name in names}
LISTS = ("authors", "labels")
"""The fields that may fill numbered columns."""

PREDICTED_LABELS, PREDICTED_IDS, REVIEWED_LABELS = "predicted_labels", "predicted_ids", "reviewed_labels"
WRITTEN_LABELS = (PREDICTED_LABELS, PREDICTED_IDS, REVIEWED_LABELS)
WRITTEN_DETAILS = ("probabilities", "margins", "main_subject", "queued", "status", "priority")
NO_FIELDS = (
    "",
    "id",
    "labels",
    "url",
    "top_labels",
    "scores",
    "margins",
    "main",
    "queued",
    "original_labels",
)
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


def _named(columns: Mapping[str, str]) -> dict[str, str]:
    """The user's choices, where a field may go by any of its usual names, as in text=Inhalt."""
    return {_FIELD_OF.get(name_key(field), field_name(field)): column for field, column in columns.items()}


def find_columns(header: Sequence[str], named: Mapping[str, str]) -> dict[str, list[list[int]]]:
    """For each field, its candidates from best to worst. A candidate is a column, or numbered columns."""
    keys = [name_key(name) for name in header]
    stems = [key.rstrip(digits) for key in keys]

    def matching(field: str, key: str) -> list[int]:
        return [i for i in range(len(keys)) if key and key in (keys[i], field in LISTS and stems[i])]

    named = _named(named)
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


def take_sample(items: Iterator[T], size: Callable[[T], int], count: int = 200) -> list[T]:
    """The first items, to judge a file by; fewer where they are very large."""
    return next(batches(items, size, count, MAX_TEXT), [])


def report_columns(
    name: str,
    header: Sequence[str],
    used: Mapping[str, Sequence[int]],
    options: ReadOptions,
    sample: Iterable[Sequence[object]],
) -> None:
    """Print what is read from where, and stop if the text or a column that was asked for would be missed."""
    named, listed = _named(options.columns), ", ".join(map(repr, header))
    present = {key for key in map(name_key, header) for key in (key, key.rstrip(digits))}
    for field, column in named.items():
        # A file of predictions needs no more than its ids and its own labels.
        is_needed = not options.predictions or (field == "id" and field not in used)
        if column and is_needed and name_key(column) not in present:
            problem = f"{name}: there is no column {column!r} for the {field}. The columns are {listed}."
            # The same flags serve other inputs, and a file that is to be labelled has no labels yet.
            if field not in used and field != "labels":
                raise InputError(f"{problem} Name one of them.")
            log.warning("%s", problem)
    taken = {i for columns in used.values() for i in columns}
    ours = {*written_columns(header), *NO_FIELDS}
    unused = [i for i, column in enumerate(header) if i not in taken and column not in ours]
    if "body" not in used and "body" not in named and not (options.predictions or options.labels_only):
        for cells in sample:
            for i in unused:
                if isinstance(text := cells[i], str) and len(text) >= LONG_TEXT and text.count(" ") > 5:
                    raise InputError(
                        f"{name}: no column is known to hold the body, while {header[i]!r} holds long text. "
                        f"Pass --column 'body={header[i]}', or --column body= to do without a body."
                    )
    sources = {field: [header[i] for i in columns] for field, columns in used.items()}
    if options.on_columns:
        options.on_columns(name, sources)
    mapping = [f"{field} from {', '.join(map(repr, columns))}" for field, columns in sources.items()]
    if unused:
        mapping.append(f"also kept {', '.join(repr(header[i]) for i in unused)}")
    log.info("%s: %s.", name, "; ".join(mapping))
    if not options.predictions and (suggested := set(sources.get("labels", ())) & set(WRITTEN_LABELS)):
        log.info("%s: in training, suggestions in %r count as labels, checked or not.", name, min(suggested))
