"""Saving and loading models. Loading runs no code. docs/model-file.md describes the format."""

import logging
import shutil
from contextlib import closing
from pathlib import Path

from pydantic import ValidationError

from germeval.backups import back_up
from germeval.errors import InputError
from germeval.formats import STANDARD_INPUT, atomic_write
from germeval.model import Model
from germeval.provenance import Titles
from germeval.store.archive import Archive, Damaged, is_model_file, write_archive
from germeval.store.format1 import migrate
from germeval.store.reading import NewerRelease, from_manifest
from germeval.store.schema import VERSION, Header, Manifest
from germeval.store.titles import read_titles, titles_path, write_titles
from germeval.store.writing import to_manifest

__all__ = ["VERSION", "back_up_model", "is_model_file", "load_model", "save_model", "titles_path"]

log = logging.getLogger(__name__)


def save_model(model: Model, path: Path | str, *, keep_earlier: bool = False) -> None:
    """Write the model file, and beside it the titles if the model has them.

    With `keep_earlier`, a model that stands at `path` gets a numbered name.
    """
    with atomic_write(
        path, (lambda _: back_up_model(Path(path), through_link=True)) if keep_earlier else None
    ) as file:
        checksum = write_archive(file, to_manifest(model))
    write_titles(path, checksum, model.titles)


def back_up_model(path: Path, *, through_link: bool = False) -> None:
    """Move the model at `path`, if there is one, and its titles to the next numbered name.

    With `through_link` a symbolic link stays, for a writer that replaces the file that it leads to.
    """
    if not (path.is_file() and path.stat().st_size):
        return
    backup = back_up(path.resolve() if through_link and path.is_symlink() else path)
    if titles_path(path).is_file():
        shutil.move(titles_path(path), titles_path(backup))
    log.info("The earlier model is kept as %s.", backup)


def load_model(path: Path | str) -> Model:
    """Open a model file of this or any earlier release.

    Parameters
    ----------
    path : str or Path
        What `germeval train` or `TaxonomyClassifier.save` wrote. The training titles are read from the
        file beside it, if that is there.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the file is missing, damaged, or from a newer release.
    """
    if str(path) == STANDARD_INPUT or Path(path).is_fifo():
        raise InputError(f"{path}: a model cannot be read from a pipe. Name its file.")
    try:
        return from_manifest(*_read(path))
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except NewerRelease:
        raise InputError(f"{path}: the model is from a newer release. Upgrade germeval to open it.") from None
    except Damaged:
        raise InputError(
            f"{path}: the file is damaged, or is not a germeval model. Copy it again, or train a new one."
        ) from None


def _read(path: Path | str) -> tuple[Manifest, Titles | None]:
    with closing(Archive(path)) as archive:
        stored = archive.manifest()
        try:
            version = Header.model_validate(stored).version
            if version > VERSION:
                raise NewerRelease
            if version == VERSION:
                return Manifest.model_validate(stored, context=archive.array), read_titles(
                    path, archive.checksum
                )
        except ValidationError as error:
            raise Damaged from error
        stored, titles = migrate(stored, archive.array)
        return Manifest.model_validate(stored), titles
