"""The subjects and class numbers of a record, and the labels that they mean."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from pymarc import Field, Subfield

from germeval.documents import clean_text
from germeval.formats.feeds.marc.fields import Fields, plain
from germeval.formats.feeds.markup import NOT_IN_XML
from germeval.schemes.identifiers import Identifier, identify, is_uri
from germeval.schemes.names import LOCAL, family
from germeval.taxonomy import Taxonomy

CLASS_TAGS = ("082", "083", "084")
NAME_TAGS = ("600", "610", "611", "630")
SUBJECT_TAGS = ("650", "651", "655", "689", *NAME_TAGS, "647", "648", *CLASS_TAGS)
BY_INDICATOR = {"0": "lcsh", "1": "cyac", "2": "mesh", "3": "nal", "5": "cash", "6": "rvm"}

SUBDIVISIONS = re.compile(r"\s*--\s*")

PROCESS, CHECKED_PROCESS = "germeval", "germeval, checked"
FULLY_MACHINE_MADE, PARTLY_MACHINE_MADE, NOT_MACHINE_MADE = "012"

_PROVENANCE_LINK = re.compile(r"\s*0*(\d+)(?:\.\d+)?(?:\\+p)?\s*")
_BY_PEOPLE = (CHECKED_PROCESS, "vlb")
"""The German National Library marks the classes that publishers gave to the VLB as partly machine-made."""
_NAME_PARTS = {"c": ", ", "d": ", ", "q": " ", **dict.fromkeys("bfklmnoprst", ". ")}
"""The subfields that follow $a in a name or a title, and what precedes each in a display."""
_OF_ONE_RECORD = "345678e"
"""Subfields that say nothing about the heading: links, roles, and who assigned it."""
_DATES = re.compile(r", [^,.]*\d[^,.]*$")
_DEWEY = re.compile(r"\[?[A-Za-z]?(?!92$)(\d{1,3}(?!\d)(?:\.\d+)?)")


class Subject(NamedTuple):
    tag: str
    vocabulary: str
    """As $2 spells it."""
    name: str
    """Or the class number."""
    whole: str
    """The name with its subdivisions."""
    ids: tuple[str, ...]
    heading: str
    """The field as another record may take it over, in the form of `Taxonomy.headings`."""
    is_machine_made: bool = False

    def __str__(self) -> str:
        return f"{self.whole or self.ids[0]!r} in field {self.tag}"


def read_subjects(fields: Fields) -> list[Subject]:
    made = (f for f in fields["883"] if f.indicator1 != NOT_MACHINE_MADE)
    by_machine = {link for field in made if field.get("a") not in _BY_PEOPLE for link in links_of(field)}
    return [
        subject._replace(is_machine_made=True) if by_machine and by_machine & links_of(field) else subject
        for tag in SUBJECT_TAGS
        for field in fields.get(tag, ())
        for subject in subjects_of(field)
    ]


def links_of(field: Field) -> set[str]:
    return {found[1] for link in field.get_subfields("8") if (found := _PROVENANCE_LINK.fullmatch(link))}


def subjects_of(field: Field) -> tuple[Subject, ...]:
    """A field of class numbers may have several."""
    return _subjects(field.tag, field.indicator1 + field.indicator2, tuple(field.subfields))


@lru_cache(1 << 14)
def _subjects(tag: str, indicators: str, subfields: tuple[Subfield, ...]) -> tuple[Subject, ...]:
    values: defaultdict[str, list[str]] = defaultdict(list)
    for code, value in subfields:
        values[code].append(value)
    ids = tuple(filter(None, map(str.strip, values["0"])))
    vocabulary = _vocabulary(tag, indicators, "".join(values["2"][:1]).strip(" ."), ids)
    if tag in CLASS_TAGS:
        return _classes(tag, indicators, vocabulary, values, ids if len(values["a"]) == 1 else ())
    # After a genre of the GND, subdivisions give the place and date of this one exhibition or conference.
    left_out = _OF_ONE_RECORD + ("xyz" if tag == "655" and vocabulary.startswith("gnd") else "")
    left_out = left_out.replace("e", "j") if tag == "611" else left_out  # There $e is part of the name.
    kept = [(code, value) for code, value in subfields if code not in left_out]
    if kept and kept[-1][1].endswith(","):  # It stood before a role.
        kept[-1] = kept[-1][0], kept[-1][1].removesuffix(",")
    name, subdivisions = heading_of(tag, "".join(values["a"][:1])), ""
    for code, value in kept:
        if code in "vxyz":
            subdivisions += f"--{heading_of(tag, value)}"
        elif code in _NAME_PARTS and not tag.startswith("65"):
            name += (_NAME_PARTS[code] if name else "") + heading_of(tag, value)
    if values["g"]:
        name += f" ({clean_text(', '.join(values['g']))})"
    # In a chain, $A marks a period or a form that is free text.
    if not ids and (not name or values["A"]):
        return ()
    # Some indicators hold only for this record: the importance of a topic, and the place in a chain.
    heading = _joined(tag + {"650": " " + indicators[1:], "689": "00"}.get(tag, indicators), kept)
    return (Subject(tag, vocabulary, name, name + subdivisions, ids, heading),)


def _classes(
    tag: str, indicators: str, vocabulary: str, values: Mapping[str, list[str]], ids: tuple[str, ...]
) -> tuple[Subject, ...]:
    if tag == "083" and vocabulary == "ddc":  # It has parts of numbers, and numbers for side aspects.
        return ()
    # A second indicator of 0 in 082 would say that the Library of Congress assigned it.
    start = tag + (indicators[:1] + "4" if tag == "082" else indicators)
    rest = [*(("0", id) for id in ids), *(("2", source) for source in values["2"])]
    found = []
    for text in values["a"]:
        if number := dewey_number(text) if vocabulary == "ddc" else clean_text(text):
            is_clean = text.replace("/", "").replace("'", "") == number
            heading = _joined(start, [("a", text if is_clean else number), *rest])
            found.append(Subject(tag, vocabulary, number, number, ids, heading))
    return tuple(found)


def _joined(start: str, subfields: Iterable[tuple[str, str]]) -> str:
    """Empty if the indicators are faulty, which must not spread to other records."""
    parts = (NOT_IN_XML.sub(" ", code + value) for code, value in subfields if len(code) == 1)
    return "\x1f".join([start, *parts]) if re.fullmatch("[0-9]{3}[0-9a-z #]{2}", start) else ""


def dewey_number(text: str) -> str:
    """Without the marks of where it may be shortened, and what follows it. B, 92 and [Fic] are none."""
    found = _DEWEY.match(text.strip().replace("/", "").replace("'", ""))
    return found[1] if found else ""


def heading_of(tag: str, text: str) -> str:
    return clean_text(text if tag in CLASS_TAGS else plain(text))


def _vocabulary(tag: str, indicators: str, source: str, ids: tuple[str, ...]) -> str:
    if tag in ("082", "083") and family(source) != "sdnb":  # Any other $2 is an edition of Dewey.
        return "ddc"
    if source or tag == "689":
        return source or "gnd"
    by_id = (identify(id).authority for id in ids)
    return BY_INDICATOR.get(indicators[1:]) or next(filter(None, by_id), LOCAL)


def own_label(subject: Subject) -> str:
    """What a subject is called where no taxonomy knows it: its class number, its URI, or else its name."""
    if subject.tag in CLASS_TAGS:
        return subject.name
    known = (id.uri for id in map(identify, subject.ids) if id.authority)
    return next(known, "") or next(filter(is_uri, subject.ids), "") or subject.whole or subject.ids[0]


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
        name, whole = subject.name, subject.whole
        spellings = [whole, whole.replace("--", " -- "), name, f"{name}.", _DATES.sub("", name)]
        if subject.vocabulary == "ddc" and not self.taxonomy.is_inferred:
            # A summary table has 598 for 598.97, or only 590.
            spellings += [name[:end].ljust(3, "0") for end in range(len(name) - 1, 0, -1)]
        return next(filter(None, (self.taxonomy.find((each,)) for each in spellings if name)), [])
