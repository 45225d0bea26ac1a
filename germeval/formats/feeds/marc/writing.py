"""A file of records written back, with the subjects that each gains, and their provenance."""

import logging
import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from pymarc import Field, Indicators, Subfield

from germeval.documents import Prediction
from germeval.formats.feeds.marc import subjects
from germeval.formats.feeds.marc.iso2709 import MAX_RECORD, as_binary, binary_with_fields, has_room
from germeval.formats.feeds.marc.marcxml import COLLECTION_END, COLLECTION_START, as_xml, xml_with_fields
from germeval.formats.feeds.marc.reading import CatalogueRecord, is_xml, parse_records, read_records
from germeval.formats.feeds.marc.records import position_for
from germeval.formats.feeds.marc.subjects import BY_INDICATOR, CLASS_TAGS, Matcher, heading_of
from germeval.formats.feeds.marc.vocabularies import vocabulary_to_write
from germeval.formats.feeds.markup import NOT_IN_XML
from germeval.formats.feeds.writing import Change, FeedWriter, Labelled, out_of_step
from germeval.formats.io.files import input_name, open_input
from germeval.formats.options import ReadOptions
from germeval.schemes import code_of
from germeval.schemes.identifiers import AUTHORITIES, identify, is_uri
from germeval.schemes.labels import rank_prediction
from germeval.schemes.names import LOCAL, Vocabulary, family
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

NO_ROOM = f"the record would be past the {MAX_RECORD:,} bytes of ISO 2709, which .xml does not mind"

_INDICATOR_OF = {code: indicator for indicator, code in BY_INDICATOR.items()}
_QUALIFIED = re.compile(r"([^()]+) \(([^()]+)\)")


