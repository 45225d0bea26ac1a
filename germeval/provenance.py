"""What a model keeps about its training documents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from germeval.documents import Document
from germeval.formats import STANDARD_INPUT, input_name
from germeval.places import file_of


class Titles(NamedTuple):
    """The ids and titles of the training documents, in order. They are not part of the model file."""

    ids: list[str]
    titles: list[str]


class FileChecksum(NamedTuple):
    """A file by its name and its content. Its folder is left out, as it may say more than it should."""

    name: str
    sha256: str | None
    """As `sha256sum` prints it. A pipe has none, as it can be read only once."""

    @classmethod
    def of(cls, path: Path | str) -> Self:
        name = Path(input_name(path)).absolute().name.encode(errors="replace").decode()
        return cls(name, None if str(path) == STANDARD_INPUT else _sha256(Path(path)))

    def __str__(self) -> str:
        return f"{self.name} (SHA-256 {self.sha256[:12]})" if self.sha256 else self.name


def checksums_of(paths: Iterable[Path | str | None]) -> tuple[FileChecksum, ...]:
    return tuple(FileChecksum.of(path) for path in dict.fromkeys(paths) if path)


def files_of(documents: Iterable[Document]) -> list[Path]:
    """The files that these documents were read from. Those that a program made have none."""
    names = dict.fromkeys(file_of(document.place) for document in documents)
    # A table in memory is called X or y, so a file needs an extension.
    return [path for path in map(Path, names) if path.suffix and path.is_file()]


def _sha256(path: Path) -> str | None:
    """That of a folder is the checksum of the lines that `sha256sum` prints for its files."""
    if path.is_dir():
        files = sorted(path.iterdir(), key=lambda file: file.name)  # Windows sorts paths without case.
        lines = (f"{_sha256(file)}  {file.name}\n" for file in files if file.is_file())
        return sha256("".join(lines).encode(errors="replace")).hexdigest()
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True, eq=False)
class Provenance:
    """What a model was trained on, in counts. None stands for what a file of format 1 does not tell."""

    n_documents: int | None = None
    n_unlabelled: int = 0
    n_checked: int | None = None
    n_with_main: int | None = None
    n_dated: int | None = None
    days: tuple[int, int] | None = None
    """The first and the last date of publication, as YYYYMMDD."""
    label_counts: np.ndarray | None = None
    """How many documents have each label or one of its descendants."""
    trained_on: str | None = None
    """The day of training, as YYYY-MM-DD."""
    release: str | None = None
    files: Sequence[FileChecksum] = ()
    """The documents, the taxonomy and whatever else training read."""
