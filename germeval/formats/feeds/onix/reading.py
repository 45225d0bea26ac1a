"""ONIX products as documents."""

import logging
from collections.abc import Iterator
from functools import partial
from io import BufferedReader

from germeval.documents import Document, make_document
from germeval.errors import InputError
from germeval.formats.feeds.onix.fields import identity, product_form, read_fields
from germeval.formats.feeds.onix.schemes import scheme_to_read, subject_labels
from germeval.formats.feeds.onix.subjects import FeedProduct, Subject, by_scheme, read_subjects
from germeval.formats.feeds.onix.tags import Composite, Element, code, composite, first
from germeval.formats.feeds.prose import local_name
from germeval.formats.feeds.records import with_scheme
from germeval.formats.feeds.stream import XmlRecords
from germeval.formats.options import ReadOptions
from germeval.formats.tables.cells import LabelReader
from germeval.wording import counted

log = logging.getLogger(__name__)

DELETION = "05"
_BLOCKS_3 = frozenset({"descriptivedetail", "collateraldetail", "publishingdetail", "productsupply"})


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


def read_products(
    stream: BufferedReader, name: str, *, with_fields: bool = True
) -> Iterator[tuple[Document, list[Subject]]]:
    """Each document, still without labels, and its subjects of all schemes."""
    records, place, n_deletions = XmlRecords(stream, name, "product"), None, 0
    for element, span, place in records:
        product, root = composite(element), element.getroottree().getroot()
        _check_is_onix(product, root, place)
        if code(product, "notificationtype") == DELETION:
            n_deletions += 1
            continue
        is_3 = root.get("release", "").startswith("3") or not _BLOCKS_3.isdisjoint(product)
        # An update of other ONIX 3 blocks lacks the one with titles, contributors and subjects.
        block = first(product, "descriptivedetail") if is_3 else product
        try:
            fields, subjects = read_fields(product, block) if with_fields else {}, read_subjects(block)
            id, fields["isbn"] = identity(product)
            document = make_document(id, fields, place=place)
            document.product = FeedProduct(
                by_scheme(subjects), product_form(block), subjects, span, is_3, bool(block)
            )
        except InputError as error:
            raise InputError(f"{place}: {str(error).removeprefix(f'{place}: ')}") from None
        block.clear()
        product.clear()  # lxml frees an element quickly only if Python holds nothing inside it.
        yield document, [subject for subject in subjects if subject.code or subject.heading]
    if place is None:
        _check_is_onix(composite(records.root), records.root, name)
    if n_deletions:
        log.info("%s: left out %s.", name, counted(n_deletions, "deletion notice"))


def _check_is_onix(product: Composite, root: Element, place: str) -> None:
    """A product may stand alone or in another wrapper, if it is plainly one of ONIX."""
    is_identified = "recordreference" in product or "productidentifier" in product
    if not is_identified and local_name(root).lower() != "onixmessage":
        raise InputError(
            f"{place}: this is not ONIX, as its root is <{local_name(root)}>. Give an <ONIXMessage>."
        )
