"""MARC records as documents."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from io import BufferedReader
from types import ModuleType

from pymarc import Field

from germeval.documents import Document, Heading, make_document
from germeval.errors import InputError
from germeval.formats.feeds.marc import iso2709, marcxml
from germeval.formats.feeds.marc.fields import read_fields
from germeval.formats.feeds.marc.records import Damage, Entry
from germeval.formats.feeds.marc.subjects import (
    CLASS_TAGS,
    NAME_TAGS,
    Matcher,
    Subject,
    own_label,
    read_subjects,
)
from germeval.formats.feeds.marc.vocabularies import vocabulary_to_read
from germeval.formats.feeds.records import FeedRecord, with_scheme
from germeval.formats.io.text import peek_text
from germeval.formats.options import ReadOptions
from germeval.places import Place
from germeval.schemes.names import Vocabulary
from germeval.wording import counted

log = logging.getLogger(__name__)

MOST_LISTED = 1_000
_DELETED, _NOT_BIBLIOGRAPHIC = "d", "quvwxyz"
_LINK_NUMBER = re.compile(r"\s*(\d{1,9})")


@dataclass(slots=True)
class CatalogueRecord(FeedRecord[Subject]):
    last_link: int
    """The highest number in any $8."""
    last_chain: int
    """The highest number of a chain in 689, or -1."""


def read_marc(stream: BufferedReader, name: str, options: ReadOptions) -> Iterator[Document]:
    """One document for each bibliographic record that is not deleted, labelled from one vocabulary."""
    taxonomy = options.taxonomy
    matcher = Matcher(taxonomy) if taxonomy else None
    # A thesaurus of topics lacks the people and works that records name under its code.
    lacks_names = taxonomy and not (taxonomy.is_inferred and taxonomy.headings)
    n_machine_made = n_catalogued = 0

    @lru_cache(1 << 14)
    def heading(subject: Subject, chosen: Vocabulary) -> Heading | None:
        """None for a subject that is not a label."""
        if not chosen.includes(subject.vocabulary) and not (
            matcher and not options.scheme and matcher.by_id(subject)
        ):
            return None  # One authority file may stand behind several codes, as gnd and gnd-content.
        if matcher and len(found := matcher.find(subject)) == 1:
            return _heading_of(found[0], subject, matcher)
        if lacks_names and subject.tag in (*NAME_TAGS, "647", "648"):
            return None
        return Heading(own_label(subject), subject.whole, subject.heading)

    choose = partial(vocabulary_to_read, named=options.scheme, matcher=matcher, name=name)
    for document, subjects, vocabulary in with_scheme(read_records(stream, name, options), choose):
        if vocabulary:
            own = [(s, found) for s in subjects if (found := heading(s, vocabulary))]
            catalogued = [found for subject, found in own if not subject.is_machine_made]
            n_catalogued += len(catalogued)
            n_machine_made += len(own) - len(catalogued)
            document.headings = tuple([found for _, found in own] if options.predictions else catalogued)
            document.labels = tuple(dict.fromkeys((found.label,) for found in document.headings))
            document.scheme = vocabulary.key
        yield document
    machine_made = counted(n_machine_made, "machine-made subject")
    if n_machine_made and not options.predictions:
        log.info("%s: left out %s, marked as such by field 883.", name, machine_made)
    elif n_machine_made and n_catalogued:
        log.warning(
            "%s: besides its %s, the file has %s from cataloguers. All are scored as predictions, so the "
            "scores may be far too high. Write the predictions to a .jsonl file, and score that.",
            *(name, machine_made, f"{n_catalogued:,}"),
        )


def _heading_of(label: int, subject: Subject, matcher: Matcher) -> Heading:
    """Of a subject that is narrower than its label, only the tag says something about the label."""
    taxonomy = matcher.taxonomy
    if subject.tag in CLASS_TAGS:
        is_narrower = label not in taxonomy.find((subject.name,)) and not matcher.by_id(subject)
    else:
        # A model of an earlier release named a heading by its first part, under the id of the whole.
        is_shortened = taxonomy.is_inferred and matcher.by_id(subject)
        is_narrower = (
            subject.whole != subject.name and label in taxonomy.find((subject.name,)) and not is_shortened
        )
    return Heading(taxonomy.labels[label], "", subject.tag if is_narrower else subject.heading)


def syntax_of(stream: BufferedReader) -> ModuleType:
    """Both modules have `parse`, `parse_one`, `edited`, `converted`, `START` and `END`."""
    return marcxml if peek_text(stream).startswith("<") else iso2709


def read_records(
    stream: BufferedReader, name: str, options: ReadOptions, *, is_quiet: bool = False
) -> Iterator[tuple[Document, list[Subject]]]:
    """Each document, still without labels, and its subjects of all vocabularies.

    After a damaged record that may not be skipped, the rest is read only to name the others too.
    """
    n_left_out = 0
    damaged: list[Damage] = []
    for entry in syntax_of(stream).parse(stream, name, options.encoding):
        if isinstance(entry, Damage):
            damaged.append(entry)
        elif entry.record.leader[5] == _DELETED or entry.record.leader[6] in _NOT_BIBLIOGRAPHIC:
            n_left_out += 1
        elif "245" not in entry.record and "200" in entry.record:
            damaged.append(Damage(entry.place, "its title is in field 200, as in UNIMARC and not MARC 21"))
        elif options.skip_damaged or not damaged:
            yield _read_record(entry)
        if len(damaged) > MOST_LISTED and not options.skip_damaged:
            break
    if damaged and not options.skip_damaged:
        raise InputError(f"{_listed(damaged)}\nExport such records again, or pass `skip_damaged=True`.")
    if damaged and not is_quiet:
        log.warning("Skipped %s.\n%s", counted(len(damaged), "damaged record"), _listed(damaged))
    if n_left_out and not is_quiet:
        shown = counted(n_left_out, "record that is", "records that are")
        log.info("%s: left out %s deleted or not bibliographic.", name, shown)


def _read_record(entry: Entry) -> tuple[Document, list[Subject]]:
    fields: defaultdict[str, list[Field]] = defaultdict(list)
    for field in entry.record.fields:
        fields[field.tag].append(field)
    texts, subjects = read_fields(fields), read_subjects(fields)
    id = next((field.value().strip() for field in fields["001"]), "") or texts["isbn"]
    links = [value for field in entry.record.fields for code, value in field.subfields if code == "8"]
    last_link = max((int(found[1]) for found in map(_LINK_NUMBER.match, links) if found), default=0)
    last_chain = max((int(f.indicator1) for f in fields["689"] if f.indicator1.isdecimal()), default=-1)
    document = make_document(id, texts, place=entry.place)
    document.product = CatalogueRecord({}, "", subjects, entry.span, last_link, last_chain)
    return document, subjects


def _listed(damaged: list[Damage]) -> str:
    """A line for each kind of problem."""
    places: defaultdict[str, list[Place]] = defaultdict(list)
    for place, problem in damaged[:MOST_LISTED]:
        places[problem].append(place)
    lines = []
    for problem, (first, *others) in places.items():
        numbers = ", ".join(str(place.row) for place in others)
        lines.append(f"{first}: {problem}." + (f" The same holds for record {numbers}." if others else ""))
    return "\n".join(lines) + (" There are more." if len(damaged) > MOST_LISTED else "")
