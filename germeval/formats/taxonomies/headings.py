"""The header of a taxonomy table, and what its headings suggest where the columns' content leaves a tie."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain

from germeval.formats.tables.cells import is_path
from germeval.formats.taxonomies.rows import HEADER_SEARCH_ROWS, Row, is_code, is_sentence

# Matched against a heading's letters and digits in lower case.
_TOPIC = (
    "(label|node|category|kategorie|genre|thema|topic|subject|concept|class|begriff|knoten|gruppe|klasse)?"
)
_SUFFIX = f"{_TOPIC}(id|code|codevalue|uri|name)?"
_HINTS = {
    "parent": f".*(parent|broader|eltern|übergeordnet|vater).*|(ober|haupt|main){_SUFFIX}",
    "children": "children",
    "child": f"(child|narrower|target|to|kind|unter|sub|untergeordnete?[rs]?){_SUFFIX}",
    "id": f"(unique)?{_TOPIC}(id|code|uri|key)|codevalue|kürzel|nummer|nr|schlüssel",
    "notation": f"notation|{_TOPIC}qcode(flat)?",
    "level": rf"{_TOPIC}(level|ebene|stufe|tier|category|kategorie|genre|lvl|l)\d+{_TOPIC}",
    "depth": "level|ebene|stufe|tier|depth|tiefe",
    "path": f"(full)?{_TOPIC}(paths?|pfade?)",
    "name": f"{_TOPIC}(names?|labels?|title|titel|bezeichnung)|pref(erred)?label|heading|benennung",
    "note": "(code)?(description|notes?)|beschreibung|definition|scopenote|comments?|bemerkung",
    "group": f"category|kategorie|genre|node|(source|from){_SUFFIX}",
}
_IN_LANGUAGE = re.compile(
    r"(?i)label_(?!id$|code$|name$)([\w-]+)|(?:name|label|title)[ _(]+(?!id|n[or])([a-z]{2}(?:-\w+)?)\)?"
)
_WORD = re.compile(r"[^\W\d_]{3}")
_DAMAGED = re.compile(r"(?i)\d.{,9}|n/a|\?+|#[A-Z/0]+[!?]?")
_MAX_ALIKE_SHARE = 0.1
"""A cell is a heading if at most this share of the cells below it are of its kind."""
MAX_TITLE_ROWS = 4
"""How many rows may precede a header that is not known by its headings."""


def languages_of(header: Sequence[str]) -> list[str]:
    """The languages of name columns, such as Annif's `label_de`, "Name (de)", or "DE" beside "EN"."""
    found = (_IN_LANGUAGE.fullmatch(heading) for heading in header)
    bare = (each if len(each) == 2 and each != "ID" and "EN" in header else "" for each in header)
    return [
        (match[1] or match[2] if match else code).lower() for match, code in zip(found, bare, strict=True)
    ]


@lru_cache(1000)
def _hint(heading: str) -> str:
    letters = re.sub(r"[\W_]", "", heading[:40].lower())
    return next((hint for hint, pattern in _HINTS.items() if re.fullmatch(pattern, letters)), "")


def hints_of(header: Sequence[str]) -> list[str]:
    hints = ["name" if code else _hint(each) for each, code in zip(header, languages_of(header), strict=True)]
    # "Shop Code" goes by its last word, where no heading says so more plainly.
    last_words = (_hint(re.split("[ _-]", heading)[-1]) for heading in header)
    weak = (
        hint if hint in ("id", "name", "note", "group") and hint not in hints else "" for hint in last_words
    )
    return [hint or other for hint, other in zip(hints, weak, strict=True)]


def is_header(cells: list[str]) -> bool:
    if len(cells) == 1:
        return _hint(cells[0]) in ("path", "name", "id")
    return sum(map(bool, hints_of(cells[:100]))) > 1


def header_position(rows: Sequence[Row], is_named: Callable[[str], bool]) -> int | None:
    """The row with a heading that the user named, or with usual ones, or else with words above codes."""
    head = rows[:HEADER_SEARCH_ROWS]
    n_filled = [len(row.cells) - row.cells.count("") for row in head]
    wide = [i for i, n in enumerate(n_filled) if n > 1]
    named = (i for i, row in enumerate(head) if any(map(is_named, row.cells)))
    usual = (i for i in wide[:3] or range(len(head[:1])) if is_header(head[i].cells))
    # Only titles, which are narrower, stand above it.
    widening = [i for i, n in enumerate(n_filled[: MAX_TITLE_ROWS + 1]) if n > max(n_filled[:i], default=0)]
    unlike = (i for i in widening[::-1] if _is_unlike(head[i], rows[i + 1 : i + 4 * HEADER_SEARCH_ROWS]))
    # Labels may look like headings, but a heading does not come again beside other labels.
    usual = (i for i in usual if n_filled[i] != 2 or not comes_again(head[i], head))
    return next(chain(named, usual, (i for i in unlike if not comes_again(head[i], head))), None)


def comes_again(row: Row, rows: Sequence[Row]) -> bool:
    own = set(row.cells) - {""}
    return any(not own.isdisjoint(other.cells) and other.cells != row.cells for other in rows)


def _kind(cell: str) -> str:
    """A heading is plain text, though "ISCO08" and "CODE" look like codes with a word in them."""
    if is_path(cell) or is_sentence(cell) or "://" in cell:
        return "value"
    if not is_code(cell):  # Though "n/a" and "#REF!" are damaged codes.
        return "value" if _DAMAGED.fullmatch(cell) else "text"
    return "word" if _WORD.search(cell) or cell in ("ID", "EN") else "value"


def _is_unlike(row: Row, below: Sequence[Row]) -> bool:
    own = list(map(_kind, row.cells))
    for i, kind in enumerate(own):
        kinds = Counter(_kind(cell) for other in below if (cell := other.cell(i)))
        is_unlike = (
            row.cells[i]
            and kinds.total() > 1
            and (kinds[kind] + kinds["text"]) / kinds.total() <= _MAX_ALIKE_SHARE
        )
        if is_unlike and (len(own) > 1 or not is_path(below[0].cells[0])):
            return all(
                kind != "value" or cell.endswith(".") or cell.isalpha()
                for kind, cell in zip(own, row.cells, strict=True)
            )
    return False
