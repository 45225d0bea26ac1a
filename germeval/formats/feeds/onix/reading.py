"""ONIX products as documents."""

import logging
from collections.abc import Iterator
from functools import partial
from io import BufferedReader

from germeval.documents import Document, make_document
from germeval.errors import InputError
from germeval.formats.feeds.onix.fields import identity, product_form, read_fields
from germeval.formats.feeds.onix.records import Record, parse_records
from germeval.formats.feeds.onix.schemes import scheme_to_read, subject_labels
from germeval.formats.feeds.onix.subjects import FeedProduct, Subject, by_scheme, read_subjects
from germeval.formats.feeds.onix.tags import first
from germeval.formats.feeds.records import with_scheme
from germeval.formats.options import ReadOptions
from germeval.formats.tables.cells import LabelReader
from germeval.wording import counted

log = logging.getLogger(__name__)


def read_onix(stream: BufferedReader, name: str, options: ReadOptions) -> Iterator[Document]:
    """One document for each product that is not a deletion notice, labelled from one subject scheme."""
    labels = LabelReader(options.taxonomy)
    choose = partial(scheme_to_read, named=options.scheme, taxonomy=options.taxonomy, name=name)
    for document, subjects, scheme in with_scheme(read_products(stream, name), choose):
        if scheme:
            own = [s for s in subjects if scheme.includes(s.scheme)]
            document.labels = tuple(dict.fromkeys(p for s in own for p in subject_labels(s, labels)))
            mains = (s for s in own if s.is_main and not s.is_qualifier)
            document.main = next((path for s in mains for path in subject_labels(s, labels)), None)
            document.scheme = scheme.key
        yield document


def read_products(stream: BufferedReader, name: str) -> Iterator[tuple[Document, list[Subject]]]:
    """Each document, still without labels, and its subjects of all schemes."""
    deletions = 0
    for record in parse_records(stream, name):
        try:
            product = None if record.is_deletion else _read_product(record)
        except InputError as error:
            raise InputError(f"{record.place}: {str(error).removeprefix(f'{record.place}: ')}") from None
        if product:
            yield product
        else:
            deletions += 1
    if deletions:
        log.info("%s: left out %s.", name, counted(deletions, "deletion notice"))


def _read_product(record: Record) -> tuple[Document, list[Subject]]:
    product = record.children
    # An update of other ONIX 3 blocks lacks the one with titles, contributors and subjects.
    block = first(product, "descriptivedetail") if record.is_3 else product
    fields, subjects = read_fields(product, block), read_subjects(block)
    id, fields["isbn"] = identity(product)
    document = make_document(id, fields, place=record.place)
    document.product = FeedProduct(
        by_scheme(subjects), product_form(block), subjects, record.span, record.is_3, bool(block)
    )
    return document, [subject for subject in subjects if subject.code or subject.heading]
