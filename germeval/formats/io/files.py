"""Opening inputs within the limits, and writing outputs whole or not at all."""

import errno
import gzip
import io
import os
import re
import secrets
import select
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

from germeval.documents import MAX_TEXT
from germeval.errors import InputError, Unavailable

STANDARD_INPUT = "-"
MAX_GROWTH = 200
ALWAYS_ALLOWED_BYTES = 100_000_000
MAX_RECORD_BYTES = 6 * MAX_TEXT + 100_000  # An escape such as \u00e4 takes six bytes.
BLOCK = 1 << 18

_AS_TEXT = "Save its text in a table or as JSON Lines."
_AS_MARC = "Save it as .mrc or MARCXML."
_FOREIGN = {
    rb"(\xef\xbb\xbf)?=LDR  ": f"this is MARC as mnemonic text. {_AS_MARC}",
    rb"(\xef\xbb\xbf)?\d{9} (FMT|LDR|0\d\d)   L ": f"this is Aleph sequential MARC. {_AS_MARC}",
    rb'.{,200}"leader"\s*:\s*".{24}"\s*,\s*"fields"|[\s\[{]+"fields"\s*:\s*\[\s*\{\s*"00\d"': (
        f"this is MARC-in-JSON. {_AS_MARC}"
    ),
    rb"%PDF-": f"a PDF cannot be read. {_AS_TEXT}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0|....ftyp(hei|avif)": (
        f"a picture cannot be read. {_AS_TEXT}"
    ),
    rb"PK\x03\x04.{26}model\.json": "this is a model, and holds no documents or labels. Check the arguments.",
    rb"PK\x03\x04.{,96}opendocument\.(?!spreadsheet)": f"an OpenDocument text cannot be read. {_AS_TEXT}",
    rb"PK\x03\x04.{,96}epub\+zip": f"an e-book cannot be read. {_AS_TEXT}",
    rb"PK\x03\x04.*word/(_rels/)?document\.xml|\{\\rtf": f"a Word file cannot be read. {_AS_TEXT}",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "this is an archive. Unpack it, or use gzip.",
}


def input_name(path: Path | str) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def format_suffix(path: Path | str) -> str:
    """The extension in lower case, apart from `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def check_growth(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_ALLOWED_BYTES, MAX_GROWTH * packed):
        raise InputError(
            f"{name}: the file exceeds the limit for compressed input: it unpacks to over 100 MB and over "
            f"{MAX_GROWTH} times its size. Unpack it yourself if it is genuine."
        )


class _Counted(io.RawIOBase):
    """Counts the bytes read. It fills each buffer, so that `peek` sees a whole block even of a pipe."""

    def __init__(self, stream: Any, name: str, packed: "_Counted | None" = None) -> None:
        self.stream, self.name, self.packed, self.count = stream, name, packed, 0
        may_stall = os.name == "posix" and not stream.seekable()
        self.fill = partial(_fill_from_pipe, stream) if may_stall else stream.readinto

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self.fill(buffer)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.name}: the file is damaged ({error}). Get a complete copy.") from None
        self.count += size
        if self.packed:
            check_growth(self.name, self.packed.count, self.count)
        return size


def _fill_from_pipe(pipe: BinaryIO, buffer: Any) -> int:
    """Waits in short spells, as a signal that comes just before a blocking read would go unanswered."""
    size, view = 0, memoryview(buffer)
    while size < len(view):
        if select.select([pipe], [], [], 0.2)[0]:
            if not (read := os.readv(pipe.fileno(), [view[size:]])):
                break
            size += read
    return size


def _unpacked(file: BinaryIO, name: str) -> io.BufferedReader:
    counted = _Counted(file, name)
    stream: io.BufferedReader = io.BufferedReader(counted, BLOCK)
    if stream.peek().startswith(b"\x1f\x8b"):
        return io.BufferedReader(_Counted(gzip.GzipFile(fileobj=stream), name, counted), BLOCK)
    return stream


# Standard input cannot be rewound, so whoever opens it again must get the bytes that were peeked at.
_unpacked_once = cache(_unpacked)


@contextmanager
def open_input(path: Path | str) -> Iterator[io.BufferedReader]:
    """The bytes of a file, or of standard input for "-", unpacked if gzipped. It can peek but not seek."""
    if str(path) == STANDARD_INPUT:
        yield _unpacked_once(sys.stdin.buffer, input_name(path))
        return
    try:
        file = Path(path).open("rb")  # noqa: SIM115 (the caller's own errors must not be caught here)
    except OSError as error:
        # On Windows, a file that another program has locked gives a PermissionError too.
        is_denied = isinstance(error, PermissionError)
        remedy = "Close it in other programs, and check its permissions." if is_denied else "Check the path."
        raise InputError(f"{path}: cannot be read ({error.strerror}). {remedy}") from None
    with file:
        yield _unpacked(file, str(path))


def is_zip(stream: io.BufferedReader) -> bool:
    return stream.peek().startswith(b"PK\x03\x04")


def is_workbook(stream: io.BufferedReader) -> bool:
    """A zip, or the compound file of an .xls."""
    return is_zip(stream) or stream.peek().startswith(b"\xd0\xcf\x11\xe0")


def open_zip(stream: BinaryIO, name: str) -> zipfile.ZipFile:
    """A submission or a workbook, once its sizes are within the limit. `zipfile` holds it to those."""
    data = stream.read()
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{name}: the file is damaged ({error}). Get a complete copy.") from None
    check_growth(name, len(data), sum(member.file_size for member in archive.infolist()))
    return archive


def zip_checksum(archive: zipfile.ZipFile) -> int:
    """A checksum of the contents, from those that the archive lists."""
    return zlib.crc32(b"".join(member.CRC.to_bytes(4) for member in archive.infolist()))


def refuse_foreign(stream: io.BufferedReader, name: str) -> None:
    """Call a file what it is, where no reader takes its kind."""
    start = stream.peek()[:8192]
    for signature, problem in _FOREIGN.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{name}: {problem}")


@contextmanager
def atomic_write(path: Path | str, make_way: Callable[[Path], None] | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once the block has ended well. Makes missing folders.

    `make_way` is called with the file that is about to be replaced.
    """
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("x+b", BLOCK)
    except OSError as error:
        raise _unwritable(path, error) from None
    try:
        with file:
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            if make_way and target.is_file():
                make_way(target)
            draft.replace(target)
        except OSError as error:
            raise _unwritable(path, error) from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise no_room(path, error.strerror) from None
    finally:
        draft.unlink(missing_ok=True)


def no_room(path: Path | str, cause: object) -> InputError:
    return Unavailable(
        f"{path}: cannot be written ({cause}). Free some disk space there and in the temporary folder."
    )


def _unwritable(path: Path | str, error: OSError) -> InputError:
    return InputError(
        f"{path}: cannot be written ({error.strerror}). Close it in other programs, or choose another path."
    )
