"""A file of records written back, with the subjects that each gains, and their provenance."""

import logging
from collections.abc import Iterator
from datetime import date
from functools import cached_property, lru_cache, partial
from itertools import count
from pathlib import Path
from typing import IO

from pymarc import Field, Indicators, Subfield

from germeval.documents import Prediction, clean_text
from germeval.formats.feeds.marc import iso2709, marcxml, subjects
from germeval.formats.feeds.marc.headings import CHAIN, code_field, label_field
from germeval.formats.feeds.marc.iso2709 import ASCII, MAX_RECORD, has_room, usual_coding
from germeval.formats.feeds.marc.reading import CatalogueRecord, read_records, syntax_of
from germeval.formats.feeds.marc.records import Entry, FieldEdit
from germeval.formats.feeds.marc.subjects import SUBJECT_TAGS, Matcher, Subject, links_of, subjects_of
from germeval.formats.feeds.marc.vocabularies import vocabulary_to_write
from germeval.formats.feeds.writing import Change, FeedWriter, out_of_step
from germeval.formats.io.files import input_name, open_input
from germeval.formats.options import ReadOptions
from germeval.formats.registry import Labelled
from germeval.schemes import SCHEMES
from germeval.schemes.identifiers import AUTHORITIES
from germeval.schemes.labels import is_removed, rank_prediction
from germeval.schemes.names import LOCAL, Vocabulary, family
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

NO_ROOM = f"the record would exceed the {MAX_RECORD:,} bytes of ISO 2709 (.xml output has no such limit)"