class MarcWriter(FeedWriter[CatalogueRecord, Field]):
    """It adds the subjects in the order of their tags, and then an 883 for each."""

    record_type = CatalogueRecord

    def __init__(self, source: Path, options: ReadOptions, taxonomy: Taxonomy, *, is_binary: bool) -> None:
        super().__init__(source)
        self._options, self._taxonomy, self._matcher = options, taxonomy, Matcher(taxonomy)
        self._is_binary, self._today = is_binary, Subfield("d", f"{date.today():%Y%m%d}")
        with open_input(source) as stream:
            self._from_binary = not is_xml(stream)
        survey = partial(self._survey, partial(read_records, encoding=options.encoding))
        self.vocabulary = vocabulary_to_write(survey, options.scheme, self._matcher)
        self._field = lru_cache(1 << 14)(self._label_field)

    def write(self, output: IO[bytes], labelled: Labelled) -> None:
        if self._is_binary == self._from_binary:
            super().write(output, labelled)
            return
        changes, convert = self._changes(labelled), as_binary if self._is_binary else as_xml
        output.write(b"" if self._is_binary else COLLECTION_START)
        waiting = next(changes, None)
        with open_input(self._source) as stream:
            for record, span, place in parse_records(
                stream, input_name(self._source), self._options.encoding
            ):
                if waiting and waiting[0].span == span:
                    for field in waiting[1].added:
                        record.fields.insert(
                            position_for(field.tag, [own.tag for own in record.fields]), field
                        )
                    waiting = next(changes, None)
                output.write(convert(record, place))
        if waiting:
            raise out_of_step(waiting[2])
        output.write(b"" if self._is_binary else COLLECTION_END)

    def _edit(self, data: bytes, record: CatalogueRecord, change: Change[Field]) -> bytes:
        return (binary_with_fields if self._is_binary else xml_with_fields)(data, record.span, change.added)

    def _report(self, n_added: int, n_records: int) -> None:
        log.info(
            "Added %s to %s. The labels are written as %s, in field %s.%s",
            *(counted(n_added // 2, "subject"), counted(n_records, "record")),
            *(self.vocabulary.code, self.vocabulary.known_tag or "650"),
            " `scheme` names another vocabulary." if self.vocabulary.code == LOCAL else "",
        )

    def _plan(self, record: CatalogueRecord, prediction: Prediction) -> Change[Field]:
        new = sorted(self._new_subjects(record, prediction), key=lambda pair: pair[0].tag)
        fields, provenance = [], []
        for number, (field, id) in enumerate(new, record.last_link + 1):
            link = Subfield("8", f"{number}\\p")
            fields.append(Field(field.tag, field.indicators, [link, *field.subfields]))
            provenance.append(self._provenance(link, id, prediction))
        fields += provenance
        # MARCXML that becomes binary is measured when it is converted.
        if fields and self._is_binary and self._from_binary and not has_room(record.span, fields):
            return Change(obstacle=NO_ROOM)
        return Change(fields, prediction.breach or "")

    def _new_subjects(self, record: CatalogueRecord, prediction: Prediction) -> Iterator[tuple[Field, str]]:
        """The most specific labels that the record neither has nor implies, and a crosswalk's codes."""
        taxonomy, matcher, vocabulary = self._taxonomy, self._matcher, self.vocabulary
        known = {
            label
            for subject in record.all_subjects
            for label in (
                matcher.find(subject) if vocabulary.includes(subject.vocabulary) else matcher.by_id(subject)
            )
        }
        covered = known | taxonomy.ancestors(*known)
        for label in rank_prediction(prediction, taxonomy, with_doubted=False)[0]:
            if label not in covered and vocabulary.key not in prediction.codes:
                yield self._field(label), taxonomy.labels[label]
        for scheme, codes in prediction.codes.items():
            trade = Vocabulary.parse(scheme)
            present = {subject.name for subject in record.all_subjects if trade.includes(subject.vocabulary)}
            yield from ((_subject_field(trade, code, []), "") for code in codes if code not in present)

    def _label_field(self, label: int) -> Field:
        vocabulary, id, name = self.vocabulary, self._taxonomy.labels[label], self._taxonomy.names[label]
        heading = code_of(self._taxonomy, label) if vocabulary.known_tag in CLASS_TAGS else name
        identifier = identify(id)
        if identifier.authority:
            ids = [id if is_uri(id) else identifier.uri]
            if identifier.authority == "gnd":  # German systems link by the control number.
                ids.insert(0, AUTHORITIES["gnd"].organisation + identifier.number)
            if heading == id:
                heading = identifier.number if vocabulary.known_tag in CLASS_TAGS else ""
        elif is_uri(id):
            ids = [id]
        else:
            # A name need not be unique, nor outlast being read again without its punctuation.
            is_enough = heading_of(vocabulary.known_tag, heading) == id
            ids = [] if is_enough else [f"({vocabulary.code}){id}"]
        return _subject_field(vocabulary, heading, ids)

    def _provenance(self, link: Subfield, id: str, prediction: Prediction) -> Field:
        """`id` is empty for a crosswalk's code, which has no probability of its own."""
        if suggested := prediction.suggested:
            is_own = bool(id) and id not in suggested.labels
            kind = subjects.NOT_MACHINE_MADE if is_own else subjects.PARTLY_MACHINE_MADE
            subfields = [Subfield("a", subjects.CHECKED_PROCESS)]
        else:
            kind, subfields = subjects.FULLY_MACHINE_MADE, [Subfield("a", subjects.PROCESS)]
            if prediction.calibrated and id in prediction.scores:
                subfields.append(Subfield("c", f"{prediction.scores[id]:.3f}"))
        return Field("883", Indicators(kind, " "), [link, *subfields, self._today])


def _subject_field(vocabulary: Vocabulary, heading: str, ids: list[str]) -> Field:
    tag, source = vocabulary.known_tag or "650", vocabulary.code
    if tag == "082":
        indicators, source = "04", ""  # The full edition, and not assigned by the Library of Congress.
    elif tag == "084":
        indicators = "  "
    elif source in _INDICATOR_OF:
        indicators, source = f" {_INDICATOR_OF[source]}", ""
    else:
        indicators = " 7"
    name, qualifier = _qualified(heading) if (tag, family(source)) == ("650", "gnd") else (heading, "")
    values = [("a", name), ("g", qualifier), *(("0", id) for id in ids), ("2", source)]
    subfields = [Subfield(code, NOT_IN_XML.sub(" ", value)) for code, value in values if value]
    return Field(tag, Indicators(*indicators), subfields)


def _qualified(heading: str) -> tuple[str, str]:
    """The GND has in $g what tells homonyms apart: "Bank (Möbel)". $a would lose a full stop at its end."""
    parts = _QUALIFIED.fullmatch(heading)
    return (parts[1], parts[2]) if parts and heading_of("650", parts[1]) == parts[1] else (heading, "")
