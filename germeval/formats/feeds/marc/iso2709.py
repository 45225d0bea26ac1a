"""Binary records, one at a time."""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import IO

from pymarc import Field, Leader, RawField, Record, Subfield
from pymarc.exceptions import PymarcException

from germeval.errors import InputError
from germeval.formats.feeds.marc.marc8 import MARC_8, decode, encode, may_be_marc8
from germeval.formats.feeds.marc.records import Entry, damaged, position_for
from germeval.formats.feeds.records import Span
from germeval.formats.io.files import BLOCK
from germeval.places import Place

# It would print each field that lacks indicators, such as the local ones of some systems.
logging.getLogger("pymarc").addHandler(logging.NullHandler())

MAX_RECORD, MAX_FIELD = 99_999, 9_999
_END = b"\x1d"
_FILLER = b"\r\n\t \0\x1a\xef\xbb\xbf"
"""What editors and tapes leave between records."""
_DIRECTORY_ENTRY = re.compile(rb"(...)(....)(.....)", re.DOTALL)


class _Verbatim(RawField):
    """A field that is written as it was read. pymarc would drop text that stands outside its subfields."""

    def __init__(self, tag: str, content: bytes) -> None:
        self.tag, self.content = tag, content

    def as_marc(self, encoding: str | None = None) -> bytes:
        return self.content


def parse_binary(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[Entry]:
    rest, offset, number = b"", 0, 0
    while len(rest) <= MAX_RECORD and (block := stream.read(BLOCK)):
        *pieces, rest = (rest + block).split(_END)
        for piece in pieces:
            offset += len(piece) + 1
            if data := piece.lstrip(_FILLER):
                number, data = number + 1, data + _END
                place = Place(name, number, "record")
                actual = _encoding_of(data, encoding, place)
                span = Span.of(offset - len(data), data, actual)
                yield Entry(_parse(data, actual, place), span, place)
    if rest.strip(_FILLER) or len(rest) > MAX_RECORD:
        raise damaged(f"{name}, record {number + 1}", "it has no end, so the file may be cut short")


def _encoding_of(data: bytes, given: str | None, place: str) -> str:
    """Many files hold UTF-8 under a leader that says MARC-8. No other text is valid UTF-8 by chance."""
    says_utf8 = data[9:10] == b"a"
    try:
        if not data.decode().isascii() or says_utf8:
            return "utf-8"
    except UnicodeDecodeError:
        pass
    if given:
        return given
    if says_utf8 or not may_be_marc8(data):
        raise InputError(
            f"{place}: the record is not in {'UTF-8' if says_utf8 else 'MARC-8'}, as its leader says. "
            'Export it again, or pass its encoding, as in `encoding="cp1252"`.'
        )
    return MARC_8


def _parse(data: bytes, encoding: str, place: str) -> Record:
    if data[:5] != b"%05d" % len(data):
        stated = data[:5].decode("latin-1")
        raise damaged(place, f"it has {len(data):,} bytes, and its leader gives the length as {stated!r}")
    is_plain = encoding == "utf-8" or (data.isascii() and b"\x1b" not in data and b"&#x" not in data)
    try:
        if not all(content.endswith(b"\x1e") for _, content in _contents(data)):
            raise damaged(place, "its directory does not fit its fields")
        record = Record(data, to_unicode=is_plain, force_utf8=is_plain)
        if not is_plain:
            record.fields = [_decoded(field, encoding) for field in record.fields]
    except (PymarcException, ValueError, IndexError) as error:
        raise damaged(place, error) from None
    return record


def _decoded(field: Field, encoding: str) -> Field:
    if field.control_field:
        return Field(field.tag, data=decode(field.data, encoding))  # type: ignore[arg-type]
    subfields = [Subfield(code, decode(value, encoding)) for code, value in field.subfields]  # type: ignore[arg-type]
    return Field(field.tag, field.indicators, subfields)


def _contents(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The tag and the bytes of each field."""
    base = int(data[12:17])
    for tag, size, offset in _DIRECTORY_ENTRY.findall(data, 24, base):
        yield tag, data[(start := base + int(offset)) : start + int(size)]


def has_room(span: Span, fields: Sequence[Field]) -> bool:
    sizes = [len(_encoded(field, span.encoding)) for field in fields]
    return max(sizes) <= MAX_FIELD and span.size + sum(sizes) + 12 * len(sizes) <= MAX_RECORD


def binary_with_fields(data: bytes, span: Span, fields: Sequence[Field]) -> bytes:
    """The record in its own encoding, with every byte of its own fields."""
    record = Record(to_unicode=False)
    record.leader = Leader(data[:24].decode())
    record.fields = [_Verbatim(tag.decode(), content) for tag, content in _contents(data)]
    tags = [field.tag for field in record.fields]
    for field in fields:
        tags.insert(at := position_for(field.tag, tags), field.tag)
        record.fields.insert(at, _Verbatim(field.tag, _encoded(field, span.encoding)))
    return record.as_marc()


def _encoded(field: Field, encoding: str) -> bytes:
    data = field.as_marc("utf-8")
    return data if encoding == "utf-8" else encode(data.decode(), encoding)


def as_binary(record: Record, place: str) -> bytes:
    """A record of MARCXML, in UTF-8."""
    for field in record.fields:
        # pymarc takes a control field with letters for its tag for an empty data field.
        field.control_field = field.data is not None
    data = record.as_marc()
    # A length or a tag that is too long for its place shifts all that follows.
    if len(data) > MAX_RECORD or data.find(b"\x1e") != 24 + 12 * len(record.fields):
        raise InputError(
            f"{place}: the record does not fit ISO 2709, which allows {MAX_RECORD:,} bytes, {MAX_FIELD:,} "
            "in a field, and tags of three characters. Write .xml instead."
        )
    return data
