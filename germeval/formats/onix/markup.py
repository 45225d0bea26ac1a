"""New subjects, spliced into a record's own characters, so that every other byte stays as it was."""

import re
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from typing import TypeAlias

from germeval.formats.onix.fields import is_onix_3
from germeval.formats.onix.records import Record
from germeval.formats.onix.subjects import MAIN_ELEMENTS_2_1, THEMA, THEMA_QUALIFIERS, Subject
from germeval.formats.onix.tags import Element, child, local_name, short_tag

# The children of a 2.1 product, and of a DescriptiveDetail, from the subjects on, in the schemas' order.
_ORDER_2_1 = """
    BASICMainSubject BASICVersion BICMainSubject BICVersion MainSubject Subject PersonAsSubject
    CorporateBodyAsSubject PlaceAsSubject AudienceCode Audience USSchoolGrade InterestAge AudienceRange
    AudienceDescription Complexity Annotation MainDescription OtherText ReviewQuote CoverImageFormatCode
    MediaFile ProductWebsite PrizesDescription Prize ContentItem ImprintName Imprint PublisherName Publisher
    CityOfPublication CountryOfPublication CopublisherName SponsorName OriginalPublisher PublishingStatus
    AnnouncementDate TradeAnnouncementDate PublicationDate CopyrightStatement CopyrightYear
    YearFirstPublished SalesRights NotForSale SalesRestriction Measure Height Weight Dimensions
    ReplacedByISBN ReplacedByEAN13 AlternativeFormatISBN AlternativeFormatEAN13 AlternativeProductISBN
    AlternativeProductEAN13 RelatedProduct OutOfPrintDate SupplyDetail MarketRepresentation
    PromotionCampaign PromotionContact InitialPrintRun ReprintDetail CopiesSold BookClubAdoption
""".split()  # noqa: SIM905 (a table)
_ORDER_3 = [
    "Subject",
    "NameAsSubject",
    "AudienceCode",
    "Audience",
    "AudienceRange",
    "AudienceDescription",
    "Complexity",
]
_NOT_MARKUP = r"!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPACE = " \t\r\n"

_Content: TypeAlias = str | list[tuple[str, str]]
"""An element's text, or the names and texts of its children."""


def with_subjects(record: Record, product: Element, block: Element, subjects: Sequence[Subject]) -> bytes:
    """The record's bytes, with the subjects added to `block` in its version, tag style and indentation."""
    is_3, source = is_onix_3(product), record.source
    order = _ORDER_3 if is_3 else _ORDER_2_1
    end = _tags(source, block, "/")[-1]
    outer = _line_start(source, end)
    inner = _line_start(source, _start(source, product, next(block.iterchildren("*"))))
    step = inner.removeprefix(outer) if outer else ""
    prefix, is_short = f"{block.prefix}:" if block.prefix else "", local_name(product).islower()

    def markup(name: str, content: _Content) -> str:
        if isinstance(content, list):
            tag = prefix + (name.lower() if is_short else name)
            return f"<{tag}>{''.join(inner + step + markup(*part) for part in content)}{inner}</{tag}>"
        tag, text = prefix + (short_tag(name) if is_short else name), _NOT_XML.sub(" ", content)
        return f"<{tag}>{escape(text, quote=False)}</{tag}>" if text else f"<{tag}/>"

    by_name: defaultdict[str, str] = defaultdict(str)
    for name, content in (_element(subject, is_3) for subject in subjects):
        by_name[name] += inner + markup(name, content)
    pieces, done = [], 0
    for name in sorted(by_name, key=order.index):
        following = child(block, *order[order.index(name) + 1 :])
        before = source[done : end if following is None else _start(source, product, following)].rstrip(
            _SPACE
        )
        pieces += [before.encode(record.codec), by_name[name].encode(record.encoding, "xmlcharrefreplace")]
        done += len(before)
    return b"".join([*pieces, source[done:].encode(record.codec)])


def _element(subject: Subject, is_3: bool) -> tuple[str, _Content]:
    identifier = subject.scheme.identifier
    if identifier == THEMA:
        identifier = THEMA_QUALIFIERS.get(subject.code[0], THEMA)
    texts = [("SubjectCode", subject.code), ("SubjectHeadingText", subject.heading)]
    if subject.is_main and not is_3:
        if identifier in MAIN_ELEMENTS_2_1:
            return MAIN_ELEMENTS_2_1[identifier], subject.code
        parts = [("MainSubjectSchemeIdentifier", identifier), *texts]
        return "MainSubject", [part for part in parts if part[1]]
    parts = [("SubjectSchemeIdentifier", identifier), ("SubjectSchemeName", subject.scheme.name), *texts]
    return "Subject", [("MainSubject", "")] * subject.is_main + [part for part in parts if part[1]]


def _tags(source: str, element: Element, slash: str = "") -> list[int]:
    """Where the start tags, or the end tags, of this element's name stand."""
    name = re.escape(local_name(element))
    tags = re.finditer(rf"<(?:{_NOT_MARKUP}|({slash}(?:[\w.-]+:)?{name}[\s/>]))", source, re.DOTALL)
    return [tag.start() for tag in tags if tag[1]]


def _start(source: str, product: Element, element: Element) -> int:
    """Counted from the end, since the source ends with the product but may start with the header."""
    namesakes = list(product.iter(f"{{*}}{local_name(element)}"))
    return _tags(source, element)[namesakes.index(element) - len(namesakes)]


def _line_start(source: str, position: int) -> str:
    """The line break and indentation before a tag, or nothing if it does not start a line."""
    space = source[len(source[:position].rstrip(_SPACE)) : position]
    breaks = list(re.finditer(r"\r\n?|\n", space))
    return space[breaks[-1].start() :] if breaks else ""
