"""Thema, the book trade's subject scheme, as EDItEUR publishes it in JSON."""

import re
from collections.abc import Iterator
from typing import Any

from germeval.documents import clean_text
from germeval.errors import InputError
from germeval.taxonomy import Taxonomy

MOST_WORDS = 4

# The German edition has notes in both languages, and misspells "einzuordnen" in several ways.
_CLASS_HERE = re.compile(r"(?:class here|hier ein\w+)\s*:", re.IGNORECASE)
# The next part of a note, or the end of a sentence. "St. Gallen" and "19. Jahrhundert" end none.
_END = re.compile(
    r"\b(?:Use|DO NOT|Prefer|See|Equivalent|NB|Note|[Vv]erwend(?:e|en|ung)\s+(?:Sie|für|mit|alle)|NICHT|"
    r"VERWENDE|BENUTZE|Bevorzug\w+|Siehe|S\. auch|Entspricht|Hinweis|Also class)\b|"
    r"\b(?:usw|etc)\.\s|(?<=[^\W\d]{4})\.\s|\)\.\s"
)
_BETWEEN_ITEMS = re.compile(r"[,;:()]|\s[/–]\s|\b(?:usw|etc|z\. ?B|u\. ?a|e\.g|i\.e)\b\.?")
_CLAUSE = re.compile(r"((in|bei|mit|an|zu|von) )?(die|der|das|de[mn]|denen|deren|wenn|wo|which|where|that)\b")
_QUOTES = str.maketrans("", "", '"„“”‚‛«»')
_LEAD_IN = re.compile(
    r"^((und|oder|sowie|auch|wie|einschließlich|inkl\.|and|or|the|including|such as)( |$))+"
)
_PROSE = re.compile(
    r"\*|^\W|\w-$|\b(Werke|Arbeiten|Bücher|[Ww]orks|books|[Cc]odes?|andere|other|aber|but|nicht|not|für|for)\b"
)
_WORD = re.compile(r"[^\W\d]{2}")


def from_thema(code_list: Any) -> Taxonomy:
    try:  # Some codes are stored as integers.
        codes = {str(code["CodeValue"]): code for code in code_list["ThemaCodes"]["Code"]}
        names = {id: clean_text(str(code["CodeDescription"] or "")) or id for id, code in codes.items()}
    except (KeyError, TypeError):
        raise InputError(
            "CodeList.ThemaCodes.Code must list codes, each with a CodeValue and a CodeDescription. "
            "Use the JSON file as EDItEUR publishes it."
        ) from None
    notes = {id: clean_text(str(code.get("CodeNotes") or "")) for id, code in codes.items()}
    synonyms = [(item, id) for id, note in notes.items() for item in _classed_here(note) if item != names[id]]
    edges = [(str(code["CodeParent"]), id) for id, code in codes.items() if code.get("CodeParent")]
    if orphan := next((edge for edge in edges if edge[0] not in names), None):
        raise InputError(
            f"{orphan[1]!r} has the parent {orphan[0]!r}, which is not in the list. Use the JSON file as "
            "EDItEUR publishes it."
        )
    return Taxonomy.from_edges(edges, names, names, synonyms=synonyms, notes=notes)


def _classed_here(note: str) -> Iterator[str]:
    """The short items of a note's lists of what belongs under its code."""
    for part in _CLASS_HERE.split(note)[1:]:
        for item in _BETWEEN_ITEMS.split(_END.split(part, maxsplit=1)[0]):
            item = " ".join(item.translate(_QUOTES).split()).rstrip(".")
            if _CLAUSE.match(item):  # From here on, commas no longer separate the items.
                break
            item = _LEAD_IN.sub("", item)
            if len(item.split()) <= MOST_WORDS and _WORD.search(item) and not _PROSE.search(item):
                yield item
