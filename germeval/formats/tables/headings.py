"""Which column of a table, or key of a record, holds which field."""

import json
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from string import digits
from typing import Any, TypeVar

from germeval.compute.tasks import batches
from germeval.documents import MAX_TEXT, clean_text
from germeval.schemes import SCHEMES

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
    "main": "main mainsubject mainlabel maingenre hauptgenre themahaupt hauptthema themamain mainthema "
    "themahauptcode themamainsubject hauptwarengruppe",
}
USUAL_NAMES = {field: names.split() for field, names in _USUAL_NAMES.items()}
_FIELD_OF = {name: field for field, names in USUAL_NAMES.items() for name in names}
_TOPIC = "(?:categor(?:y|ies)|kategorien?|genres?|class|klasse|topic|thema|subject|label|(?:waren)?gruppe)"
_LEVEL = re.compile(rf"{_TOPIC}?(?:level|ebene|stufe|tier|lvl|l)(\d){_TOPIC}?|cat(\d)")
_BRANCH = re.compile(rf"(haupt|main|ober|parent|top|)((?:sub|unter)*){_TOPIC}")
NUMBERED_LEVEL = re.compile(r"(categor(y|ies)|kategorien?|genres?|warengruppe)\d")
"""Such columns are as often levels as lists."""
LIKE_LABELS = re.compile(
    r"thema|themen|qualifier|zusatz$|genre|kategorie|categor|subject|label|warengruppe|^(wgs?|bisac|bic)\d*$"
    r"|topic|^class|klassifi|^tags?\d*$|rubrik|sparte|sachgruppe|^(level|ebene)\d"
)
LIKE_DATES = re.compile(r"^(et|evt|vö|ej)$|datum|termin$|date$|ersch")
LABEL_HOLDER = re.compile(r"choices?|taxonomy|\w*labels|cats|categories|classes|tags|values?|results?|path")
"""The keys under which an object holds labels."""
ANSWER = "answer"
"""The field in which an annotator accepts or rejects the labels of its row."""
REJECTIONS = frozenset(
    {"reject", "rejected", "ignore", "ignored", "skip", "skipped", "discarded", "abgelehnt"}
)
GROUP = " › "
"""Stands between the two headings of a column under two header rows. Either one names it."""
LISTS = ("authors", "labels")
"""The fields that may fill numbered columns."""

PREDICTED_LABELS, PREDICTED_IDS, REVIEWED_LABELS = "predicted_labels", "predicted_ids", "reviewed_labels"
WRITTEN_LABELS = (PREDICTED_LABELS, PREDICTED_IDS, REVIEWED_LABELS)
MAIN_SUBJECT, SUGGESTED_MAIN, SUGGESTED_LABELS = "main_subject", "suggested_main", "suggested_labels"
NEXT_BEST, NEW_LABELS, DECIDED_BY, BREACH = "next_best", "new_labels", "decided_by", "rule_breach"
EARLIER_VERDICT, STAMP = "earlier_verdict", "review_stamp"
NOTE_COLUMNS = ("audit", "audit_batch", "alternative")
"""The keys that `Prediction.notes` may have."""
CODE_COLUMNS = {scheme: f"predicted_{scheme}" for scheme in SCHEMES}
REVIEW_COLUMNS = (
    *(REVIEWED_LABELS, NEXT_BEST, NEW_LABELS, PREDICTED_IDS, "probabilities", MAIN_SUBJECT, SUGGESTED_MAIN),
    *(EARLIER_VERDICT, STAMP, DECIDED_BY, "queued", "status", "priority"),
)
EDITED_COLUMNS = (REVIEWED_LABELS, NEW_LABELS, MAIN_SUBJECT)
"""Those in which an editor types labels."""
_WRITTEN = frozenset(
    {*WRITTEN_LABELS, *REVIEW_COLUMNS, *NOTE_COLUMNS, "margins", *CODE_COLUMNS.values(), BREACH}
)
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
    SUGGESTED_LABELS,
    SUGGESTED_MAIN,
    NEW_LABELS,
    DECIDED_BY,
    EARLIER_VERDICT,
    STAMP,
    *NOTE_COLUMNS,
)
CLASH_PREFIX = "germeval_"
LONG_TEXT = 100
COVERED: str = type("Covered", (str,), {})()
"""The empty text of a cell that a merged cell covers from the left. Test for it with `is`."""
_INDICATORS = dict.fromkeys((*"1x×✓✔☑☒✅●•", "true", "wahr", "yes", "ja"), True) | dict.fromkeys(
    (*"0☐○", "", "none", "false", "falsch", "no", "nein"), False
)
MARKS = _INDICATORS | dict.fromkeys("yj", True) | dict.fromkeys("n-–", False)
"""For a column that is named for a label. Elsewhere, J and N may be codes."""


@lru_cache(4096)
def name_key(name: str) -> str:
    """A column's name without case, spaces and punctuation, so that "Autor(en)" is "autoren"."""
    return re.sub(r"[\W_]+", "", clean_text(name).casefold())


def own_heading(column: str) -> str:
    return column.split(GROUP, 1)[-1]


def group_heading(column: str) -> str:
    return column.partition(GROUP)[0] if GROUP in column else ""


@lru_cache(1 << 15)
def _keys_of(column: str, numbered: bool) -> set[str]:
    """The names that fit a column. One of several also goes without its number, and by its group."""
    own = name_key(own_heading(column))
    keys = {
        name_key(column),
        own,
        *((own.rstrip(digits), name_key(group_heading(column))) if numbered else ()),
    }
    return keys - {""}


def field_name(column: str) -> str:
    return clean_text(own_heading(column)).lower()


