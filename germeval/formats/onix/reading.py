"""ONIX products as documents."""

import logging
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain

from germeval.compute.tasks import batches
from germeval.documents import MAX_TEXT, Document, make_document
from germeval.formats.labels import LabelReader
from germeval.formats.onix.fields import description_block, identity, read_fields
from germeval.formats.onix.records import parse_records
from germeval.formats.onix.schemes import KEYWORDS, SURVEYED, scheme_to_read, subject_labels
from germeval.formats.onix.subjects import Scheme, Subject, read_subjects
from germeval.formats.options import ReadOptions

log = logging.getLogger(__name__)


def read_onix(stream: BufferedReader, name: str, options: ReadOptions) -> Iterator[Document]:
    """One document for each product that is not a deletion notice, labelled from one subject scheme."""
    if options.scheme:
        Scheme.from_flag(options.scheme)  # A mistyped flag is refused even where there are no subjects.
    products, labels = _products(stream, name), LabelReader(options.taxonomy)
    scheme = None
    # Standard input cannot be read twice, so a stretch of documents waits until the scheme is known.
    for waiting in batches(products, lambda product: len(product[0].text), SURVEYED, 4 * MAX_TEXT):
        surveyed = [subjects for _, subjects in waiting]
        if options.scheme or any(s.scheme.identifier not in KEYWORDS for s in chain.from_iterable(surveyed)):
            scheme = scheme_to_read(surveyed, options.scheme, options.taxonomy, name)
        for document, subjects in chain(waiting, products if scheme else ()):
            own = (s for s in subjects if scheme and scheme.includes(s.scheme))
            document.labels = tuple(dict.fromkeys(p for s in own for p in subject_labels(s, labels)))
            yield document


def _products(stream: BufferedReader, name: str) -> Iterator[tuple[Document, list[Subject]]]:
    deletions = 0
    for record in parse_records(stream, name):
        if record.product is None:
            continue
        with record.blamed():
            if record.is_deletion:
                deletions += 1
                continue
            id, isbn = identity(record.product)
            fields = read_fields(record.product) | {"isbn": isbn}
            subjects = read_subjects(description_block(record.product))
        yield make_document(id, fields, place=record.place), subjects
    if deletions:
        log.info("%s: %d records are deletion notices, and so no documents.", name, deletions)
