"""The subjects that a product has, and the schemes that they belong to."""

import re
from typing import NamedTuple, Self

from germeval.errors import InputError
from germeval.formats.onix.tags import Element, child, children, value

# Identifiers of ONIX code list 27.
THEMA, BISAC, BIC, WGS, OWN = "93", "10", "12", "26", "24"
THEMA_QUALIFIERS = dict(zip("123456", map(str, range(94, 100)), strict=True))
"""By a code's first character."""
NAMES = {THEMA: "Thema", OWN: "own", WGS: "WGS", BISAC: "BISAC", BIC: "BIC"}
"""In order of preference."""
MAIN_ELEMENTS_2_1 = {BISAC: "BASICMainSubject", BIC: "BICMainSubject"}


class Scheme(NamedTuple):
    """Thema's qualifiers count as Thema. Only a publisher's own schemes have a `name`, to tell them apart."""

    identifier: str
    name: str = ""

    @classmethod
    def of(cls, identifier: str, name: str = "") -> Self:
        identifier = THEMA if identifier in THEMA_QUALIFIERS.values() else identifier.upper().zfill(2)
        return cls(identifier, name if identifier == OWN else "")

    @classmethod
    def from_flag(cls, flag: str) -> Self:
        word, _, name = (part.strip() for part in flag.partition(":"))
        identifier = {known.lower(): code for code, known in NAMES.items()}.get(word.lower(), word)
        if not re.fullmatch(r"[0-9A-Za-z]?[0-9]", identifier) or (name and identifier != OWN):
            raise InputError(
                f"{flag!r} is no ONIX subject scheme. Give thema, bisac, bic, wgs, own, own:NAME, "
                "or a code of ONIX list 27, such as 93."
            )
        return cls.of(identifier, name)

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


def read_subjects(block: Element | None) -> list[Subject]:
    subjects = [
        Subject(Scheme(identifier), code, is_main=True)
        for identifier, name in MAIN_ELEMENTS_2_1.items()
        if (code := value(block, name))
    ]
    for element in children(block, "MainSubject", "Subject"):
        identifier = value(element, "SubjectSchemeIdentifier", "MainSubjectSchemeIdentifier")
        scheme = Scheme.of(identifier, value(element, "SubjectSchemeName"))
        is_main = child(element, "MainSubject", "MainSubjectSchemeIdentifier") is not None
        subjects.append(
            Subject(scheme, value(element, "SubjectCode"), value(element, "SubjectHeadingText"), is_main)
        )
    return [subject for subject in subjects if subject.code or subject.heading]
