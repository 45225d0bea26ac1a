"""MARC records as documents."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from io import BufferedReader

from pymarc import Field

from germeval.documents import Document, make_document
from germeval.errors import InputError
from germeval.formats.feeds.marc.fields import read_fields
from germeval.formats.feeds.marc.iso2709 import parse_binary
from germeval.formats.feeds.marc.marcxml import parse_xml
from germeval.formats.feeds.marc.records import Entry
from germeval.formats.feeds.marc.subjects import LABEL_TAGS, Matcher, Subject, own_label, read_subjects
from germeval.formats.feeds.marc.vocabularies import vocabulary_to_read
from germeval.formats.feeds.records import FeedRecord, with_scheme
from germeval.formats.io.text import peek_text
from germeval.formats.options import ReadOptions
from germeval.schemes.names import Vocabulary
from germeval.wording import counted

log = logging.getLogger(__name__)

_DELETED, _NOT_BIBLIOGRAPHIC = "d", "quvwxyz"
_LINK_NUMBER = re.compile(r"\s*(\d{1,9})")


@dataclass(slots=True)
class CatalogueRecord(FeedRecord[Subject]):
    last_link: int
    """The highest number in any $8."""


def read_marc(stream: BufferedReader, name: str, options: ReadOptions) -> Iterator[Document]:
    """One document for each bibliographic record that is not deleted, labelled from one vocabulary."""
    records = read_records(stream, name, options.encoding)
    matcher = Matcher(options.taxonomy) if options.taxonomy else None
    n_machine_made = n_catalogued = 0

    def is_label(subject: Subject, chosen: Vocabulary) -> bool:
        # One authority file may stand behind several codes, as the GND does behind gnd and gnd-content.
        return chosen.includes(subject.vocabulary) or bool(
            matcher and not options.scheme and matcher.by_id(subject)
        )

    choose = partial(vocabulary_to_read, named=options.scheme, matcher=matcher, name=name)
    for document, subjects, vocabulary in with_scheme(records, choose):
        if vocabulary:
            own = [s for s in subjects if s.tag in LABEL_TAGS and is_label(s, vocabulary)]
            catalogued = [s for s in own if not s.is_machine_made]
            n_catalogued += len(catalogued)
            n_machine_made += len(own) - len(catalogued)
            kept = own if options.predictions else catalogued
            names = {_label(subject, matcher): subject.name for subject in kept}
            document.labels, document.scheme = tuple((id,) for id in names), vocabulary.key
            if not matcher:
                document.label_names = tuple(pair for pair in names.items() if pair[1])
        yield document
    machine_made = counted(n_machine_made, "machine-made subject")
    if n_machine_made and not options.predictions:
        log.info("%s: left out %s that field 883 marks.", name, machine_made)
    elif n_machine_made and n_catalogued:
        log.warning(
            "%s: beside its %s, it has %s from cataloguers. All count as predicted, so the scores may be far "
            "too high. Predict to .jsonl, and score that.",
            *(name, machine_made, f"{n_catalogued:,}"),
        )


def _label(subject: Subject, matcher: Matcher | None) -> str:
    if matcher and len(found := matcher.find(subject)) == 1:
        return matcher.taxonomy.labels[found[0]]
    return own_label(subject)


def is_xml(stream: BufferedReader) -> bool:
    return peek_text(stream).startswith("<")


def parse_records(stream: BufferedReader, name: str, encoding: str | None) -> Iterator[Entry]:
    return parse_xml(stream, name) if is_xml(stream) else parse_binary(stream, name, encoding)


def read_records(
    stream: BufferedReader, name: str, encoding: str | None
) -> Iterator[tuple[Document, list[Subject]]]:
    """Each document, still without labels, and its subjects of all vocabularies."""
    n_left_out = 0
    for record, span, place in parse_records(stream, name, encoding):
        if record.leader[5] == _DELETED or record.leader[6] in _NOT_BIBLIOGRAPHIC:
            n_left_out += 1
            continue
        fields: defaultdict[str, list[Field]] = defaultdict(list)
        for field in record.fields:
            fields[field.tag].append(field)
        if fields["200"] and not fields["245"]:
            raise InputError(f"{place}: its title is in field 200, as in UNIMARC. Export it as MARC 21.")
        texts, subjects = read_fields(fields), read_subjects(fields)
        id = next((field.value().strip() for field in fields["001"]), "") or texts["isbn"]
        links = [value for field in record.fields for code, value in field.subfields if code == "8"]
        last_link = max((int(found[1]) for found in map(_LINK_NUMBER.match, links) if found), default=0)
        document = make_document(id, texts, place=place)
        document.product = CatalogueRecord({}, "", subjects, span, last_link)
        yield document, subjects
    if n_left_out:
        shown = counted(n_left_out, "record that is", "records that are")
        log.info("%s: left out %s deleted or not bibliographic.", name, shown)
