"""The subjects that a product has, and the schemes that they belong to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from germeval.documents import Subjects
from germeval.formats.feeds.onix.tags import Composite, composites, value
from germeval.formats.feeds.prose import text_of
from germeval.formats.feeds.records import FeedRecord
from germeval.schemes.names import BIC, BISAC, PROPRIETARY, QUALIFIERS, Scheme

MAIN_ELEMENTS_2_1 = {BISAC: "BASICMainSubject", BIC: "BICMainSubject"}
SUBJECT_ELEMENTS = (*MAIN_ELEMENTS_2_1.values(), "MainSubject", "Subject")


class Subject(NamedTuple):
    scheme: Scheme
    code: str
    heading: str = ""
    is_main: bool = False

    @property
    def is_qualifier(self) -> bool:
        return self.code[:1] in QUALIFIERS.get(self.scheme.identifier, ())

    def __str__(self) -> str:
        return f"{self.code or self.heading!r} of scheme {self.scheme}"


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
        if code and scheme.identifier != PROPRIETARY:
            codes, main = found.get(scheme.key, Subjects())
            found[scheme.key] = Subjects(
                tuple(dict.fromkeys([*codes, code])), main or (code if is_main else "")
            )
    return found
