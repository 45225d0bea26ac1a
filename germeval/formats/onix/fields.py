"""A product's own identifier and fields, in ONIX 2.1 and 3."""

from collections.abc import Iterable

from germeval.documents import NAME_SEPARATOR
from germeval.formats.onix.tags import Element, child, children, prose, value
from germeval.formats.values import bare_isbn, is_isbn13, isbn13, iso_date

ISBN_13, GTIN_13, ISBN_10 = "15", "03", "02"
AUTHOR_ROLES = {"A01", "A02"}  # By, with
DESCRIPTIONS = {"02", "03"}
DESCRIPTIONS_2_1 = {"01", "02", "03"}
DATE_ROLES = ("01", "19", "11")  # Of this product, of its printed counterpart, of the work
_DATE_DIGITS = {"00": 8, "01": 6, "06": 8, "07": 6, "13": 8, "14": 8}  # Other formats give only their year.


def description_block(product: Element) -> Element | None:
    """Where the titles, contributors and subjects stand. An update of other ONIX 3 blocks lacks it."""
    block = child(product, "DescriptiveDetail")
    return block if block is not None or is_onix_3(product) else product


def is_onix_3(product: Element) -> bool:
    release = product.getroottree().getroot().get("release", "")
    blocks = ("DescriptiveDetail", "CollateralDetail", "PublishingDetail", "ProductSupply")
    return release.startswith("3") or child(product, *blocks) is not None


def identity(product: Element) -> tuple[str, str]:
    """The id, which is the ISBN-13 or else the record reference, and the ISBN."""
    numbers = {GTIN_13: value(product, "EAN13"), ISBN_10: value(product, "ISBN")}
    for identifier in children(product, "ProductIdentifier"):
        kind = _code(identifier, "ProductIDType")
        if kind in (ISBN_13, GTIN_13, ISBN_10) and not numbers.get(kind):
            numbers[kind] = value(identifier, "IDValue")
    own, gtin, old = (bare_isbn(numbers.get(kind, ""), "its ISBN") for kind in (ISBN_13, GTIN_13, ISBN_10))
    isbn = own or (gtin if is_isbn13(gtin) else "")
    return isbn or value(product, "RecordReference") or isbn13(old), isbn or isbn13(old)


def read_fields(product: Element) -> dict[str, str]:
    block, publishing = description_block(product), child(product, "PublishingDetail")
    publishing = product if publishing is None else publishing
    title, series = _title_element(block, "01"), child(block, "Collection", "Series")
    return {
        "title": _title(title),
        "subtitle": value(title, "Subtitle"),
        "body": _body(product),
        "authors": NAME_SEPARATOR.join(_authors(block)),
        "published": _published(publishing),
        "series": _title(_title_element(series, "02")),
        "imprint": value(child(publishing, "Imprint"), "ImprintName") or value(publishing, "ImprintName"),
        "publisher": value(child(publishing, "Publisher"), "PublisherName")
        or value(product, "PublisherName"),
    }


def _code(parent: Element, *names: str) -> str:
    return value(parent, *names).zfill(2)


def _title_element(parent: Element | None, level: str) -> Element | None:
    """The distinctive title (type 01) at the wanted level, or else the nearest thing to it."""
    if parent is None:
        return None
    titles = sorted(children(parent, "TitleDetail", "Title"), key=lambda t: _code(t, "TitleType") != "01")
    if not titles or (_code(titles[0], "TitleType") != "01" and _title(parent)):
        return parent  # ONIX 2.1 also allows the title's elements without a composite.
    elements = [element for element in children(titles[0], "TitleElement") if _title(element)]
    return min(elements, key=lambda e: _code(e, "TitleElementLevel") != level, default=titles[0])


def _title(element: Element | None) -> str:
    if whole := value(element, "TitleText", "DistinctiveTitle", "TitleOfSeries"):
        return whole
    prefix, rest = value(element, "TitlePrefix"), value(element, "TitleWithoutPrefix")
    return prefix + rest if prefix.endswith(("'", "’", "-")) else f"{prefix} {rest}".strip()


def _body(product: Element) -> str:
    """Every description, apart from those that the longest one repeats."""
    elements = list(children(product, "Annotation", "MainDescription"))
    for content in children(child(product, "CollateralDetail"), "TextContent"):
        elements += children(content, "Text") if _code(content, "TextType") in DESCRIPTIONS else ()
    for other in children(product, "OtherText"):
        elements += children(other, "Text") if _code(other, "TextTypeCode") in DESCRIPTIONS_2_1 else ()
    texts = dict.fromkeys(map(prose, elements))
    longest = max(texts, key=len, default="")
    return "\n".join(text for text in texts if text == longest or text.rstrip(". …") not in longest)


def _authors(block: Element | None) -> Iterable[str]:
    authors = [
        contributor
        for contributor in children(block, "Contributor")
        if any((role.text or "").strip() in AUTHOR_ROLES for role in children(contributor, "ContributorRole"))
    ]
    authors.sort(key=lambda author: value(author, "SequenceNumber").zfill(6))
    return filter(None, map(_name, authors))


def _name(contributor: Element) -> str:
    if name := value(contributor, "PersonName"):
        return name
    parts = [
        value(contributor, part) for part in ("NamesBeforeKey", "PrefixToKey", "KeyNames", "NamesAfterKey")
    ]
    surname, _, given = value(contributor, "PersonNameInverted").partition(",")
    name = " ".join(filter(None, parts if parts[0] or not surname else (given.strip(), surname)))
    return name or value(contributor, "CorporateName")


def _published(publishing: Element) -> str:
    dates = {_code(date, "PublishingDateRole"): date for date in children(publishing, "PublishingDate")}
    composite = next((dates[role] for role in DATE_ROLES if role in dates), None)
    if (date := child(composite, "Date")) is None:
        return iso_date(value(publishing, "PublicationDate"))
    text, style = value(composite, "Date"), date.get("dateformat") or value(composite, "DateFormat") or "00"
    return iso_date(text[: _DATE_DIGITS.get(style, 4)] if text[:5].isdigit() else text)
