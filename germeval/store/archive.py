"""The container of a model: a zip of `model.json` and NumPy arrays. Nothing in it is pickled."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from germeval.store.schema import Manifest

MANIFEST = "model.json"
LEAST_DEFLATED = 5_000_000


class Damaged(Exception):
    """The bytes are cut short, changed, or something else."""


@contextmanager
def _reading_bytes() -> Iterator[None]:
    """Only calls of zipfile, json and NumPy stand inside, so that no fault of ours passes for damage."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError),
        *(ValueError, TypeError, RuntimeError, SyntaxError, TokenError),
    ) as error:
        raise Damaged from error


class Archive:
    """A model file that is open for reading."""

    def __init__(self, path: Path | str) -> None:
        with _reading_bytes():
            self._zip = zipfile.ZipFile(path)
        self._arrays: dict[str, np.ndarray] = {}

    def close(self) -> None:
        self._zip.close()

    @property
    def checksum(self) -> str:
        return _checksum(self._zip)

    def manifest(self) -> Any:
        with _reading_bytes():
            return json.loads(self._zip.read(MANIFEST))

    def array(self, name: str) -> np.ndarray:
        with _reading_bytes():
            if name not in self._arrays:
                with self._zip.open(name) as member:
                    self._arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
                    # zipfile checks the sum at a member's end, which a damaged shape would stop short of.
                    if member.read(1):
                        raise Damaged
        return self._arrays[name]


def write_archive(file: BinaryIO, manifest: Manifest) -> str:
    """Returns the archive's checksum. The same model gives the same bytes, as a ZipInfo has a fixed date."""
    arrays: dict[int, tuple[str, np.ndarray]] = {}

    def name_of(array: np.ndarray) -> str:
        return arrays.setdefault(id(array), (f"arrays/{len(arrays)}.npy", array))[0]

    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        content = json.dumps(manifest.model_dump(mode="json", context=name_of))
        archive.writestr(zipfile.ZipInfo(MANIFEST), content, zipfile.ZIP_DEFLATED, 1)
        for name, array in arrays.values():
            info = (
                name if _is_worth_deflating(array) else zipfile.ZipInfo(name)
            )  # A ZipInfo is stored as it is.
            with archive.open(info, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        return _checksum(archive)


def _is_worth_deflating(array: np.ndarray) -> bool:
    """Inflating slows loading down, so only a large array that shrinks by a third is deflated."""
    if array.nbytes < LEAST_DEFLATED:
        return False
    sample = array.ravel()[array.size // 2 :][: 1 << 17].tobytes()
    return 3 * len(zlib.compress(sample, 1)) < 2 * len(sample)


def is_model_file(path: Path) -> bool:
    """By its start alone, so a damaged one counts too."""
    with path.open("rb") as file:
        return MANIFEST.encode() in file.read(100)


def _checksum(archive: zipfile.ZipFile) -> str:
    return hashlib.sha256(repr([member.CRC for member in archive.infolist()]).encode()).hexdigest()
