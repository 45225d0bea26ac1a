"""A document as the readers give it, and a prediction as the writers take it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from germeval.errors import InputError
from germeval.taxonomy import LabelPath
from germeval.verdicts.verdict import Verdict

if TYPE_CHECKING:
    import numpy as np

MAX_TEXT = 5_000_000
TEXT_FIELDS = ("title", "subtitle", "body")
USUAL_FIELDS = (*TEXT_FIELDS, "authors", "isbn", "published", "copyright")
NAME_SEPARATOR = "; "
_BETWEEN_NAMES = re.compile(r"[,;|\n]")
_DATE = re.compile(r"([12]\d{3})(?:-?(\d\d)(?:-?(\d\d))?)?")
_NO_TEXT = frozenset({"isbn", "published"})


class Subjects(NamedTuple):
    """The codes of one scheme that a record has."""

    codes: tuple[str, ...] = ()
    main: str = ""


@dataclass(slots=True)
class Product:
    """What the record of a trade feed says that the rules of a subject scheme must take into account."""

    subjects: Mapping[str, Subjects]
    """By the scheme's name, such as thema."""
    form: str
    """bound, pocket, printed (which may be either), audio or digital. Empty for any other, or if unknown."""


class Heading(NamedTuple):
    """How a catalogue's record states one of its labels."""

    label: str
    name: str
    field: str
    """In the form of `Taxonomy.headings`."""


class MatrixRow(str):
    """A row of a user's matrix as the value of a field. It spares spelling the numbers out as text."""

    columns: "np.ndarray"
    values: "np.ndarray"
    width: int

    def __new__(cls, columns: "np.ndarray", values: "np.ndarray", width: int) -> Self:
        row = super().__new__(cls, f"[{width} numbers]")
        row.columns, row.values, row.width = columns, values, width
        return row

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.columns, self.values, self.width)


class SheetRow(NamedTuple):
    """Where a document is in a workbook, so that its labels can be written beside it."""

    checksum: int
    """The checksum of the workbook as it was read."""
    sheet: str
    header: int
    """The number of the header's row, or 0 if there is none."""
    names: list[str]
    """The cells of that row."""
    row: int


@dataclass(slots=True)
class Document:
    """One text to be filed. `read_documents` gives these, with their fields cleaned.

    Parameters
    ----------
    id : str
        What outputs call it. Ids need not be unique.
    fields : dict of str to str
        Its texts. The usual fields are title, subtitle, body, authors, isbn, published and copyright,
        and a recipe may use any other. An empty field is left out.
    labels : tuple of tuples of str, default=()
        The labels that its file gives it. Each is one id or name, or a path of names from the top.
    place : str, default=""
        The file and the line or record, for messages. From a reader it is a `Place`, which also has
        them as attributes.
    row : mapping, optional
        The user's own columns, which a written table keeps.
    is_numbered : bool, default=False
        Whether the id is only its position, as the file gives none.
    verdict : Verdict, optional
        That of an editor who has checked the labels in a review. `is_checked` says whether there is one,
        and `new_labels` gives the labels that she declared to be new to the taxonomy.
    scheme : str, default=""
        The subject scheme that the labels were read under, such as "thema" or "own:Genres".
    product : Product, optional
        For a record of ONIX or MARC, its form and all its subjects. The model never sees them.
    main : tuple of str, optional
        The main subject that its file gives it. It is also one of `labels`.
    is_suggestion : bool, default=False
        Whether the labels are a model's, in a row of a review that no editor has changed or approved.
        Training and scoring leave it out, unless it was read with `all_checked`, which gives it a verdict.
    sheet_row : SheetRow, optional
        Its place in a workbook.
    headings : tuple of Heading, default=()
        For a MARC record, the name and the field of each of `labels`.
    weight : float, default=1.0
        How much it counts in training. It is above 0.
    one_of : tuple of tuples of label paths, default=()
        For each of its labels that `relabel` has split, the successors. It has one of them.
    """

    id: str
    fields: dict[str, str]
    labels: tuple[LabelPath, ...] = ()
    place: str = ""
    row: Mapping[str, object] | None = None
    is_numbered: bool = False
    verdict: Verdict | None = None
    scheme: str = ""
    product: Product | None = field(default=None, repr=False, compare=False)
    main: LabelPath | None = None
    is_suggestion: bool = False
    sheet_row: SheetRow | None = field(default=None, repr=False, compare=False)
    headings: tuple[Heading, ...] = field(default=(), repr=False, compare=False)
    weight: float = field(default=1.0, repr=False)
    one_of: tuple[tuple[LabelPath, ...], ...] = field(default=(), repr=False)

    def copy(self) -> "Document":
        """A shallow one, several times as quick as `dataclasses.replace`."""
        return Document(*_attributes(self))

    @property
    def text(self) -> str:
        return "\n".join([self.fields[name] for name in TEXT_FIELDS if name in self.fields])

    @property
    def caption(self) -> str:
        """What a person knows it by."""
        return self.fields.get("title") or self.text[:80]

    @property
    def lasting_id(self) -> str:
        """A position means another document in each file, so a numbered one goes by its text instead."""
        return self.text_id if self.is_numbered else self.id

    @property
    def text_id(self) -> str:
        text = self.text or "\n".join(self.fields.values()) or self.id
        return f"text-{sha256(text.encode(errors='replace')).hexdigest()[:12]}"

    @property
    def is_checked(self) -> bool:
        return self.verdict is not None

    @property
    def named_labels(self) -> tuple[LabelPath, ...]:
        """Its labels, and all successors of those that were split."""
        return self.labels + tuple(label for split in self.one_of for label in split)

    @property
    def new_labels(self) -> tuple[LabelPath, ...]:
        return self.verdict.new_labels if self.verdict else ()

    def size(self) -> int:
        """The number of characters in all fields."""
        return sum(map(len, self.fields.values()))

    @property
    def gold_main(self) -> LabelPath | None:
        """The main subject to score against. If a correction left none, one of the new labels stands in.

        Otherwise only the rows in which the suggested main subject was right would be scored.
        """
        verdict = self.verdict
        is_corrected = verdict and verdict.suggested and set(verdict.labels) != set(verdict.suggested)
        return self.main or (self.labels[-1] if is_corrected and self.labels else None)

    @property
    def is_unchecked(self) -> bool:
        """Whether its labels are a model's guesses that nobody has confirmed."""
        return self.is_suggestion and not self.is_checked

    @property
    def is_empty(self) -> bool:
        """Whether no field holds text. An ISBN and a date are none."""
        return _NO_TEXT.issuperset(self.fields)


