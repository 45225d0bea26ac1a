"""From bytes to text, in bounded memory."""

import codecs
import io
import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO

from germeval.documents import too_long
from germeval.errors import InputError
from germeval.formats.io.files import BLOCK, MAX_RECORD_BYTES
from germeval.formats.tables.misreads import check_mixed_encodings

log = logging.getLogger(__name__)

MAX_BLANK_LINES = 500_000

# What spreadsheets and editors save. Rarer encodings would be mistaken for these in short files.
# Without the two of ISO 8859, chardet takes English with a few accents for cp850.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "iso8859-1", "iso8859-15", "mac-roman", "cp850"),
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "koi8-r", "cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)


class Decoder:
    """Decodes a file piece by piece. Unless an encoding is given, the first piece beyond ASCII settles it."""

    def __init__(self, name: str, encoding: str | None = None) -> None:
        self.name, self.encoding, self.is_given = name, encoding, encoding is not None
        self._decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
        self._line = 1

    def start_file(self, name: str) -> None:
        """Go on to another file in the same encoding."""
        self.name, self._line = name, 1
        if self._decoder:
            self._decoder.reset()

    def decode(self, data: bytes, *, is_last: bool) -> str:
        if self._decoder is None and not data.isascii():
            self._settle(data)
        try:
            text = self._decoder.decode(data, is_last) if self._decoder else data.decode("ascii")
        except UnicodeError as error:
            line = self._line + data.count(b"\n", 0, getattr(error, "start", 0))
            raise InputError(
                f"{self.name}, line {line}: this is not {self.encoding}, the encoding used to read the "
                "file. Correct the line and save the file as UTF-8, or pass the right `encoding`."
            ) from None
        if b"\0" in data and "\0" in text:  # Bytes are much quicker to search.
            raise self._no_text()
        if self.encoding and not self.is_given:
            check_mixed_encodings(text, self.encoding, self.name, self._line)
        if self._line == 1:
            text = text.removeprefix("\ufeff")
        self._line += 0 if is_last else data.count(b"\n")
        return text

    def _settle(self, data: bytes) -> None:
        import chardet  # Slow to import, and ONIX and workbooks do without it.

        # It weighs only the start of what it is given, so that must not be plain ASCII.
        start = len(data) - len(data.lstrip(bytes(range(128))))
        sample = data[max(start - 100, 0) & ~3 :]
        found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False, prefer_superset=True)
        if (encoding := found["encoding"]) is None:
            raise self._no_text()
        self.encoding, self._decoder = encoding, codecs.getincrementaldecoder(encoding)()
        if not encoding.startswith("utf-8"):
            log.info("%s: read as %s. If that is wrong, pass `encoding`.", self.name, encoding)

    def _no_text(self) -> InputError:
        return InputError(
            f"{self.name}: it holds NUL bytes or other control codes, so it is damaged or not a text file. "
            "Save it as UTF-8, or pass its `encoding`."
        )

    def blocks(self, stream: IO[bytes]) -> Iterator[str]:
        # Each block runs on to the end of its line, so that none cuts a character before detection.
        while block := stream.read(BLOCK):
            yield self.decode(block + stream.readline(BLOCK), is_last=len(block) < BLOCK)
            if len(block) < BLOCK:
                return
        yield self.decode(b"", is_last=True)


def read_text(stream: IO[bytes], name: str, encoding: str | None = None) -> str:
    """A taxonomy or a like file. One flag serves these and the documents, so UTF-8 stays UTF-8 here."""
    data = stream.read()
    with suppress(UnicodeError):
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    return Decoder(name, encoding).decode(data, is_last=True)


def peek_text(stream: io.BufferedReader) -> str:
    """The start of a file, good enough to tell its format by."""
    start = stream.peek()[:8192]
    is_utf_16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return start.decode("utf-16" if is_utf_16 else "utf-8-sig", "ignore").lstrip()


def read_blocks(
    stream: IO[bytes], name: str, encoding: str | None = None, ends: tuple[str, ...] = ("\n", "\r")
) -> Iterator[str]:
    """The text in pieces that end in one of `ends`."""
    rest, n_blank = "", 0
    for block in Decoder(name, encoding).blocks(stream):
        n_blank = n_blank + max(block.count("\n"), block.count("\r")) if block.isspace() else 0
        if n_blank > MAX_BLANK_LINES:
            raise InputError(f"{name}: it has over {MAX_BLANK_LINES:,} empty lines in a row. Remove them.")
        # A carriage return at the very end may be half of a CRLF.
        stop = len(block) - block.endswith("\r")
        found = ((block.rfind(end, 0, stop), len(end)) for end in ends)
        if cut := next((at + length for at, length in found if at >= 0), 0):
            yield rest + block[:cut]
            rest = ""
        if len(rest := rest + block[cut:]) > MAX_RECORD_BYTES:
            raise too_long(name)
    if rest:
        yield rest


def read_lines(stream: IO[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """Each line with its ending, which is LF, CRLF or CR."""
    return chain.from_iterable(map(partial(io.StringIO, newline=""), read_blocks(stream, name, encoding)))
