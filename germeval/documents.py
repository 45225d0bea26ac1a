"""A document as the readers give it, and a prediction as the writers take it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from germeval.errors import InputError
from germeval.taxonomy import LabelPath

MAX_TEXT = 5_000_000
TEXT_FIELDS = ("title", "subtitle", "body")
USUAL_FIELDS = (*TEXT_FIELDS, "authors", "isbn", "published", "copyright")
NAME_SEPARATOR = "; "
_BETWEEN_NAMES = re.compile(r"[,;|\n]")
_DATE = re.compile(r"([12]\d{3})(?:-?(\d\d)(?:-?(\d\d))?)?")
_NO_TEXT = frozenset({"isbn", "published"})


@dataclass(slots=True)
class Document:
    """One text to be filed. Build it with `make_document`, which cleans the fields.

    The usual fields are title, subtitle, body, authors, isbn, published and copyright; a recipe may
    use any other. An empty field is left out.
    """

    id: str
    fields: dict[str, str]
    labels: tuple[LabelPath, ...] = ()
    place: str = ""
    """The file and the line or record, for messages."""
    row: Mapping[str, object] | None = None
    """The user's own columns, which a written table keeps."""
    is_numbered: bool = False
    """Whether the id is only its position, as the file gives none."""
    is_checked: bool = False
    """Whether an editor has checked the labels in a review."""

    @property
    def text(self) -> str:
        return "\n".join(self.fields[name] for name in TEXT_FIELDS if name in self.fields)

    @property
    def caption(self) -> str:
        """What a person knows it by."""
        return self.fields.get("title") or self.text[:80]

    @property
    def lasting_id(self) -> str:
        """A position means another document in each file, so a numbered one goes by its text instead."""
        return f"text-{sha256(self.text.encode()).hexdigest()[:12]}" if self.is_numbered else self.id

    def size(self) -> int:
        """The number of characters in all fields."""
        return sum(map(len, self.fields.values()))

    @property
    def is_empty(self) -> bool:
        """Whether no field holds text. An ISBN and a date are none."""
        return _NO_TEXT.issuperset(self.fields)


@dataclass(slots=True)
class Prediction:
    """The labels of one document, by id. `labels` includes ancestors, and each precedes its descendants."""

    id: str
    labels: list[str]
    top_labels: list[str]
    scores: dict[str, float]
    """Probabilities, or margins where `calibrated` is false."""
    calibrated: bool = True
    main: str | None = None
    """The one main subject: the most probable of the most specific labels."""
    status: Literal["accepted", "review"] | None = None
    priority: float | None = None


def file_of(place: str) -> str:
    return place.rpartition(", ")[0]


def clean_text(text: str) -> str:
    return normal_spelling(text).strip()


def normal_spelling(text: str) -> str:
    """One spelling for what reads the same: composed umlauts, no soft hyphens, plain spaces."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    # Looking is several times quicker than replacing.
    if "\xad" in text or "\xa0" in text:
        text = text.replace("\xad", "").replace("\xa0", " ")
    return unicodedata.normalize("NFC", text)


def too_long(place: str) -> InputError:
    return InputError(f"{place}: a document is past the limit of 5 MB of text. Shorten it.")


def make_document(
    id: str,
    fields: Mapping[str, str],
    labels: Iterable[LabelPath] = (),
    place: str = "",
    row: Mapping[str, object] | None = None,
) -> Document:
    if sum(map(len, fields.values())) > MAX_TEXT:
        raise too_long(place or id)
    cleaned = {name: text for name, value in fields.items() if (text := clean_text(value))}
    paths = tuple([tuple(map(clean_text, path)) for path in labels]) if labels else ()
    return Document(id, cleaned, paths, place, row)


def split_names(names: str) -> list[str]:
    """The people in a field. A comma parts them, except in "Surname, Given name"."""
    if not _BETWEEN_NAMES.search(names):
        return [names] if names else []
    people: list[str] = []
    for part in names.replace("|", ";").replace("\n", ";").split(";"):
        pieces = [piece.strip() for piece in part.split(",")]
        is_inverted = len(pieces) == 2 and not all(" " in piece for piece in pieces)
        people += [f"{pieces[1]} {pieces[0]}".strip()] if is_inverted else pieces
    return [person for person in people if person]


def publication_day(document: Document) -> int | None:
    """The date of publication as the number YYYYMMDD. Readers write it year first; the rest may lack."""
    match = _DATE.match(document.fields.get("published", ""))
    return int("".join(match.groups("00"))) if match else None
