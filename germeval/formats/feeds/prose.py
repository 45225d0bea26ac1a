"""Descriptions without their markup, which may be XHTML, or HTML that is escaped or in CDATA."""

import re
from html import unescape
from html.entities import html5

from lxml import etree

from germeval.errors import InputError

_BLOCKS = "p|br|div|ul|ol|li|dl|dt|dd|h[1-6]|hr|blockquote|pre|table|tr|td|th"
_BLOCK = re.compile(_BLOCKS)
_HTML_TAG = re.compile(rf"(?i)</?({_BLOCKS}|[abiu]|em|strong|span|font|su[bp]|cite|img)(\s[^<>]*)?/?>")
_HTML_ENTITY = re.compile(r"&#?\w{1,32};")


def prose(element: etree._Element) -> str:
    return without_html(text_of(element))


def without_html(text: str) -> str:
    if "&" in text and not _HTML_TAG.search(text):
        text = _HTML_ENTITY.sub(lambda entity: unescape(entity[0]), text)
    if "<" in text and _HTML_TAG.search(text):
        # Wrapped, so that a text of only a comment or a declaration still gives an element.
        text = text_of(etree.HTML(f"<body>{text}</body>"))
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


def text_of(element: etree._Element) -> str:
    if not len(element):
        return element.text or ""
    pieces = [element.text or ""]
    for inner in element:
        if inner.tag is etree.Entity:
            pieces.append(_entity(inner.name))
        elif isinstance(inner.tag, str) and (name := local_name(inner).lower()) not in ("script", "style"):
            pieces.append(f"\n{text_of(inner)}\n" if _BLOCK.fullmatch(name) else text_of(inner))
        pieces.append(inner.tail or "")
    return "".join(pieces)


def _entity(name: str) -> str:
    """The named entities of ONIX 2.1 are HTML's, so its DTD need not be fetched."""
    if f"{name};" not in html5:
        raise InputError(
            f"the entity &{name}; is not an HTML entity, and custom entities are not expanded. Replace it "
            "with its text."
        )
    return html5[f"{name};"]


def local_name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2]
