"""New subjects, spliced into a record's own characters, so that every other byte stays as it was."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import NamedTuple, TypeAlias

from germeval.documents import Product
from germeval.formats.feeds.onix.records import Record, Span
from germeval.formats.feeds.onix.subjects import MAIN_ELEMENTS_2_1, QUALIFIERS, Subject, by_scheme
from germeval.formats.feeds.onix.tags import Composite, Element, local_name, short_tag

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
# For each element that may be added, in the schema's order, those that must come after it.
_FOLLOWERS = {
    is_3: {name: frozenset(map(str.lower, order[order.index(name) + 1 :])) for name in added}
    for is_3, order, added in [
        (True, _ORDER_3, ["Subject"]),
        (False, _ORDER_2_1, [*MAIN_ELEMENTS_2_1.values(), "MainSubject", "Subject"]),
    ]
}
_NOT_TAGS = re.compile(r"<(?:!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>)", re.DOTALL)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPACE = " \t\r\n"
_AFTER_NAME = f"{_SPACE}/>"

_Content: TypeAlias = str | list[tuple[str, str]]
"""An element's text, or the names and texts of its children."""


class _Style(NamedTuple):
    """How a record writes the children of the block that takes subjects."""

    is_3: bool
    is_short: bool
    prefix: str
    line_start: str
    indent: str


_Tag: TypeAlias = tuple[str, int]
"""A start tag's name as written, and its place among those of that name, from −1 for the record's last."""


@dataclass(slots=True)
class FeedProduct(Product):
    """Where a product stands in its feed, and where subjects go in it, so that writing parses nothing."""

    all_subjects: Sequence[Subject]
    span: Span
    is_3: bool
    block: str
    """The name of the element that takes subjects, as written. Empty if the record has none."""
    is_short: bool
    followers: dict[str, _Tag]
    """For each kind of new element, the one that it goes before. Any other goes at the block's end."""
    subject_tags: Sequence[_Tag]
    """In ONIX 3, where each of the last of `all_subjects` stands."""


def locate(record: Record, block: Composite, subjects: Sequence[Subject], form: str) -> FeedProduct:
    product, is_3 = record.product, record.is_3
    name, followers, subject_tags = "", {}, []
    if block:
        name = _written_name(record.children.get("descriptivedetail", [product])[0])
        for added, later in _FOLLOWERS[is_3].items():
            if not later.isdisjoint(block):
                follower = next(elements[0] for key, elements in block.items() if key in later)
                followers[added] = _find_tags(product, [follower])[0]
        if is_3 and "subject" in block:
            subject_tags = _find_tags(product, block["subject"])
    return FeedProduct(
        by_scheme(subjects),
        form,
        subjects,
        record.span,
        is_3,
        name,
        name.rpartition(":")[2].islower(),
        followers,
        subject_tags,
    )


def _written_name(element: Element) -> str:
    return f"{element.prefix}:{local_name(element)}" if element.prefix else local_name(element)


def _find_tags(product: Element, elements: Sequence[Element]) -> list[_Tag]:
    """Counted from the end, since a record ends with the product but may start with the header."""
    counts: defaultdict[str, int] = defaultdict(int)
    tags = {}
    for namesake in reversed(list(product.iter(*{f"{{*}}{local_name(each)}" for each in elements}))):
        name = _written_name(namesake)
        counts[name] -= 1
        tags[namesake] = name, counts[name]
    return [tags[element] for element in elements]


def with_subjects(data: bytes, product: FeedProduct, subjects: Sequence[Subject]) -> bytes:
    """The record's bytes with the subjects added, in its version, tag style and indentation.

    Of a main subject that the record has as a plain one, ONIX 3 gains only the mark.
    """
    codec, encoding = product.span.codec, product.span.encoding
    source = data.decode(codec)
    # Of the same length as the source, but with nothing in it that only looks like a tag.
    plain = _NOT_TAGS.sub(lambda found: "_" * len(found[0]), source)
    end = _tags(plain, f"/{product.block}")[-1]
    outer = _line_start(source, end)
    inner = _line_start(source, plain.index("<", _tags(plain, product.block)[-1] + 1))
    prefix = product.block[: product.block.rfind(":") + 1]
    style = _Style(product.is_3, product.is_short, prefix, inner, inner.removeprefix(outer) if outer else "")
    added: list[tuple[int, str]] = []
    by_name: defaultdict[str, str] = defaultdict(str)
    for subject in subjects:
        if subject.is_main and (tag := _tag_of(subject, product)):
            place = plain.index("<", _tags(plain, tag[0])[tag[1]] + 1)
            added.append((place, _line_start(source, place) + _markup("MainSubject", "", style)))
        else:
            name, markup = _subject_markup(subject, style)
            by_name[name] += markup
    for name in filter(by_name.__contains__, _FOLLOWERS[product.is_3]):
        tag = product.followers.get(name)
        added.append((_tags(plain, tag[0])[tag[1]] if tag else end, by_name[name]))
    pieces, done = [], 0
    for place, markup in sorted(added, key=lambda addition: addition[0]):
        before = source[done:place].rstrip(_SPACE)
        pieces += [before.encode(codec), markup.encode(encoding, "xmlcharrefreplace")]
        done += len(before)
    return b"".join([*pieces, source[done:].encode(codec)])


def _tag_of(subject: Subject, product: FeedProduct) -> _Tag | None:
    pairs = zip(reversed(product.all_subjects), reversed(product.subject_tags), strict=False)
    return next((tag for own, tag in pairs if own[:3] == subject[:3]), None)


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
    identifier = QUALIFIERS.get(identifier, {}).get(subject.code[:1], identifier)
    texts = [("SubjectCode", subject.code), ("SubjectHeadingText", subject.heading)]
    if subject.is_main and not is_3:
        if identifier in MAIN_ELEMENTS_2_1:
            return MAIN_ELEMENTS_2_1[identifier], subject.code
        parts = [("MainSubjectSchemeIdentifier", identifier), *texts]
        return "MainSubject", [part for part in parts if part[1]]
    parts = [("SubjectSchemeIdentifier", identifier), ("SubjectSchemeName", subject.scheme.name), *texts]
    return "Subject", [("MainSubject", "")] * subject.is_main + [part for part in parts if part[1]]


def _tags(plain: str, name: str) -> list[int]:
    """Where the tags of this name stand. The name of an end tag starts with its slash."""
    places, at, opening = [], -1, f"<{name}"
    while (at := plain.find(opening, at + 1)) >= 0:
        if plain[at + len(opening)] in _AFTER_NAME:
            places.append(at)
    return places


def _line_start(source: str, position: int) -> str:
    """The line break and indentation before a tag, or nothing if it does not start a line."""
    before = source[:position].rstrip(" \t")
    line_break = "\r\n" if before.endswith("\r\n") else before[-1:] if before.endswith(("\r", "\n")) else ""
    return line_break and line_break + source[len(before) : position]
