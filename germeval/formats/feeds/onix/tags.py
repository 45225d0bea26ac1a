"""Elements by their reference names, in either tag style and any namespace, and their text."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from lxml import etree

from germeval.formats.feeds.prose import text_of

Element: TypeAlias = etree._Element
Composite: TypeAlias = dict[str, list[Element]]
"""An element's own children, in their order, by their reference names in lower case."""

# A composite's short tag is its name in lower case. These are the other elements that we need.
_SHORT = dict(
    pair.split("=")
    for pair in """
    RecordReference=a001 NotificationType=a002 ProductIDType=b221 IDValue=b244 ISBN=b004 EAN13=b005
    ProductForm=b012 ProductFormDetail=b333 TradeCategory=b384
    TitleType=b202 TitleElementLevel=x409 TitleText=b203 TitlePrefix=b030 TitleWithoutPrefix=b031
    Subtitle=b029 DistinctiveTitle=b028 TitleOfSeries=b018 SequenceNumber=b034 ContributorRole=b035
    PersonName=b036 PersonNameInverted=b037 NamesBeforeKey=b039 PrefixToKey=b247 KeyNames=b040
    NamesAfterKey=b041 CorporateName=b047 TextType=x426 TextTypeCode=d102 Text=d104 Annotation=d100
    MainDescription=d101 PublishingDateRole=x448 Date=b306 DateFormat=j260 PublicationDate=b003
    ImprintName=b079 PublisherName=b081 BASICMainSubject=b064 BASICVersion=b200 BICMainSubject=b065
    BICVersion=b066 MainSubject=x425 MainSubjectSchemeIdentifier=b191 SubjectSchemeIdentifier=b067
    SubjectSchemeName=b171 SubjectCode=b069 SubjectHeadingText=b070 CorporateBodyAsSubject=b071
    PlaceAsSubject=b072 AudienceCode=b073 USSchoolGrade=b189 InterestAge=b190 AudienceDescription=b207
    ReviewQuote=e110 CoverImageFormatCode=f111 PrizesDescription=g124 CityOfPublication=b209
    CountryOfPublication=b083 CopublisherName=b084 SponsorName=b085 OriginalPublisher=b240
    PublishingStatus=b394 AnnouncementDate=b086 TradeAnnouncementDate=b362 CopyrightYear=b087
    YearFirstPublished=b088 Height=c096 Weight=c099 Dimensions=c258 ReplacedByISBN=h130
    ReplacedByEAN13=h131 AlternativeFormatISBN=h132 AlternativeFormatEAN13=h133
    AlternativeProductISBN=h163 AlternativeProductEAN13=h164 OutOfPrintDate=h134 PromotionCampaign=k165
    PromotionContact=k166 InitialPrintRun=k167 ReprintDetail=k309 CopiesSold=k168 BookClubAdoption=k169
    """.split()  # noqa: SIM905 (a table)
)
_REFERENCE = {short: name.lower() for name, short in _SHORT.items()}


def short_tag(name: str) -> str:
    return _SHORT.get(name, name.lower())


@lru_cache(1 << 12)
def reference_name(tag: object) -> str:
    """Empty for a comment, an entity or a processing instruction, whose tags are not strings."""
    name = tag.rpartition("}")[2].lower() if isinstance(tag, str) else ""
    return _REFERENCE.get(name, name)


def composite(element: Element) -> Composite:
    """One pass over the children is several times quicker than a search by lxml for each name."""
    found: Composite = {}
    for inner in element:
        name = reference_name(inner.tag)
        if name in found:
            found[name].append(inner)
        elif name:
            found[name] = [inner]
    return found


def composites(parent: Composite, name: str) -> Sequence[Composite]:
    return [*map(composite, parent[name])] if name in parent else ()


def first(parent: Composite, name: str) -> Composite:
    """The first such child, which is empty if there is none."""
    return composite(parent[name][0]) if name in parent else {}


def value(parent: Composite, name: str) -> str:
    """The text of the first such child, on one line."""
    if name not in parent:
        return ""
    element = parent[name][0]
    return " ".join((text_of(element) if len(element) else element.text or "").split())


def code(parent: Composite, name: str) -> str:
    """A value of a code list, whose first zero a feed may have lost."""
    return value(parent, name).zfill(2)


def values(parent: Composite, name: str) -> set[str]:
    return {(element.text or "").strip() for element in parent.get(name, ())}
