"""MARCXML, one record at a time, in whatever wrapper."""

import re
from collections.abc import Iterator
from html import escape
from io import BufferedReader
from xml.etree.ElementTree import tostring

from lxml import etree
from pymarc import Field, Indicators, Leader, Record, Subfield, record_to_xml_node
from pymarc.exceptions import PymarcException
from pymarc.marcxml import MARC_XML_NS

from germeval.errors import InputError
from germeval.formats.feeds.marc.records import Damage, Entry, FieldEdit, position_for
from germeval.formats.feeds.markup import NOT_IN_XML, Markup
from germeval.formats.feeds.prose import text_of
from germeval.formats.feeds.stream import XmlRecords

START = f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{MARC_XML_NS}">\n'.encode()
END = b"</collection>\n"

_FIELDS, _FIELD_NAMES = ("{*}datafield", "{*}controlfield"), "datafield|controlfield"
_TAG = re.compile(r"""\stag\s*=\s*["']([^"']*)""")


def parse(stream: BufferedReader, name: str, encoding: str | None) -> Iterator[Entry | Damage]:
    """XML declares its own encoding."""
    has_deletions = b'status="deleted"' in stream.peek()
    # OAI-PMH and SRU call their wrappers records too.
    records, place = XmlRecords(stream, name, "record", _FIELDS), None
    for element, span, place in records:
        try:
            yield Entry(_record(element), span, place)
        except InputError as error:
            yield Damage(place, str(error).removesuffix("."))
    if place is None and not has_deletions and next(records.root.iter("{*}collection"), None) is None:
        raise InputError(
            f"{name}: this XML has no MARC record. Export MARCXML. From SRU, request recordPacking=xml."
        )


def _record(element: etree._Element) -> Record:
    record = Record()
    try:
        if (leader := element.find("{*}leader")) is not None:
            record.leader = Leader(text_of(leader))
        record.fields = list(map(_field, element.iter(*_FIELDS)))
    except PymarcException:
        raise InputError("the record's leader does not have 24 characters") from None
    except KeyError:
        raise InputError("a field of the record has no tag, or a subfield no code") from None
    return record


def _field(element: etree._Element) -> Field:
    tag = element.attrib["tag"]
    if element.tag.endswith("controlfield"):
        field = Field(tag)
        field.data = text_of(element)  # pymarc would ignore it under a tag of letters.
        return field
    children = (child for child in element if str(child.tag).endswith("subfield"))
    subfields = [Subfield(child.attrib["code"], text_of(child)) for child in children]
    return Field(tag, Indicators(element.get("ind1", " "), element.get("ind2", " ")), subfields)


def parse_one(data: bytes, encoding: str) -> Record:
    """Its span lacks the declarations of namespaces and entities, so the parser must be lenient."""
    markup = Markup(data, encoding)
    fields = "".join(markup.text(element) for element in markup.elements(_FIELD_NAMES))
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    return Record(
        fields=list(map(_field, etree.fromstring(f'<!DOCTYPE r SYSTEM "r"><r>{fields}</r>', parser)))
    )


def edited(data: bytes, encoding: str, edit: FieldEdit) -> bytes:
    """New fields take its prefix and indentation."""
    markup = Markup(data, encoding)
    elements = list(markup.elements(_FIELD_NAMES))
    tags = [_TAG.findall(markup.source, element.start, element.content)[0] for element in elements]
    starts = [*(element.start for element in elements), markup.source.rindex("<")]
    indent = markup.line_start(starts[0])
    for at in edit.deleted:
        markup.delete(elements[at])
    for field in edit.added:
        markup.insert(starts[position_for(field.tag, tags)], _markup(field, elements[0].prefix, indent))
    return markup.edited()


def _markup(field: Field, prefix: str, indent: str) -> str:
    inner = indent + ("\t" if "\t" in indent else "  ") if "\n" in indent else ""
    subfields = "".join(
        f'{inner}<{prefix}subfield code="{escape(code)}">{escape(value, quote=False)}</{prefix}subfield>'
        for code, value in field.subfields
    )
    attributes = f'tag="{field.tag}" ind1="{field.indicator1}" ind2="{field.indicator2}"'
    return f"{indent}<{prefix}datafield {attributes}>{subfields}{indent}</{prefix}datafield>"


def converted(record: Record, place: str) -> bytes:
    """A binary record, for a collection in UTF-8."""
    record.leader.coding_scheme = "a"
    text = tostring(record_to_xml_node(record), "unicode")
    if found := NOT_IN_XML.search(text):
        raise InputError(f"{place}: XML cannot hold the record's character {found[0]!r}. Write .mrc instead.")
    return f"{text}\n".replace("\r", "&#13;").encode()
