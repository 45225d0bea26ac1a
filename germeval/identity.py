"""The one rule for whether two records are one title.

A valid ISBN or an id of the publisher's own links two records, and their title or blurb must bear that out.
A placeholder, an invalid ISBN and a running number link nothing, so the texts alone decide.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import IntEnum
from hashlib import blake2b
from typing import Generic, NamedTuple, Self, TypeVar

from germeval.documents import Document, is_isbn13
from germeval.wording import counted

Key = TypeVar("Key", bound=Hashable)

_LONG_BLURB = 40
"""Different books may share a shorter blurb."""
_LONGEST_PLACEHOLDER = 200
_COMPARED_CHARACTERS = 16_000
"""A spreadsheet's cell holds at least this much of a text."""
_CANDIDATES = 4
"""Only this many of the titles that share one feature are compared. Rarer features find the others."""

_SIGNS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_TEXT_ID = re.compile(r"text-[0-9a-f]{12}")
_RUNNING_NUMBER = re.compile(r"(?i)\W*((lfd|nr|no|pos|row|zeile)\W*){0,2}\d{1,5}\W*")
_ISBN_SHAPE = re.compile(r"(?i)97[89][\dx?*#_]{7,11}")
_PLACEHOLDER_ISBN = re.compile(r"97[89]\d{0,3}(\d)\1{5,}\d|97[89]\d?12345678\d\d?")
_PLACEHOLDER_ID = re.compile(
    r"(?i).*(xxx|\?\?|folgt|offen$).*|(.)\2{5,}|\W*(n\W?[an]|k\W?a|tb[acd]|neu|new|(keine|ohne)(isbn)?|)\W*"
)
_PLACEHOLDER_TEXT = re.compile(
    r"""\W*(n\W{0,2}[an]|k\W{0,2}a|o\W{0,2}t|t\W?b\W?[acd]|x+|todo|offen|untitled|ohne\ titel|arbeitstitel
        |(noch\ )?kein\ (klappen)?(text|titel)|)\W*
    |\W*(folgt|kommt\ noch|in\ vorbereitung|wird\ (noch\ )?(nachgereicht|ergänzt)|platzhalter
        |lorem\ ipsum|coming\ soon)\b.*
    |.*(text|beschreibung|inhalt|titel|title|informationen|description|blurb)\b.{0,60}
        \b(folgt|folgen|noch\ nicht|nachgereicht|in\ (kürze|arbeit|vorbereitung)|verfügbar|vorhanden
        |demnächst|ergänzt|fehlt|to\ follow|to\ come|soon|available)\b.*""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


class Likeness(IntEnum):
    DIFFERENT = 0
    DOUBTFUL = 1
    """The evidence conflicts, so an editor decides."""
    LIKELY = 2
    """One title, if they come from different files and no other record fits as well."""
    SAME = 3
    IDENTICAL = 4


class Evidence(NamedTuple):
    """What a record says about which title it is. Its texts are digests, and 0 where it has none."""

    id: str
    text_id: str
    """The id that a record without one gets in a checked file."""
    own_id: str
    """Its id, if that is neither an ISBN, a running number nor a placeholder."""
    isbn: str
    title: int
    subtitle: int
    blurb: int
    authors: int
    has_title: bool
    """False for a placeholder, as is `has_blurb`."""
    has_blurb: bool
    has_long_blurb: bool

    @classmethod
    def of(cls, document: Document, id: str | None = None) -> Self:
        id, fields = id or document.id, document.fields
        title, blurb, isbn = fields.get("title", ""), fields.get("body", ""), fields.get("isbn", id)
        is_numbered = document.is_numbered or _TEXT_ID.fullmatch(id)
        is_own = not (is_numbered or _RUNNING_NUMBER.fullmatch(id) or is_isbn13(id) or is_placeholder_id(id))
        has_blurb, authors = not _is_placeholder(blurb), fields.get("authors", "")
        return cls(
            id,
            document.lasting_id if is_numbered else "",
            id if is_own else "",
            isbn if _is_real_isbn(isbn) else "",
            _digest(title),
            _digest(fields.get("subtitle", "")),
            _digest(blurb),
            0 if _is_placeholder(authors) else _digest(authors),
            not _is_placeholder(title),
            has_blurb,
            has_blurb and len(blurb) >= _LONG_BLURB,
        )

    @property
    def is_blank(self) -> bool:
        """Whether any number of books could have this very record."""
        return not (self.isbn or self.own_id or self.has_title or self.has_blurb)

    @property
    def texts(self) -> tuple[int, ...]:
        return self.title, self.subtitle, self.blurb, self.authors

    def features(self) -> list[Hashable]:
        """What the index looks a record up by. Two that are not `DIFFERENT` share one of these."""
        id, title, blurb, texts = self.isbn or self.id, self.title, self.blurb, self.texts
        single = filter(None, (self.id, self.text_id, self.isbn, title, blurb))
        return [*single, (id, title), (id, blurb), texts, (self.id, texts)]


def is_placeholder_id(id: str) -> bool:
    """Such as 978-3-442-XXXXX-X or 9999999999999."""
    bare = id.replace("-", "").replace(" ", "")
    return bool(not _is_real_isbn(bare) if _ISBN_SHAPE.fullmatch(bare) else _PLACEHOLDER_ID.fullmatch(bare))


def _is_real_isbn(text: str) -> bool:
    return is_isbn13(text) and not _PLACEHOLDER_ISBN.fullmatch(text)


def _is_placeholder(text: str) -> bool:
    return len(text) <= _LONGEST_PLACEHOLDER and bool(_PLACEHOLDER_TEXT.fullmatch(text))


def _digest(text: str) -> int:
    """Without case and punctuation, so that it outlasts a spreadsheet."""
    if not text:
        return 0
    letters = text[:_COMPARED_CHARACTERS].encode(errors="replace").translate(None, _SIGNS).lower()
    return 1 + int.from_bytes(blake2b(letters, digest_size=6).digest())


def _agree(first: object, second: object) -> bool | None:
    """None if one of them is missing."""
    return first == second if first and second else None


def likeness(a: Evidence, b: Evidence) -> Likeness:
    same_id = a.id in (b.id, b.text_id) or b.id == a.text_id
    isbn, own_id = _agree(a.isbn, b.isbn), _agree(a.own_id, b.own_id)
    if not (isbn or own_id) and False in (isbn, own_id):
        return Likeness.DIFFERENT
    title = False if _agree(a.subtitle, b.subtitle) is False else _agree(a.title, b.title)
    blurb = _agree(a.blurb, b.blurb)
    if title is None and blurb is None:
        is_bare = not (a.title or a.blurb) or not (b.title or b.blurb)  # As in a table of ids and labels.
        return Likeness.LIKELY if isbn or own_id or (same_id and is_bare) else Likeness.DIFFERENT
    if not (isbn or own_id):
        return _by_text(a, b, title, blurb, same_id)
    if False not in (title, blurb):
        return Likeness.IDENTICAL if same_id else Likeness.SAME
    authors_differ = _agree(a.authors, b.authors) is False
    if title and a.has_title:
        return Likeness.LIKELY if authors_differ else Likeness.SAME
    if blurb and a.has_long_blurb and not authors_differ:
        return Likeness.LIKELY
    if not isbn:
        return Likeness.DOUBTFUL if blurb and a.has_blurb else Likeness.DIFFERENT
    has_real_texts = (a.has_title and b.has_title) or (a.has_blurb and b.has_blurb)
    is_another_book = authors_differ or (title is False and blurb is False and has_real_texts)
    return Likeness.DOUBTFUL if is_another_book else Likeness.LIKELY


def _by_text(a: Evidence, b: Evidence, title: bool | None, blurb: bool | None, same_id: bool) -> Likeness:
    """For records that no identifier links."""
    same_title, same_blurb = bool(title and a.has_title), bool(blurb and a.has_blurb)
    authors = _agree(a.authors, b.authors)
    if authors is False and not (same_blurb and a.has_long_blurb):
        return Likeness.DIFFERENT
    if title is False:
        return Likeness.DOUBTFUL if same_id and same_blurb and a.has_long_blurb else Likeness.DIFFERENT
    if blurb is False:
        was_placeholder = not (a.has_blurb and b.has_blurb)
        n_hints = sum((same_id, bool(authors), was_placeholder)) if same_title else 0
        return Likeness.LIKELY if n_hints > 1 else Likeness.DOUBTFUL if n_hints else Likeness.DIFFERENT
    if same_id:
        return Likeness.IDENTICAL
    if not (same_title or same_blurb):
        return Likeness.DIFFERENT
    # A file that gives two copies of a text different ids means them to be two titles.
    if (a.text_id or b.text_id) and not (a.isbn or a.own_id or b.isbn or b.own_id):
        return Likeness.SAME
    return Likeness.LIKELY if same_blurb or authors else Likeness.DOUBTFUL


class Match(NamedTuple, Generic[Key]):
    keys: list[Key]
    """The keys of the known titles that fit a record best."""
    is_certain: bool


class Titles(Generic[Key]):
    """Known titles, each in one form or several. A record is looked up in constant time."""

    def __init__(self, forms: Iterable[tuple[Key, Evidence]] = ()) -> None:
        self._keys: dict[Evidence, list[Key]] = {}
        self._by_feature: dict[Hashable, list[Evidence]] = {}
        for key, evidence in forms:
            self.add(key, evidence)

    def add(self, key: Key, evidence: Evidence) -> None:
        if evidence not in self._keys:
            for feature in evidence.features():
                self._by_feature.setdefault(feature, []).append(evidence)
        self._keys.setdefault(evidence, []).append(key)

    def candidates(self, evidence: Evidence) -> dict[Evidence, Likeness]:
        if evidence in self._keys and (own := likeness(evidence, evidence)) == Likeness.IDENTICAL:
            return {evidence: own}
        buckets = filter(None, map(self._by_feature.get, evidence.features()))
        forms = dict.fromkeys(form for bucket in buckets for form in bucket[-_CANDIDATES:])
        return {form: found for form in forms if (found := likeness(evidence, form))}

    def keys(self, form: Evidence) -> list[Key]:
        return self._keys[form]

    def match(self, records: Mapping[int, Evidence]) -> dict[int, Match[Key]]:
        """For the records of one file, by position. A title goes only to the records that fit it best."""
        if not self._keys:
            return {}
        fits = {at: self._fits(record) for at, record in records.items()}
        best: dict[Key, tuple[Likeness, Evidence]] = {}
        tied: set[Key] = set()
        for at, found in fits.items():
            for grade, _, key in found:
                if key not in best or grade > best[key][0]:
                    best[key] = grade, records[at]
                    tied.discard(key)
                elif grade == best[key][0] and not _may_share(records[at], best[key][1]):
                    tied.add(key)
        matches = {}
        for at, found in fits.items():
            # A record keeps a title that it fits best, or if it is a repeat of the record that does.
            kept = [
                (Likeness.DOUBTFUL if key in tied else grade, form, key)
                for grade, form, key in found
                if grade == best[key][0] or min(grade, likeness(records[at], best[key][1])) >= Likeness.SAME
            ]
            if kept:
                matches[at] = _best_match(kept)
        return matches

    def _fits(self, record: Evidence) -> list[tuple[Likeness, Evidence, Key]]:
        found = self.candidates(record)
        return [(grade, form, key) for form, grade in found.items() for key in self._keys[form]]


def _best_match(fits: Sequence[tuple[Likeness, Evidence, Key]]) -> Match[Key]:
    """A likely match is certain unless different titles are equally likely."""
    top = max(grade for grade, *_ in fits)
    forms = {form for grade, form, _ in fits if grade == top}
    keys = list(dict.fromkeys(key for grade, _, key in fits if grade == top))
    return Match(keys, top >= Likeness.SAME or (top == Likeness.LIKELY and 1 in (len(forms), len(keys))))


def _may_share(a: Evidence, b: Evidence) -> bool:
    """Whether one verdict may stand for both records of a file."""
    if a is b or a.is_blank:
        return a is b
    return likeness(a, b) >= Likeness.SAME or a.texts == b.texts


class CopiedIsbns:
    """Finds the rows of a file that have the valid ISBN of an earlier row, and are another book."""

    def __init__(self) -> None:
        self._firsts: dict[str, Evidence] = {}
        self._places: list[str] = []

    def add(self, evidence: Evidence, place: str) -> None:
        first = self._firsts.setdefault(evidence.isbn, evidence) if evidence.isbn else evidence
        if first != evidence and likeness(first, evidence) < Likeness.SAME:
            self._places.append(place)

    def warnings(self) -> list[str]:
        rows = counted(len(self._places), "row has", "rows have")
        return [
            f"{place}: {rows} the ISBN of another title, and this is the first. Each is checked separately."
            for place in self._places[:1]
        ]


def first_rows(records: Sequence[Evidence]) -> list[int]:
    """For each record of one file, the position of the first that is the same title."""
    seen, firsts = Titles[int](), list(range(len(records)))
    texts = Counter(text for record in records for text in (record.title, record.blurb) if text)
    for at, record in enumerate(records):
        if record.is_blank or max(texts[record.title], texts[record.blurb]) < 2:
            continue
        found = seen.candidates(record)
        form = max(found, key=found.__getitem__, default=None)
        if form and found[form] >= Likeness.SAME:
            firsts[at] = seen.keys(form)[0]
        else:
            seen.add(at, record)
    return firsts


def match_rows(known: Titles[Key], records: Sequence[Evidence]) -> list[tuple[int, Match[Key] | None]]:
    """For each record of one file, the first row of its title and the known titles that this is."""
    firsts, matches = first_rows(records), known.match(dict(enumerate(records)))
    of_first: dict[int, Match[Key]] = {}
    for at, match in matches.items():
        if firsts[at] not in of_first or match.is_certain > of_first[firsts[at]].is_certain:
            of_first[firsts[at]] = match
    return [(first, of_first.get(first)) for first in firsts]
