"""The texts of a record, without the punctuation of cataloguing."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from pymarc import Field

from germeval.documents import NAME_SEPARATOR
from germeval.formats.feeds.prose import without_html
from germeval.formats.tables.values import isbn13

Fields: TypeAlias = Mapping[str, Sequence[Field]]
"""By tag. A tag that the record lacks has none."""

_NON_FILING = re.compile("<<([^<>]*)>>|[\x98\x9c]")
_FULL_STOP = re.compile(r"(?<!\b[^\W\d])(?<!\.)\.$")  # That of an initial or an ellipsis stays.
_ISBN = re.compile(r"97[89](?:[ -]?\d){10}|(?:\d[ -]?){9}[\dXx]")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_AUTHOR = re.compile(
    r"(?i)\b(?:aut|cre|author|creator|verf|verfasser(?:in)?|auteur|kirjoittaja|författare)\b"
)
_CONTENT_ADVICE, _PUBLICATION = "4", "1"


def plain(text: str) -> str:
    """Without the marks around non-filing words, and the ISBD punctuation at the end."""
    text = _unmarked(text).strip().rstrip(" /:;=,")
    return _FULL_STOP.sub("", text) if text.endswith(".") else text


def read_fields(fields: Fields) -> dict[str, str]:
    summaries = (_joined(field, "ab") for field in fields["520"] if field.indicator1 != _CONTENT_ADVICE)
    contents = (_joined(field, "at") for field in fields["505"])
    imprints = [*(field for field in fields["264"] if field.indicator2 == _PUBLICATION), *fields["260"]]
    isbn = _ISBN.search("|".join(_values(fields["020"], "a")))
    dates = [
        *((field.data or "")[7:11] for field in fields["008"]),
        *_values([*imprints, *fields["264"]], "c"),
    ]
    year = _YEAR.search(" ".join(dates))
    return {
        "title": ". ".join(filter(None, map(plain, _values(fields["245"][:1], "anp")))),
        "subtitle": plain(" ".join(_values(fields["245"][:1], "b"))),
        "body": "\n".join(filter(None, dict.fromkeys(map(_prose, [*summaries, *contents])))),
        "authors": NAME_SEPARATOR.join(
            dict.fromkeys(filter(None, map(_author, [*fields["100"], *fields["700"]])))
        ),
        "isbn": isbn13(re.sub("[ -]", "", isbn[0]).upper()) if isbn else "",
        "published": year[0] if year else "",
        "series": plain(next(iter(_values(fields["490"], "a")), "")),
        "publisher": plain(next(iter(_values(imprints, "b")), "")),
    }


def _prose(text: str) -> str:
    """Summaries that came from a publisher's feed may still have its markup."""
    return without_html(_unmarked(text).removeprefix("<![CDATA[").removesuffix("]]>"))


def _unmarked(text: str) -> str:
    # Looking is several times quicker than replacing.
    return _NON_FILING.sub(r"\1", text) if "<<" in text or "\x98" in text or "\x9c" in text else text


def _values(fields: Iterable[Field], codes: str) -> list[str]:
    return [value for field in fields for code, value in field.subfields if code in codes]


def _joined(field: Field, codes: str) -> str:
    return " ".join(_values([field], codes))


def _author(field: Field) -> str:
    """With the given name first. A person without a role counts as an author; $t names another work."""
    roles = _joined(field, "4e")
    if (roles and not _AUTHOR.search(roles)) or "t" in field:
        return ""
    surname, _, given = plain(_joined(field, "a")).partition(",")
    return f"{given} {surname}".strip()
