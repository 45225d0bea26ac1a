"""Subjects as markup, in a record's own version, tag style and indentation."""

from functools import lru_cache
from html import escape
from typing import NamedTuple, TypeAlias

from germeval.formats.feeds.markup import NOT_IN_XML, Markup
from germeval.formats.feeds.onix.subjects import MAIN_ELEMENTS_2_1, SUBJECT_ELEMENTS, FeedProduct, Subject
from germeval.formats.feeds.onix.tags import reference_name, short_tag
from germeval.formats.feeds.writing import Change
from germeval.schemes.names import QUALIFIERS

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
""".lower().split()
_ORDER_3 = (
    "Subject NameAsSubject AudienceCode Audience AudienceRange AudienceDescription Complexity".lower().split()
)

_Content: TypeAlias = str | list[tuple[str, str]]
"""An element's text, or the names and texts of its children."""


class _Style(NamedTuple):
    """How a record writes the children of the block that takes subjects."""

    is_3: bool
    is_short: bool
    prefix: str
    line_start: str
    indent: str


def edited(data: bytes, product: FeedProduct, change: Change[Subject]) -> bytes:
    """In ONIX 3 the main subject is a mark, which moves. In ONIX 2.1 it is an element of its own."""
    markup, order = Markup(data, product.span.encoding), _ORDER_3 if product.is_3 else _ORDER_2_1
    if product.is_3:
        block = next(markup.elements("(?i:DescriptiveDetail)"))
    else:
        *_, block = markup.elements("[Pp]roduct")
    marks = [subject._replace(is_main=False) for subject in change.added if subject.is_main]
    edits_own = change.removed or change.demoted or any(mark in product.all_subjects for mark in marks)
    children, following = [], order[order.index("subject") + 1 :]
    for child in markup.elements(parent=block):
        children.append((name := reference_name(child.name), child))
        if name in following and not edits_own:  # Locating the rest would take most of the time.
            break
    inner, outer = markup.line_start(children[0][1].start), markup.line_start(block.end_tag)
    style = _Style(
        product.is_3, block.name.islower(), block.prefix, inner, inner.removeprefix(outer) if outer else ""
    )
    elements = [
        child for kind in map(str.lower, SUBJECT_ELEMENTS) for name, child in children if name == kind
    ]
    added = list(change.added)
    for own, element in zip(product.all_subjects, elements, strict=True) if edits_own else ():
        if own in change.removed or (own in change.demoted and not product.is_3):
            markup.delete(element)
            # The version of BISAC or BIC must not stand without its main subject.
            version = reference_name(element.name).replace("mainsubject", "version")
            for child in (child for name, child in children if name == version != "subject"):
                markup.delete(child)
        elif own in change.demoted:
            markup.delete(next(markup.elements("(?i:MainSubject|x425)", element)))
        elif product.is_3 and not own.is_main and (main := own._replace(is_main=True)) in added:
            added.remove(main)
            first = next(markup.elements(parent=element)).start
            markup.insert(first, markup.line_start(first) + _markup("MainSubject", "", style))
    new = [_subject_markup(subject, style) for subject in added]
    for rank, text in sorted(new, key=lambda pair: pair[0]):
        later = set(order[rank + 1 :])
        markup.insert(next((child.start for name, child in children if name in later), block.end_tag), text)
    return markup.edited()


@lru_cache(1 << 14)
def _subject_markup(subject: Subject, style: _Style) -> tuple[int, str]:
    """Its element's place in the schema's order, and the element on a line of its own."""
    name, content = _element(subject, style.is_3)
    rank = (_ORDER_3 if style.is_3 else _ORDER_2_1).index(name.lower())
    return rank, style.line_start + _markup(name, content, style)


def _markup(name: str, content: _Content, style: _Style) -> str:
    if isinstance(content, list):
        tag = style.prefix + (name.lower() if style.is_short else name)
        parts = (style.line_start + style.indent + _markup(*part, style) for part in content)
        return f"<{tag}>{''.join(parts)}{style.line_start}</{tag}>"
    tag, text = style.prefix + (short_tag(name) if style.is_short else name), NOT_IN_XML.sub(" ", content)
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
    filled = [part for part in parts if part[1]]
    return "Subject", [("MainSubject", ""), *filled] if subject.is_main else filled