_attributes = attrgetter(*Document.__match_args__)


@dataclass(slots=True)
class Prediction:
    """The labels of one document.

    Parameters
    ----------
    id : str
        The document's id.
    labels : list of str
        Label ids, with their ancestors. Each precedes its descendants.
    top_labels : list of str
        The labels of the top level.
    scores : dict of str to float
        By label id: probabilities, or margins where `calibrated` is false.
    calibrated : bool, default=True
        Whether the scores are probabilities.
    main : str, optional
        The main subject: of the most specific labels that the scheme's rules allow, the likeliest to be it.
    status : {"accepted", "review"}, optional
        Whether a review files the document unseen or queues it.
    priority : float, optional
        In a review, the share of the most specific labels that is expected to be wrong.
    codes : dict of str to list of str, default={}
        What a crosswalk makes of the labels, by scheme. The main subject comes first.
    breach : str, optional
        The rule of a scheme that no label could meet, or "" if all are met. None where no rules apply.
    confidence : float, default=0.0
        The mean probability of the most specific labels.
    is_acceptable : bool, default=False
        Whether a review may accept it, given enough confidence: its text alone speaks for each of those
        labels, and none probably goes on to a child.
    suggested : Prediction, optional
        Where the labels are an editor's: what the model gave.
    new_labels : dict of str to str, default={}
        The editor's labels that the model does not have: the path of each, by its id.
    beyond_top : dict of str to float, default={}
        The scores from 0.05 that `top` left out of `scores`. Crosswalks and a scheme's rules still use them.
    removed : list of str, default=[]
        What an editor was shown and took out: label ids, and trade codes such as "thema:FF". A feed's
        record loses these subjects.
    is_main_chosen : bool, default=False
        Whether an editor chose the main subject, which then replaces that of a feed's record.
    typed_codes : tuple of str, default=()
        The schemes whose `codes` an editor typed. A crosswalk leaves them as they are.
    verdict : Verdict, optional
        The editor's, from which the labels and the three attributes above follow.
    earlier : Verdict, optional
        One that does not stand: it was withdrawn, or may be another book's. A new verdict replaces it.
    notes : dict of str to str, default={}
        Further columns of a review sheet. They come back as the `notes` of a verdict.
    """

    id: str
    labels: list[str]
    top_labels: list[str]
    scores: dict[str, float]
    calibrated: bool = True
    main: str | None = None
    status: Literal["accepted", "review"] | None = None
    priority: float | None = None
    codes: dict[str, list[str]] = field(default_factory=dict)
    breach: str | None = None
    confidence: float = 0.0
    is_acceptable: bool = False
    suggested: "Prediction | None" = None
    new_labels: dict[str, str] = field(default_factory=dict)
    beyond_top: dict[str, float] = field(default_factory=dict, repr=False)
    removed: list[str] = field(default_factory=list)
    is_main_chosen: bool = False
    typed_codes: tuple[str, ...] = ()
    verdict: Verdict | None = None
    earlier: Verdict | None = None
    notes: dict[str, str] = field(default_factory=dict)


def is_isbn13(text: str) -> bool:
    digits = text.encode()
    if len(digits) != 13 or digits[:3] not in (b"978", b"979") or not digits.isdigit():
        return False
    # The offsets of the ASCII digits add up to a multiple of ten.
    return (sum(digits) + 2 * sum(digits[1::2])) % 10 == 0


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
    try:
        # Latin-1 has nothing to compose, and this test takes a small part of the time of normalising.
        text.encode("latin-1")
    except UnicodeEncodeError:
        return unicodedata.normalize("NFC", text)
    return text


def too_long(place: str) -> InputError:
    return InputError(f"{place}: a document exceeds the limit of 5 MB of text. Shorten it.")


def make_document(
    id: str,
    fields: Mapping[str, str],
    labels: Iterable[LabelPath] = (),
    place: str = "",
    row: Mapping[str, object] | None = None,
) -> Document:
    if sum(map(len, fields.values())) > MAX_TEXT:
        raise too_long(place or id)
    cleaned = {name: text for name, value in fields.items() if value and (text := clean_text(value))}
    paths = tuple([tuple(map(clean_text, path)) for path in labels]) if labels else ()
    return Document(id, cleaned, paths, place, row)


def split_names(names: str) -> list[str]:
    """The people in a field. A comma separates them, except in "Surname, Given name"."""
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
    return day_of(document.fields.get("published", ""))


@lru_cache(maxsize=1 << 15)
def day_of(date: str) -> int | None:
    match = _DATE.match(date)
    return int("".join(match.groups("00"))) if match else None
