"""A product's own identifier, form and fields, in ONIX 2.1 and 3."""

from collections.abc import Iterable

from germeval.documents import NAME_SEPARATOR, is_isbn13
from germeval.errors import InputError
from germeval.formats.feeds.onix.tags import Composite, Element, code, composites, first, value, values
from germeval.formats.feeds.prose import prose
from germeval.formats.tables.values import bare_isbn, isbn13, iso_date

ISBN_13, GTIN_13, ISBN_10 = "15", "03", "02"
AUTHOR_ROLES = {"A01", "A02"}  # By, with
DESCRIPTIONS, COVER_COPY = {"02", "03"}, {"05", "30"}
DESCRIPTIONS_2_1, COVER_COPY_2_1 = {"01", "02", "03"}, {"17", "18"}
DATE_ROLES = ("01", "19", "11")  # Of this product, of its printed counterpart, of the work
POCKET_BOOK, POCKET_SIZED, GERMAN_PAPERBACK = "04", "B133", "B131"
_DATE_DIGITS = {"00": 8, "01": 6, "06": 8, "07": 6, "13": 8, "14": 8}  # Other formats give only their year.
_FORMS = {"A": "audio", "B": "printed", "BB": "bound", "E": "digital", "DG": "digital", "DH": "digital"}


def identity(product: Composite) -> tuple[str, str]:
    """The id, which is the ISBN-13 or else the record reference, and the ISBN."""
    numbers = {GTIN_13: value(product, "ean13"), ISBN_10: value(product, "isbn")}
    for identifier in composites(product, "productidentifier"):
        kind = code(identifier, "productidtype")
        if kind in (ISBN_13, GTIN_13, ISBN_10) and not numbers.get(kind):
            numbers[kind] = value(identifier, "idvalue")
    if isbn := _number(numbers.get(ISBN_13, "")):
        return isbn, isbn
    if is_isbn13(gtin := _number(numbers[GTIN_13])):
        return gtin, gtin
    old = isbn13(_number(numbers[ISBN_10]))
    return value(product, "recordreference") or old, old


def _number(text: str) -> str:
    """A placeholder such as 9780000000000 is no ISBN. The record has its reference to go by."""
    try:
        return bare_isbn(text, "") if text.strip("0") else ""
    except InputError:
        return ""


def product_form(block: Composite) -> str:
    """As `Product.form` names it."""
    form = value(block, "productform")
    kind = _FORMS.get(form) or _FORMS.get(form[:1], "")
    if kind == "printed" and ("productformdetail" in block or "tradecategory" in block):
        details = values(block, "productformdetail")
        if POCKET_SIZED in details or value(block, "tradecategory") == POCKET_BOOK:
            return "pocket"
        return "bound" if GERMAN_PAPERBACK in details else kind
    return kind


def read_fields(product: Composite, block: Composite) -> dict[str, str]:
    """`block` holds the titles and contributors. In ONIX 2.1 it is the product itself."""
    publishing = first(product, "publishingdetail") or product
    title, title_composite = _title(block, "01")
    fields = {
        "title": title,
        "subtitle": value(title_composite, "subtitle"),
        "body": _body(product),
        "authors": NAME_SEPARATOR.join(_authors(block)),
        "published": _published(publishing),
    }
    if series := first(block, "collection") or first(block, "series"):
        fields["series"] = _title(series, "02")[0]
    if imprint := value(first(publishing, "imprint"), "imprintname") or value(publishing, "imprintname"):
        fields["imprint"] = imprint
    if name := value(first(publishing, "publisher"), "publishername") or value(product, "publishername"):
        fields["publisher"] = name
    return fields


def _title(parent: Composite, level: str) -> tuple[str, Composite]:
    """The distinctive title (type 01) at the wanted level or else the nearest to it, and where it stands."""
    titles = composites(parent, "titledetail") or composites(parent, "title")
    for title in titles:
        if code(title, "titletype") == "01":
            break
    else:
        # ONIX 2.1 also allows the title's elements without a composite.
        if (text := _title_text(parent)) or not titles:
            return text, parent
        title = titles[0]
    nearest = None
    for element in composites(title, "titleelement"):
        if text := _title_text(element):
            if code(element, "titleelementlevel") == level:
                return text, element
            nearest = nearest or (text, element)
    return nearest or (_title_text(title), title)


def _title_text(title: Composite) -> str:
    if (
        whole := value(title, "titletext")
        or value(title, "distinctivetitle")
        or value(title, "titleofseries")
    ):
        return whole
    prefix, rest = value(title, "titleprefix"), value(title, "titlewithoutprefix")
    return prefix + rest if prefix.endswith(("'", "’", "-")) else f"{prefix} {rest}".strip()


def _body(product: Composite) -> str:
    """Every description, or else the cover copy, apart from texts that the longest one repeats."""
    described = [*product.get("annotation", ()), *product.get("maindescription", ())]
    cover: list[Element] = []
    for contents, name, descriptions, cover_copy in (
        (composites(first(product, "collateraldetail"), "textcontent"), "texttype", DESCRIPTIONS, COVER_COPY),
        (composites(product, "othertext"), "texttypecode", DESCRIPTIONS_2_1, COVER_COPY_2_1),
    ):
        for content in contents:
            if (kind := code(content, name)) in descriptions:
                described += content.get("text", ())
            elif kind in cover_copy:
                cover += content.get("text", ())
    texts = [*filter(None, map(prose, described))] or [*map(prose, cover)]
    if len(texts) == 1:
        return texts[0]
    longest = max(texts, key=len, default="")
    return "\n".join(t for t in dict.fromkeys(texts) if t == longest or t.rstrip(". …") not in longest)


def _authors(block: Composite) -> Iterable[str]:
    contributors = composites(block, "contributor")
    authors = [each for each in contributors if not AUTHOR_ROLES.isdisjoint(values(each, "contributorrole"))]
    if len(authors) > 1:
        authors.sort(key=lambda author: value(author, "sequencenumber").zfill(6))
    return filter(None, map(_name, authors))


def _name(contributor: Composite) -> str:
    if name := value(contributor, "personname"):
        return name
    parts = [
        value(contributor, part) for part in ("namesbeforekey", "prefixtokey", "keynames", "namesafterkey")
    ]
    surname, _, given = value(contributor, "personnameinverted").partition(",")
    name = " ".join(filter(None, parts if parts[0] or not surname else (given.strip(), surname)))
    return name or value(contributor, "corporatename")


def _published(publishing: Composite) -> str:
    dates = {code(date, "publishingdaterole"): date for date in composites(publishing, "publishingdate")}
    for role in DATE_ROLES:
        if "date" in (date := dates.get(role, {})):
            text, style = value(date, "date"), date["date"][0].get("dateformat") or value(date, "dateformat")
            return iso_date(text[: _DATE_DIGITS.get(style or "00", 4)] if text[:5].isdigit() else text)
    return iso_date(value(publishing, "publicationdate"))
