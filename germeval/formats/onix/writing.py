"""An ONIX feed written back, with the predicted subjects added."""

import logging
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import IO

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats.labels import LabelReader
from germeval.formats.onix.fields import description_block, identity
from germeval.formats.onix.markup import with_subjects
from germeval.formats.onix.records import read_records
from germeval.formats.onix.schemes import SURVEYED, scheme_to_write, subject_code, subject_labels
from germeval.formats.onix.subjects import OWN, THEMA, THEMA_QUALIFIERS, Scheme, Subject, read_subjects
from germeval.formats.options import ReadOptions
from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)


def write_onix(
    output: IO[bytes],
    source: Path,
    labelled: Iterable[tuple[Document, Prediction]],
    taxonomy: Taxonomy,
    options: ReadOptions,
) -> None:
    """Copy `source`, adding subjects. `labelled` holds all its documents in order, as ids may repeat."""
    scheme = scheme_to_write(survey_feed(source), options.scheme, taxonomy)
    labels, pairs = LabelReader(taxonomy), iter(labelled)
    added = changed = blockless = 0
    for record in read_records(source):
        product, written = record.product, record.source.encode(record.codec)
        if product is not None and not record.is_deletion:
            document, prediction = next(pairs, (None, None))
            if document is None or prediction is None or identity(product)[0] not in ("", document.id):
                raise _out_of_step(record.place)
            block = description_block(product)
            if prediction.status != "review" and (
                new := new_subjects(prediction, read_subjects(block), scheme, taxonomy, labels)
            ):
                if block is None or next(block.iterchildren("*"), None) is None:
                    blockless += 1
                else:
                    written = with_subjects(record, product, block, new)
                    added, changed = added + len(new), changed + 1
        output.write(written)
    if next(pairs, None) is not None:
        raise _out_of_step(str(source))
    log.info("Added %d subjects of scheme %s to %d records.", added, scheme, changed)
    if blockless:
        log.warning(
            "%d records have no DescriptiveDetail and got no subjects, since a block of subjects alone "
            "would replace the recipient's titles and contributors.",
            blockless,
        )


def survey_feed(source: Path) -> list[list[Subject]]:
    surveyed = []
    for record in islice(read_records(source), SURVEYED):
        if record.product is not None:
            with record.blamed():
                surveyed.append(read_subjects(description_block(record.product)))
    return surveyed


def new_subjects(
    prediction: Prediction,
    present: Sequence[Subject],
    scheme: Scheme,
    taxonomy: Taxonomy,
    labels: LabelReader,
) -> list[Subject]:
    """The most specific labels, main subject first, that the record neither has nor implies."""
    ranked = sorted(prediction.labels, key=lambda label: -prediction.scores.get(label, 0))
    predicted = [taxonomy.index[label] for label in ranked]
    implied = taxonomy.ancestors(*predicted)
    codes = {label: subject_code(taxonomy, label, scheme) for label in predicted if label not in implied}
    if scheme.identifier == THEMA:  # Its notes forbid most top-level codes.
        codes = {label: code for label, code in codes.items() if len(code) > 1}
    main = _main(prediction, codes, scheme, taxonomy)
    has_main = any(subject.is_main and subject.scheme.identifier == scheme.identifier for subject in present)
    own = [subject for subject in present if scheme.includes(subject.scheme)]
    known = {label for s in own for path in subject_labels(s, labels) for label in taxonomy.find(path)}
    covered, spelled = known | taxonomy.ancestors(*known), {subject.code for subject in own}
    return [
        Subject(scheme, code, _heading(taxonomy, label, scheme), label == main and not has_main)
        for label, code in sorted(codes.items(), key=lambda item: item[0] != main)
        if label not in covered and " ".join(code.split()) not in spelled
    ]


def _main(prediction: Prediction, codes: dict[int, str], scheme: Scheme, taxonomy: Taxonomy) -> int | None:
    """The predicted main subject or, where Thema bars that one, the most probable that it allows."""
    if prediction.main is None:
        return None
    is_thema = scheme.identifier == THEMA
    allowed = [label for label, code in codes.items() if not (is_thema and code[0] in THEMA_QUALIFIERS)]
    main = taxonomy.index[prediction.main]
    return main if main in allowed else next(iter(allowed), None)


def _heading(taxonomy: Taxonomy, label: int, scheme: Scheme) -> str:
    name = taxonomy.names[label]
    return name if scheme.identifier == OWN or name != subject_code(taxonomy, label, scheme) else ""


def _out_of_step(place: str) -> InputError:
    return InputError(
        f"{place}: the predictions are not those of this feed's records, in their order. "
        "If the file changed while it was being labelled, label it again."
    )
