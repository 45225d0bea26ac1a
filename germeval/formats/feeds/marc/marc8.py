"""MARC-8, which pymarc reads but does not write."""

import re
import unicodedata
from functools import lru_cache

from pymarc import marc8_to_unicode
from pymarc.marc8_mapping import CODESETS

MARC_8 = "marc-8"

_LATIN = CODESETS[0x45]
_BYTES = {chr(point): bytes([byte]) for byte, (point, _) in _LATIN.items() if byte > 0xA0}
_BYTES |= {chr(byte): bytes([byte]) for byte in range(0x80)}
_KNOWN = bytes([*range(0x80), *_LATIN])
_REFERENCE = re.compile(r"&#x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4}|[12][0-9A-Fa-f]{4});")


def may_be_marc8(data: bytes) -> bool:
    """Without an escape to another script, only its Latin characters can occur."""
    return b"\x1b" in data or not data.translate(None, _KNOWN)


def decode(data: bytes, encoding: str) -> str:
    if encoding != MARC_8:
        return data.decode(encoding)
    is_plain = data.isascii() and b"\x1b" not in data
    text = data.decode() if is_plain else marc8_to_unicode(data, hide_utf8_warnings=True)
    return _REFERENCE.sub(lambda found: chr(int(found[1], 16)), text) if "&" in text else text


def encode(text: str, encoding: str) -> bytes:
    """What MARC-8's Latin set lacks becomes a character reference, as the standard has it."""
    if encoding != MARC_8:
        return text.encode(encoding, "xmlcharrefreplace")
    return text.encode() if text.isascii() else b"".join(map(_character, unicodedata.normalize("NFC", text)))


@lru_cache(1 << 12)
def _character(character: str) -> bytes:
    base, *accents = list(character if character in _BYTES else unicodedata.normalize("NFD", character))
    if unicodedata.combining(base) or not all(part in _BYTES for part in (base, *accents)):
        return b"&#x%04X;" % ord(character)
    return b"".join(_BYTES[part] for part in (*accents, base))  # Accents precede their letter.