class MarcWriter(FeedWriter[CatalogueRecord, Field]):
    """It adds the subjects in the order of their tags, and then an 883 for each."""

    record_type = CatalogueRecord

    def __init__(self, source: Path, options: ReadOptions, taxonomy: Taxonomy, *, is_binary: bool) -> None:
        super().__init__(source)
        self._options, self._taxonomy, self._matcher = options, taxonomy, Matcher(taxonomy)
        self._today = Subfield("d", f"{date.today():%Y%m%d}")
        with open_input(source) as stream:
            self._from, self._to = syntax_of(stream), iso2709 if is_binary else marcxml
        survey = partial(self._survey, partial(read_records, options=options, is_quiet=True))
        self.vocabulary = vocabulary = vocabulary_to_write(survey, options.scheme, self._matcher)
        named = Vocabulary.parse(options.scheme) if options.scheme else None
        self._field = lru_cache(1 << 14)(
            partial(label_field, taxonomy, dict(taxonomy.headings), vocabulary, named)
        )

    def write(self, output: IO[bytes], labelled: Labelled) -> None:
        if self._from is self._to:
            super().write(output, labelled)
            return
        changes = self._changes(labelled)
        output.write(self._to.START)
        waiting = next(changes, None)
        with open_input(self._source) as stream:
            entries = self._from.parse(stream, input_name(self._source), self._options.encoding)
            for record, span, place in (entry for entry in entries if isinstance(entry, Entry)):
                if waiting and waiting[0].span == span:
                    record.fields = _field_edit(record.fields, waiting[1]).applied_to(record.fields)
                    waiting = next(changes, None)
                output.write(self._to.converted(record, place))
        if waiting:
            raise out_of_step(waiting[2])
        output.write(self._to.END)

    def _edit(self, data: bytes, record: CatalogueRecord, change: Change[Field]) -> bytes:
        encoding = record.span.encoding
        edit = _field_edit(self._to.parse_one(data, encoding).fields if change.removed else [], change)
        if encoding != ASCII or self._to is marcxml:
            return self._to.edited(data, encoding, edit)
        edited = iso2709.edited(data, self._usual_coding[0], edit)
        return edited if edited.isascii() else edited[:9] + self._usual_coding[1] + edited[10:]

    @cached_property
    def _usual_coding(self) -> tuple[str, bytes]:
        with open_input(self._source) as stream:
            return usual_coding(stream, input_name(self._source))

    def _report(self, n_added: int, n_records: int) -> None:
        code = self.vocabulary.code
        log.info(
            "Added %s to %s. The labels are written as %s.%s",
            *(counted(n_added // 2, "subject"), counted(n_records, "record"), code),
            " To use another vocabulary, pass `scheme`." if code == LOCAL else "",
        )
        is_from_library = family(code) in AUTHORITIES or self._taxonomy.scheme.startswith("own:")
        if n_added and is_from_library and self.vocabulary.known_tag != "084" and not self._taxonomy.headings:
            log.warning(
                "The model does not know how its labels were catalogued, so a heading may be in the wrong "
                "field, or lack its subdivisions. Train it again on the MARC records."
            )

    def _plan(self, record: CatalogueRecord, prediction: Prediction) -> Change[Field]:
        removed = [s for s in record.all_subjects if self._is_removed(s, prediction)]
        kept = [subject for subject in record.all_subjects if subject not in removed]
        new = sorted(self._new_subjects(kept, prediction), key=lambda pair: pair[0].tag)
        fields, provenance, chained = [], [], count()
        for number, (field, id) in enumerate(new, record.last_link + 1):
            link, indicators = Subfield("8", f"{number}\\p"), field.indicators
            if field.tag == CHAIN:  # Its indicators number the chains, and the places in each.
                chain, place = divmod(next(chained), 10)
                indicators = Indicators(str(min(record.last_chain + 1 + chain, 9)), str(place))
            fields.append(Field(field.tag, indicators, [link, *field.subfields]))
            provenance.append(self._provenance(link, id, prediction))
        fields += provenance
        # MARCXML that becomes binary is measured when it is converted.
        if fields and self._from is self._to is iso2709:
            encoding = self._usual_coding[0] if record.span.encoding == ASCII else record.span.encoding
            if not has_room(record.span.size, fields, encoding):
                return Change(obstacle=NO_ROOM)
        return Change(fields, removed, obstacle=prediction.breach or "")

    def _labels_of(self, subject: Subject) -> list[int]:
        is_own = self.vocabulary.includes(subject.vocabulary)
        return self._matcher.find(subject) if is_own else self._matcher.by_id(subject)

    def _is_removed(self, subject: Subject, prediction: Prediction) -> bool:
        if not prediction.removed and not prediction.typed_codes:
            return False
        for scheme, codes in prediction.codes.items():
            if codes and Vocabulary.parse(scheme).includes(subject.vocabulary):
                return subject.name not in codes and is_removed(SCHEMES[scheme], subject.name, prediction)
        labels = self._labels_of(subject)
        return len(labels) == 1 and self._taxonomy.labels[labels[0]] in prediction.removed

    def _new_subjects(self, kept: list[Subject], prediction: Prediction) -> Iterator[tuple[Field, str]]:
        """The most specific labels that the record neither has nor implies, and a crosswalk's codes."""
        taxonomy, known = self._taxonomy, {label for subject in kept for label in self._labels_of(subject)}
        covered = known | taxonomy.ancestors(*known)
        for label in rank_prediction(prediction, taxonomy, with_doubted=False)[0]:
            if label not in covered and self.vocabulary.key not in prediction.codes:
                yield self._field(label), taxonomy.labels[label]
        for scheme, codes in prediction.codes.items():
            trade = Vocabulary.parse(scheme)
            present = {subject.name for subject in kept if trade.includes(subject.vocabulary)}
            yield from ((code_field(trade, code), "") for code in codes if code not in present)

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


def _field_edit(fields: list[Field], change: Change[Field]) -> FieldEdit:
    """A field of several class numbers keeps the others. An 883 goes with the last field that it is about."""
    removed = {subject._replace(is_machine_made=False) for subject in change.removed}
    deleted, shortened = [], []
    for at, field in enumerate(fields):
        own = subjects_of(field) if field.tag in SUBJECT_TAGS else ()
        if not removed.isdisjoint(own):
            deleted.append(at)
            if not removed.issuperset(own):
                names = {subject.name for subject in removed.intersection(own)}
                number = subjects.dewey_number if own[0].vocabulary == "ddc" else clean_text
                rest = [s for s in field.subfields if s.code != "a" or number(s.value) not in names]
                shortened.append(Field(field.tag, field.indicators, rest))
    staying = [*shortened, *(f for at, f in enumerate(fields) if at not in deleted and f.tag != "883")]
    orphaned = set().union(*(links_of(fields[at]) for at in deleted)).difference(*map(links_of, staying))
    deleted += [at for at, f in enumerate(fields) if f.tag == "883" and set() < links_of(f) <= orphaned]
    return FieldEdit(deleted, [*shortened, *change.added])
