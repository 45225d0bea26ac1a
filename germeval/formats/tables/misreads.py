"""The signs that a file was misread, whichever reader read it.

A reading that cannot be right stops the run. One that may be right gets a warning.
"""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, TypeAlias

from germeval.documents import TEXT_FIELDS, Document
from germeval.errors import InputError
from germeval.formats.options import ReadOptions
from germeval.formats.tables.headings import (
    ANSWER,
    LIKE_DATES,
    LIKE_LABELS,
    LONG_TEXT,
    REJECTIONS,
    WRITTEN_LABELS,
    chosen_columns,
    indicator_value,
    is_indicator,
    name_key,
    parameter,
    take_sample,
)

log = logging.getLogger(__name__)

_COMMON_CHARACTERS = "äöüßÄÖÜéèêáàíóúñçåø„“”’–…аео"
_Cells: TypeAlias = Mapping[str, list[Any]]
_DATE = re.compile(r"(\d\d?[./]){1,2}(19|20)\d\d|(19|20)\d\d-\d\d(-\d\d.*)?")
_MAX_GARBLED_SHARE = 0.25
"""A file is refused if more than this share of its non-ASCII texts is garbled."""
_MAX_MARKED_SHARE = 0.75
"""A yes-or-no column that marks more of the rows is probably not a label."""


@cache
def _garbled(encoding: str) -> re.Pattern[str]:
    """Finds what an encoding of one byte a character makes of UTF-8, such as Ã¤."""
    forms = ((letter.encode(), letter.encode().decode(encoding, "ignore")) for letter in _COMMON_CHARACTERS)
    return re.compile("|".join(re.escape(form) for data, form in forms if len(form) == len(data)) or "(?!)")


def check_mixed_encodings(text: str, encoding: str, name: str, line: int) -> None:
    """Stop at UTF-8 in a file of another encoding. `text` starts on `line`."""
    if not encoding.startswith("utf") and (found := _garbled(encoding).search(text)):
        line += text.count("\n", 0, found.start())
        raise InputError(
            f"{name}, line {line}: this line is UTF-8 and others are not, so it would be read as "
            f"{found[0]!r}. Correct the other lines and save the file as UTF-8, or pass "
            f"{parameter('encoding', encoding)} to accept that."
        )


def refuse_garbled(
    documents: Iterator[Document], options: ReadOptions, is_file: bool = True
) -> Iterator[Document]:
    """The documents of a file, unless their text was garbled before it was saved."""
    sample = take_sample(documents, Document.size)
    if options.encoding is None and not options.labels_only:
        texts = [(d, text) for d in sample if not (text := d.text[:300]).isascii()]
        garbled = [(d, found) for d, text in texts if (found := _garbled("cp1252").search(text))]
        # Real catalogues have a few such records, which do no harm.
        if len(garbled) > _MAX_GARBLED_SHARE * len(texts):
            document, found = garbled[0]
            raise InputError(
                f"{document.place}: the text has {found[0]!r} for {found[0].encode('cp1252').decode()!r}, "
                "so it was once opened in the wrong encoding. "
                + (
                    'Export it again, or pass `encoding="utf-8"` to accept that.'
                    if is_file
                    else "Load it as UTF-8."
                )
            )
    return chain(sample, documents)


def check_unused_columns(
    name: str, sources: Mapping[str, list[str]], used: _Cells, unused: _Cells, options: ReadOptions
) -> None:
    """`sources` has each field's columns. `used` has a sample's filled cells by field, `unused` by column."""
    if options.predictions or options.labels_only:
        return
    chosen = chosen_columns(options.columns)
    if "body" not in chosen:
        _check_text(name, used, unused)
    if "labels" not in chosen and not options.levels:
        _warn_of_labels(name, [c for c in sources.get("labels", []) if c not in WRITTEN_LABELS], used, unused)
    likely = {"published": ("is the date of publication", _is_date)}
    if used.get("labels") and ANSWER not in map(name_key, unused):
        likely[ANSWER] = "rejects the labels of some rows", _is_answer
    for field in likely.keys() - {*used, *chosen}:
        meaning, fits = likely[field]
        if column := next(
            (column for column, cells in unused.items() if cells and fits(column, cells)), None
        ):
            remedy = parameter("columns", {field: column})
            log.warning("%s: %r is not read. If it %s, pass %s.", name, column, meaning, remedy)


def _is_date(column: str, cells: Sequence[Any]) -> bool:
    return bool(LIKE_DATES.search(name_key(column))) or all(_DATE.fullmatch(str(cell)) for cell in cells)


def _is_answer(column: str, cells: Sequence[Any]) -> bool:
    words = {str(cell).lower() for cell in cells}
    return len(words) < 5 and not REJECTIONS.isdisjoint(words)


def _prose(cell: object) -> str:
    return " ".join(item for item in cell if isinstance(item, str)) if isinstance(cell, list) else str(cell)


def _is_blurb(cell: object) -> bool:
    """Long, and in words or in a script without spaces."""
    text = "" if isinstance(cell, dict) else _prose(cell)
    return len(text) >= LONG_TEXT and (text.count(" ") > 5 or len(text.encode()) > 2 * len(text))


def _check_text(name: str, used: _Cells, unused: _Cells) -> None:
    if used.get("body"):
        return
    has_text = any(used.get(field) for field in (*TEXT_FIELDS, "authors"))
    found = [column for column, cells in unused.items() if any(map(_is_blurb, cells))]
    if not found and not has_text:
        found = [
            c for c, cells in unused.items() if 2 * sum(_prose(x).count(" ") > 1 for x in cells) > len(cells)
        ]
    if found:
        raise InputError(
            f"{name}: no body was found, while {found[0]!r} holds text. Pass "
            f'{parameter("columns", {"body": found[0]})}, or `columns={{"body": ""}}` if the documents have '
            "no body."
        )
    if any(unused.values()) and not any(field in used for field in (*TEXT_FIELDS, "authors", "labels")):
        raise InputError(
            f"{name}: no text was found in {', '.join(map(repr, unused))}. Name one, as in "
            f'{parameter("columns", {"body": next(iter(unused))})}, or pass `columns={{"body": ""}}`.'
        )


def _warn_of_labels(name: str, read: list[str], used: _Cells, unused: _Cells) -> None:
    has_labels = "labels" in used or "main" in used
    labels = {cell for cell in used.get("labels", ()) if type(cell) is str and not cell.isdecimal()}
    found = [
        column
        for column, cells in unused.items()
        if cells
        and not (has_labels and column.startswith("metadata."))
        and (
            LIKE_LABELS.search(name_key(column))
            or all(type(c) is str and c in labels and not is_indicator(c) for c in cells)
        )
    ]
    marked = [column for column, cells in unused.items() if cells and all(map(is_indicator, cells))]
    n_rows = max(map(len, (*used.values(), *unused.values())), default=0)
    # A mark that nearly every row has is probably not a label.
    is_telling = any(
        sum(map(bool, map(indicator_value, unused[c]))) <= _MAX_MARKED_SHARE * n_rows for c in marked
    )
    if not has_labels and len(marked) > 1 and is_telling:
        found = marked
    if found:
        log.warning(
            "%s: no labels are read from %s. Name every label column, as in %s, or pass `levels`.",
            *(name, ", ".join(map(repr, found[:8])), parameter("columns", {"labels": [*read, *found][:30]})),
        )