def written_columns(header: Sequence[str]) -> list[str]:
    """The columns that `write_predictions` added, which follow the user's own."""
    start = next((i for i, name in enumerate(header) if name in WRITTEN_LABELS), len(header))
    return [name for name in header[start:] if plain_name(name) in _WRITTEN]


def written_name(column: str, own: Iterable[str]) -> str:
    """One of our columns makes way for the user's `own` of the same name."""
    taken = (name.lower() for name in own if plain_name(name.lower()) == column)
    return max((CLASH_PREFIX + name for name in taken), key=len, default=column)


def plain_name(column: str) -> str:
    return re.sub(f"^({CLASH_PREFIX})+", "", column)


def our_column(column: str, header: Container[str]) -> str:
    """The reverse of `written_name`: ours is the one that made way the most."""
    return next((name for n in (3, 2, 1) if (name := CLASH_PREFIX * n + column) in header), column)


def field_of(column: str) -> str | None:
    """The field of which this is a usual name."""
    return _FIELD_OF.get(name_key(column))


def parameter(name: str, value: object) -> str:
    """A parameter with its value, for a message. The command shows it as a flag."""
    shown = json.dumps(value, ensure_ascii=False).replace("`", r"\u0060")
    return f"`{name}={shown}`"


def indicator_value(cell: object, meanings: Mapping[str, bool] = _INDICATORS) -> bool | None:
    """Whether a cell says yes or no, or None if it says neither."""
    text = str(cell).strip().lower()
    return meanings.get(text if text in meanings else whole_number(text))


def whole_number(text: str) -> str:
    """The digits of one that a program wrote as 1.0, 1,0 or 1E+00. Any other text stays as it is."""
    if not re.fullmatch(r"(0|[^\D0]\d{,14})([.,]\d{1,14})?([eE]\+\d\d)?", text):
        return text
    number = float(text.replace(",", "."))
    return str(int(number)) if number.is_integer() else text


def is_indicator(cell: object) -> bool:
    return indicator_value(cell) is not None


def chosen_columns(columns: Mapping[str, Any]) -> dict[str, list[str]]:
    """The user's choices, where a field may go by any of its usual names, as in text=Inhalt."""
    return {
        field_of(field) or field_name(field): [
            str(name) for name in ([names] if isinstance(names, str | int) else names) if name != ""
        ]
        for field, names in columns.items()
    }


def columns_named(header: Sequence[str], name: str, *, numbered: bool = False) -> list[int]:
    """The columns with this name, perhaps with a number after it; or else the one at this position."""
    key = name_key(name)
    found = [i for i, column in enumerate(header) if key in _keys_of(column, numbered) or column == name]
    return found or ([int(name) - 1] if name.isdecimal() and 0 < int(name) <= len(header) else [])


def find_columns(header: Sequence[str], named: Mapping[str, Any]) -> dict[str, list[list[int]]]:
    """For each field, its candidates from best to worst. A candidate is a column, or several in a list."""

    def matching(field: str, *names: str) -> list[int]:
        found = (i for name in names for i in columns_named(header, name, numbered=field in LISTS))
        return list(dict.fromkeys(found))

    named = chosen_columns(named)
    found = {field: [matching(field, *names)] for field, names in named.items()}
    found = {field: columns for field, columns in found.items() if columns[0] or not named[field]}
    taken = {i for columns in found.values() for i in columns[0]}
    present = {key for column in header for key in _keys_of(column, True)}
    for field, names in USUAL_NAMES.items():
        if field not in found:
            candidates = (matching(field, name) for name in names if name in present)
            found[field] = [[i for i in columns if i not in taken] for columns in candidates]
    return {field: kept for field, columns in found.items() if (kept := list(filter(None, columns)))}


def level_columns(header: Sequence[str], found: Sequence[int]) -> list[int]:
    """Those whose headings say so, from the top: "Level 1", "Level 2", or "category", "subcategory"."""
    keys = [name_key(own_heading(column)) for column in header]
    # "Sub" below "Category" is "subcategory".
    keys = [
        k if re.search(_TOPIC, k) or _LEVEL.fullmatch(k) else k + name_key(group_heading(c))
        for k, c in zip(keys, header, strict=True)
    ]
    numbered = {i: int(m[1] or m[2]) for i, key in enumerate(keys) if (m := _LEVEL.fullmatch(key))}
    branches = {i: m for i, key in enumerate(keys) if (m := _BRANCH.fullmatch(key))}
    subs = {i: len(re.findall("sub|unter", m[2])) for i, m in branches.items() if m[2]}
    topics = {keys[i].removeprefix(branches[i][2]) for i in subs}
    above = {i: -bool(m[1]) for i, m in branches.items() if not m[2] and keys[i].removeprefix(m[1]) in topics}
    for depths in (numbered, above | subs):
        if len(set(depths.values())) == len(depths) > 1 and set(found) <= set(depths):
            return sorted(depths, key=depths.__getitem__)
    return []


def header_score(row: Sequence[str], named: Mapping[str, Any]) -> int:
    """How many fields a row names. A position names none."""
    names = [cell.strip() for cell in row if 0 < len(cell) < LONG_TEXT]
    by_name = {
        field: kept
        for field, columns in chosen_columns(named).items()
        if (kept := [name for name in columns if not name.isdecimal() or int(name) > len(row)]) or not columns
    }
    return len(find_columns(names, by_name)) + bool(written_columns(names))


def take_sample(items: Iterator[T], size: Callable[[T], int], count: int = 200) -> list[T]:
    """The first items, to judge a file by; fewer where they are very large."""
    return next(batches(items, size, count, MAX_TEXT), [])
