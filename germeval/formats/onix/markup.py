"""New subjects, spliced into a record's own characters, so that every other byte stays as it was."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from itertools import pairwise
from typing import NamedTuple, TypeAlias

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
_NOT_TAGS = re.compile(r"<(?:!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>)", re.DOTALL)
_OPENINGS = {slash: re.compile(rf"<{slash}(?:[\w.-]+:)?") for slash in ("", "/")}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPACE = " \t\r\n"

_Content: TypeAlias = str | list[tuple[str, str]]
"""An element's text, or the names and texts of its children."""


class _Style(NamedTuple):
    """How a record writes the children of the block that takes subjects."""

    is_3: bool
    is_short: bool
    prefix: str
    line_start: str
    indent: str


def with_subjects(record: Record, product: Element, block: Element, subjects: Sequence[Subject]) -> bytes:
    """The record's bytes, with the subjects added to `block` in its version, tag style and indentation."""
    is_3, source = is_onix_3(product), record.source
    order = _ORDER_3 if is_3 else _ORDER_2_1
    # Of the same length as the source, but with nothing in it that only looks like a tag.
    plain = _NOT_TAGS.sub(lambda found: "_" * len(found[0]), source)
    end = _tags(plain, block, "/")[-1]
    outer = _line_start(source, end)
    inner = _line_start(source, _start(plain, product, next(block.iterchildren("*"))))
    prefix, is_short = f"{block.prefix}:" if block.prefix else "", local_name(product).islower()
    style = _Style(is_3, is_short, prefix, inner, inner.removeprefix(outer) if outer else "")
    by_name: defaultdict[str, str] = defaultdict(str)
    for name, markup in (_subject_markup(subject, style) for subject in subjects):
        by_name[name] += markup
    pieces, done = [], 0
    for name in sorted(by_name, key=order.index):
        following = child(block, *order[order.index(name) + 1 :])
        place = end if following is None else _start(plain, product, following)
        before = source[done:place].rstrip(_SPACE)
        pieces += [before.encode(record.codec), by_name[name].encode(record.encoding, "xmlcharrefreplace")]
        done += len(before)
    return b"".join([*pieces, source[done:].encode(record.codec)])


@lru_cache(1 << 14)
def _subject_markup(subject: Subject, style: _Style) -> tuple[str, str]:
    """The name of its element, and the element on a line of its own."""
    name, content = _element(subject, style.is_3)
    return name, style.line_start + _markup(name, content, style)


def _markup(name: str, content: _Content, style: _Style) -> str:
    if isinstance(content, list):
        tag = style.prefix + (name.lower() if style.is_short else name)
        parts = (style.line_start + style.indent + _markup(*part, style) for part in content)
        return f"<{tag}>{''.join(parts)}{style.line_start}</{tag}>"
    tag, text = style.prefix + (short_tag(name) if style.is_short else name), _NOT_XML.sub(" ", content)
    return f"<{tag}>{escape(text, quote=False)}</{tag}>" if text else f"<{tag}/>"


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


def _tags(plain: str, element: Element, slash: str = "") -> list[int]:
    """Where the start tags, or the end tags, of this element's name stand."""
    # A search that starts with the name is many times quicker than one that stops at every tag.
    names = [found.start() for found in re.finditer(rf"{re.escape(local_name(element))}[\s/>]", plain)]
    starts = [(plain.rfind("<", previous, at), at) for previous, at in pairwise([0, *names])]
    return [start for start, at in starts if start >= 0 and _OPENINGS[slash].fullmatch(plain, start, at)]


def _start(plain: str, product: Element, element: Element) -> int:
    """Counted from the end, since the source ends with the product but may start with the header."""
    namesakes = list(product.iter(f"{{*}}{local_name(element)}"))
    return _tags(plain, element)[namesakes.index(element) - len(namesakes)]


def _line_start(source: str, position: int) -> str:
    """The line break and indentation before a tag, or nothing if it does not start a line."""
    space = source[len(source[:position].rstrip(_SPACE)) : position]
    breaks = list(re.finditer(r"\r\n?|\n", space))
    return space[breaks[-1].start() :] if breaks else ""
