"""Binary records, one at a time."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import IO

from pymarc import Field, Leader, RawField, Record, Subfield
from pymarc.exceptions import PymarcException

from germeval.documents import too_long
from germeval.errors import InputError
from germeval.formats.feeds.marc.marc8 import MARC_8, decode, encode, may_be_marc8
from germeval.formats.feeds.marc.records import Damage, Entry, FieldEdit
from germeval.formats.feeds.records import Span
from germeval.formats.io.files import BLOCK, MAX_RECORD_BYTES
from germeval.places import Place

# It would print each field that lacks indicators, such as the local ones of some systems.
logging.getLogger("pymarc").addHandler(logging.NullHandler())

MAX_RECORD, MAX_FIELD = 99_999, 9_999
ASCII = "ascii"
"""The encoding of a record that would be the same in MARC-8 and in UTF-8."""
START = END = b""
"""A file has nothing around its records."""
_END = b"\x1d"
_FILLER = b"\r\n\t \0\x1a\xef\xbb\xbf"
"""What editors and tapes leave between records."""
_LEADER = re.compile(rb"[\d ]{5}[a-z][ -~]{4}22[\d ]{5}[ -~]{3}45[ -~]{2}(?:[ -~]{3}\d{9})+\x1e")
_DIRECTORY_ENTRY = re.compile(rb"(...)(....)(.....)", re.DOTALL)


class _Verbatim(RawField):
    """A field that is written as it was read. pymarc would drop text that stands outside its subfields."""

    def __init__(self, tag: str, content: bytes) -> None:
        self.tag, self.content = tag, content

    def as_marc(self, encoding: str | None = None) -> bytes:
        return self.content


def parse(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[Entry | Damage]:
    for number, (start, data) in enumerate(_split(stream, name), 1):
        place = Place(name, number, "record")
        try:
            actual = _encoding_of(data, encoding)
            yield Entry(parse_one(data, actual), Span.of(start, data, actual), place)
        except InputError as error:
            yield Damage(place, str(error))
        except (PymarcException, ValueError, IndexError):
            yield Damage(place, "the record has a faulty leader, directory or field")


def _split(stream: IO[bytes], name: str) -> Iterator[tuple[int, bytes]]:
    """Where each record starts, and its bytes. The length in a leader is often wrong, so it is not used."""
    rest, offset = b"", 0
    while block := stream.read(BLOCK):
        *pieces, rest = (rest + block).split(_END)
        for piece in pieces:
            data = piece.lstrip(_FILLER)
            starts = [len(piece) - len(data)]
            if data[:5] != b"%05d" % (len(data) + 1):  # Its length may be blank, or it may have lost its end.
                found = [leader.start() for leader in _LEADER.finditer(piece)]
                starts = found if found and found[0] <= starts[0] else starts + found
            for start, end in pairwise([*starts, len(piece) + 1]) if data else ():
                yield offset + start, (piece + _END)[start:end]
            offset += len(piece) + 1
        if len(rest) > MAX_RECORD_BYTES:
            raise too_long(name)
    if rest.strip(_FILLER):
        yield offset, rest


def _encoding_of(data: bytes, given: str | None) -> str:
    """Many files hold UTF-8 under a leader that says MARC-8. No other text is valid UTF-8 by chance."""
    if not data.endswith(_END):
        raise InputError("the record has no end, so the file may be cut short")
    says_utf8 = data[9:10] == b"a"
    if data.isascii() and not says_utf8:
        return given or (MARC_8 if b"\x1b" in data or b"&#x" in data else ASCII)
    with suppress(UnicodeDecodeError):
        data.decode()
        return "utf-8"
    if not given and (says_utf8 or not may_be_marc8(data)):
        raise InputError(
            f"the record is not in {'UTF-8' if says_utf8 else 'MARC-8'}, although its leader says so. You "
            'can name its encoding, as in `encoding="cp1252"`'
        )
    return given or MARC_8


def usual_coding(stream: IO[bytes], name: str) -> tuple[str, bytes]:
    """The encoding of the first record that shows one, and how its leader states that."""
    for _, data in _split(stream, name):
        with suppress(InputError):
            if (encoding := _encoding_of(data, None)) != ASCII:
                return encoding, data[9:10]
    return MARC_8, b" "


def parse_one(data: bytes, encoding: str) -> Record:
    if not _is_intact(data):
        data = _assembled(data, _fields(data))
    is_plain = encoding in ("utf-8", ASCII)
    record = Record(data, to_unicode=is_plain, force_utf8=is_plain)
    if not is_plain:
        record.fields = [_decoded(field, encoding) for field in record.fields]
    return record


def _decoded(field: Field, encoding: str) -> Field:
    if field.control_field:
        return Field(field.tag, data=decode(field.data, encoding))  # type: ignore[arg-type]
    subfields = [Subfield(code, decode(value, encoding)) for code, value in field.subfields]  # type: ignore[arg-type]
    return Field(field.tag, field.indicators, subfields)


def _directory(data: bytes) -> tuple[int, list[tuple[bytes, bytes, bytes]]]:
    """Where the fields start, and each one's tag, size and offset."""
    base = data.index(b"\x1e") + 1
    return base, _DIRECTORY_ENTRY.findall(data, 24, base)


def _is_intact(data: bytes) -> bool:
    base, entries = _directory(data)
    if data[:5] != b"%05d" % len(data) or data[12:17] != b"%05d" % base:
        return False
    return all(data.startswith(b"\x1e", base + int(offset) + int(size) - 1) for _, size, offset in entries)


def _fields(data: bytes) -> list[Field]:
    """Exports that count characters as bytes get the directory wrong, but not the fields' terminators."""
    base, entries = _directory(data)
    if _is_intact(data):
        spans = ((tag.decode(), base + int(offset), int(size)) for tag, size, offset in entries)
        return [_Verbatim(tag, data[start : start + size]) for tag, start, size in spans]
    *contents, rest = data[base:].split(b"\x1e")
    if (
        len(contents) != len(entries)
        or rest != _END
        or max(map(len, contents)) >= MAX_FIELD
        or len(data) > MAX_RECORD
    ):
        raise InputError("the record's directory does not fit its fields")
    tags = (tag.decode() for tag, _, _ in sorted(entries, key=lambda entry: int(entry[2])))
    return [_Verbatim(tag, content + b"\x1e") for tag, content in zip(tags, contents, strict=True)]


def _assembled(data: bytes, fields: list[Field]) -> bytes:
    record = Record(to_unicode=False)
    record.leader, record.fields = Leader(data[:24].decode("ascii")), fields
    return record.as_marc()


def has_room(size: int, fields: Sequence[Field], encoding: str) -> bool:
    sizes = [len(_encoded(field, encoding)) for field in fields]
    return max(sizes) <= MAX_FIELD and size + sum(sizes) + 12 * len(sizes) <= MAX_RECORD


def edited(data: bytes, encoding: str, edit: FieldEdit) -> bytes:
    """The record with every byte of the fields that stay."""
    added = [_Verbatim(field.tag, _encoded(field, encoding)) for field in edit.added]
    return _assembled(data, edit._replace(added=added).applied_to(_fields(data)))


def _encoded(field: Field, encoding: str) -> bytes:
    data = field.as_marc("utf-8")
    return data if encoding == "utf-8" else encode(data.decode(), encoding)


def converted(record: Record, place: str) -> bytes:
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
