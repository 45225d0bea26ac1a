"""The subjects and class numbers of a record, and the labels that they mean."""

import re
from collections.abc import Iterator
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from pymarc import Field

from germeval.documents import clean_text
from germeval.formats.feeds.marc.fields import Fields, plain
from germeval.schemes.identifiers import Identifier, identify, is_uri
from germeval.schemes.names import LOCAL
from germeval.taxonomy import Taxonomy

CLASS_TAGS = ("082", "084")
LABEL_TAGS = ("650", "651", "655", "689", *CLASS_TAGS)
NAME_TAGS = ("600", "610", "611", "630", "648")
"""Their subjects are no labels, but are not added a second time."""
BY_INDICATOR = {"0": "lcsh", "1": "cyac", "2": "mesh", "3": "nal", "5": "cash", "6": "rvm"}

PROCESS, CHECKED_PROCESS = "germeval", "germeval, checked"
FULLY_MACHINE_MADE, PARTLY_MACHINE_MADE, NOT_MACHINE_MADE = "012"

_PROVENANCE_LINK = re.compile(r"\s*0*(\d+)(?:\.\d+)?(?:\\+p)?\s*")


class Subject(NamedTuple):
    tag: str
    vocabulary: str
    """As $2 spells it."""
    name: str
    """Or the class number."""
    subdivisions: str
    ids: tuple[str, ...]
    is_machine_made: bool


def read_subjects(fields: Fields) -> list[Subject]:
    by_machine = {
        link
        for field in fields["883"]
        if field.indicator1 != NOT_MACHINE_MADE and field.get("a") != CHECKED_PROCESS
        for link in _links(field)
    }
    return [
        subject
        for tag in (*LABEL_TAGS, *NAME_TAGS)
        for field in fields[tag]
        for subject in _subjects(field, bool(by_machine) and not by_machine.isdisjoint(_links(field)))
    ]


def _links(field: Field) -> list[str]:
    return [found[1] for link in field.get_subfields("8") if (found := _PROVENANCE_LINK.fullmatch(link))]


def _subjects(field: Field, is_machine_made: bool) -> Iterator[Subject]:
    tag, ids = field.tag, tuple(intern(id) for id in map(str.strip, field.get_subfields("0")) if id)
    vocabulary = intern(_vocabulary(field, ids))
    if tag in CLASS_TAGS:
        numbers = field.get_subfields("a")
        for number in numbers:
            if number := heading_of(tag, number):
                yield Subject(tag, vocabulary, number, "", ids if len(numbers) == 1 else (), is_machine_made)
        return
    name = heading_of(tag, field.get("a") or "")
    if qualifiers := field.get_subfields("g"):
        name += f" ({clean_text(', '.join(qualifiers))})"
    subdivisions = "".join(f"--{heading_of(tag, part)}" for part in field.get_subfields(*"vxyz"))
    # In a chain, $A marks a period or a form that is free text.
    if ids or (name and "A" not in field):
        yield Subject(tag, vocabulary, intern(name), subdivisions, ids, is_machine_made)


def heading_of(tag: str, text: str) -> str:
    if tag == "082":  # Slashes and primes show where a Dewey number may be shortened.
        text = text.replace("/", "").replace("'", "")
    return clean_text(text if tag in CLASS_TAGS else plain(text))


def _vocabulary(field: Field, ids: tuple[str, ...]) -> str:
    if field.tag == "082":  # Its $2 is the edition.
        return "ddc"
    if named := (field.get("2") or "").strip(" ."):
        return named
    if field.tag == "689":
        return "gnd"
    by_id = (identify(id).authority for id in ids)
    return BY_INDICATOR.get(field.indicator2) or next(filter(None, by_id), LOCAL)


def own_label(subject: Subject) -> str:
    """What a subject is called where no taxonomy knows it: its class number, its URI, or else its name."""
    if subject.tag in CLASS_TAGS:
        return subject.name
    known = (id.uri for id in map(identify, subject.ids) if id.authority)
    return next(known, "") or next(filter(is_uri, subject.ids), "") or subject.name or subject.ids[0]


class Matcher:
    """Finds the labels that a subject may mean: `by_id` alone, or also by its number or name with `find`."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy
        self._by_id: dict[Identifier, list[int]] = {}
        for alias, label in taxonomy.aliases:  # Those of deprecated concepts.
            if is_uri(alias):
                self._by_id.setdefault(identify(alias), []).append(label)
        self._by_id |= {identify(id): [label] for label, id in enumerate(taxonomy.labels)}
        self._authorities = {id.authority for id in self._by_id} - {""}
        self.find = lru_cache(1 << 14)(self._find)

    def by_id(self, subject: Subject) -> list[int]:
        for text in subject.ids:
            id = identify(text)
            # The taxonomy may have the bare number. That of a mere catalogue could be any label's.
            bare = id.number if id.authority else text.removeprefix(f"({subject.vocabulary})")
            if found := self._by_id.get(id) or self._by_id.get(identify(bare)):
                return found
        return []

    def _find(self, subject: Subject) -> list[int]:
        if found := self.by_id(subject):
            return found
        if any(identify(id).authority in self._authorities for id in subject.ids):
            return []  # It is another concept, even if a label has its name.
        name, whole = subject.name, subject.name + subject.subdivisions
        spellings = (whole, whole.replace("--", " -- "), name, f"{name}.")
        return next(filter(None, (self.taxonomy.find((each,)) for each in spellings if name)), [])
