"""The field that a label is written as: the one that it was catalogued in, or else one made from its name."""

import re

from pymarc import Field, Indicators, Subfield

from germeval.formats.feeds.marc.subjects import (
    BY_INDICATOR,
    CLASS_TAGS,
    NAME_TAGS,
    SUBDIVISIONS,
    heading_of,
    subjects_of,
)
from germeval.formats.feeds.markup import NOT_IN_XML
from germeval.schemes import code_of
from germeval.schemes.identifiers import AUTHORITIES, identify, is_uri
from germeval.schemes.names import Vocabulary, family
from germeval.taxonomy import Taxonomy

TOPIC, CHAIN = "650", "689"

_KINDS = {"p": "600", "b": "610", "f": "611", "u": "630", "g": "651"}
"""By $D in a chain."""
_FIRST_INDICATORS = {"600": "0", "610": "2", "611": "2", "630": "0"}
"""A name in direct order, and a title with no article."""
_INDICATOR_OF = {code: indicator for indicator, code in BY_INDICATOR.items()}
_QUALIFIED = re.compile(r"([^()]+) \(([^()]+)\)")


def label_field(
    taxonomy: Taxonomy, headings: dict[str, str], vocabulary: Vocabulary, named: Vocabulary | None, label: int
) -> Field:
    """`headings` are those of the taxonomy. `named` is the vocabulary if the user chose it."""
    id, name = taxonomy.labels[label], taxonomy.names[label]
    start, *parts = headings.get(id, "").split("\x1f")
    field = Field(
        start[:3] or vocabulary.known_tag or TOPIC,
        Indicators(*start[3:].ljust(2)),
        [Subfield(part[0], part[1:]) for part in parts],
    )
    tag = _KINDS.get(field.get("D") or "", TOPIC) if field.tag == CHAIN else field.tag
    if named and named.tag and (tag == TOPIC or named.tag in CLASS_TAGS):
        tag = named.tag
    if subject := next((each for each in subjects_of(field) if each.name), None):
        is_translated = (
            taxonomy.translations and tag not in (*NAME_TAGS, *CLASS_TAGS) and subject.whole != name
        )
        is_renamed = named and (named.tag or not family(subject.vocabulary).startswith(family(named.code)))
        if not is_translated and not is_renamed:
            ids = [] if subject.ids or subject.whole == id else _ids(id, subject.whole, tag, vocabulary)
            at = field.subfields.index(Subfield("2", field["2"])) if "2" in field else len(field.subfields)
            field.subfields[at:at] = [Subfield("0", each) for each in ids]
            return field
        if not is_translated and tag not in CLASS_TAGS:
            words = [subfield for subfield in field.subfields if subfield.code.islower()]
            return _field(tag, words, _ids(id, subject.whole, tag, vocabulary), vocabulary.code)
    text = code_of(taxonomy, label) if tag in CLASS_TAGS else name
    if text == id and (identifier := identify(id)).authority:
        text = identifier.number if tag in CLASS_TAGS else ""
    return _field(tag, _words(text, tag, vocabulary.code), _ids(id, text, tag, vocabulary), vocabulary.code)


def code_field(vocabulary: Vocabulary, code: str) -> Field:
    return _field(vocabulary.known_tag, [Subfield("a", code)], [], vocabulary.code)


def _ids(id: str, text: str, tag: str, vocabulary: Vocabulary) -> list[str]:
    identifier = identify(id)
    uri = id if is_uri(id) else identifier.uri if identifier.authority else ""
    if identifier.authority == "gnd":  # German systems link by the control number.
        return [AUTHORITIES["gnd"].organisation + identifier.number, uri]
    # A name need not be unique, nor outlast being read again without its punctuation.
    return [uri] if uri else [] if heading_of(tag, text) == id else [f"({vocabulary.code}){id}"]


def _words(text: str, tag: str, source: str) -> list[Subfield]:
    """A display's dashes mark subdivisions, whose kind it does not show. Most are general ones."""
    name, *subdivisions = [text] if tag in CLASS_TAGS else SUBDIVISIONS.split(text)
    words = [("a", name)]
    # The GND has in $g what tells homonyms apart: "Bank (Möbel)". $a would lose a full stop at its end.
    parts = _QUALIFIED.fullmatch(name) if family(source) == "gnd" else None
    if parts and heading_of(tag, parts[1]) == parts[1]:
        words = [("a", parts[1]), ("g", parts[2])]
    words += [("x", subdivision) for subdivision in subdivisions]
    return [Subfield(code, value) for code, value in words if value]


def _field(tag: str, words: list[Subfield], ids: list[str], source: str) -> Field:
    if tag == "082":  # 4 says that the Library of Congress did not assign it.
        indicators, source = ("04", "") if source == "ddc" else ("74", source)
    elif tag in CLASS_TAGS:
        indicators = "  "
    else:
        is_inverted = tag == "600" and any(code == "a" and "," in value for code, value in words)
        first = "1" if is_inverted else _FIRST_INDICATORS.get(tag, " ")
        indicators = first + _INDICATOR_OF.get(source, "7")
        source = "" if source in _INDICATOR_OF else source
    values = [*words, *(("0", id) for id in ids), ("2", source)]
    return Field(
        tag,
        Indicators(*indicators),
        [Subfield(code, NOT_IN_XML.sub(" ", value)) for code, value in values if value],
    )
