"""The subjects that a product has, and the schemes that they belong to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from germeval.documents import Subjects
from germeval.errors import InputError
from germeval.formats.feeds.onix.tags import Composite, composites, value
from germeval.formats.feeds.prose import text_of
from germeval.formats.feeds.records import FeedRecord

# Identifiers of ONIX code list 27.
THEMA, BISAC, BIC, WGS, OWN = "93", "10", "12", "26", "24"
QUALIFIERS = {
    THEMA: dict(zip("123456", map(str, range(94, 100)), strict=True)),
    BIC: dict(zip("12345", map(str, range(13, 18)), strict=True)),
}
"""The identifiers of a scheme's qualifiers, by a code's first character."""
_QUALIFIED = {own: scheme for scheme, identifiers in QUALIFIERS.items() for own in identifiers.values()}
NAMES = {THEMA: "Thema", OWN: "own", WGS: "WGS", BISAC: "BISAC", BIC: "BIC"}
"""In order of preference."""
MAIN_ELEMENTS_2_1 = {BISAC: "BASICMainSubject", BIC: "BICMainSubject"}
SUBJECT_ELEMENTS = (*MAIN_ELEMENTS_2_1.values(), "MainSubject", "Subject")


class Scheme(NamedTuple):
    """Qualifiers count as their scheme. Only a publisher's own schemes have a `name`, to tell them apart."""

    identifier: str
    name: str = ""

    @classmethod
    def of(cls, identifier: str, name: str = "") -> Self:
        identifier = _QUALIFIED.get(identifier) or identifier.upper().zfill(2)
        return cls(identifier, name if identifier == OWN else "")

    @classmethod
    def parse(cls, text: str) -> Self:
        word, _, name = (part.strip() for part in text.partition(":"))
        identifier = {known.lower(): code for code, known in NAMES.items()}.get(word.lower(), word)
        if not re.fullmatch(r"[0-9A-Za-z]?[0-9]", identifier) or (name and identifier != OWN):
            raise InputError(
                f"{text!r} is no ONIX subject scheme. Give `scheme` as thema, bisac, bic, wgs, own, "
                "own:NAME, or a code of ONIX list 27, such as 93."
            )
        return cls.of(identifier, name)

    @property
    def key(self) -> str:
        """The spelling that `parse` reads, and that the rest of the library knows it by."""
        return NAMES.get(self.identifier, self.identifier).lower() + (f":{self.name}" if self.name else "")

    def includes(self, other: "Scheme") -> bool:
        """A main subject of ONIX 2.1 cannot name its scheme, so one with no name belongs to any."""
        return other.identifier == self.identifier and other.name.lower() in ("", self.name.lower())

    def __str__(self) -> str:
        known = (
            f"{NAMES[self.identifier]} ({self.identifier})" if self.identifier in NAMES else self.identifier
        )
        return f"{known} {self.name!r}" if self.name else known


class Subject(NamedTuple):
    scheme: Scheme
    code: str
    heading: str = ""
    is_main: bool = False

    @property
    def is_qualifier(self) -> bool:
        return self.code[:1] in QUALIFIERS.get(self.scheme.identifier, ())


@dataclass(slots=True)
class FeedProduct(FeedRecord[Subject]):
    is_3: bool
    has_block: bool
    """Whether it has the element that takes subjects."""


def read_subjects(block: Composite) -> list[Subject]:
    """One for each element, in the order of `SUBJECT_ELEMENTS`."""
    subjects = [
        Subject(Scheme(identifier), " ".join(text_of(element).split()), is_main=True)
        for identifier, name in MAIN_ELEMENTS_2_1.items()
        for element in block.get(name.lower(), ())
    ]
    for name in ("mainsubject", "subject"):
        for subject in composites(block, name):
            scheme = Scheme.of(value(subject, f"{name}schemeidentifier"), value(subject, "subjectschemename"))
            is_main = name == "mainsubject" or "mainsubject" in subject
            code, heading = value(subject, "subjectcode"), value(subject, "subjectheadingtext")
            subjects.append(Subject(scheme, code, heading, is_main))
    return subjects


def by_scheme(subjects: Iterable[Subject]) -> dict[str, Subjects]:
    """The codes of each public scheme, as its rules take them."""
    found: dict[str, Subjects] = {}
    for scheme, code, _, is_main in subjects:
        if code and scheme.identifier != OWN:
            codes, main = found.get(scheme.key, Subjects())
            found[scheme.key] = Subjects(tuple(dict.fromkeys([*codes, code])), main or code * is_main)
    return found
