"""The ids and titles of the training documents, in a file beside the model that need not be shared."""

import logging
from pathlib import Path

from pydantic import ValidationError

from germeval.formats import atomic_write
from germeval.provenance import Titles
from germeval.store.schema import Part

log = logging.getLogger(__name__)


class _TitlesFile(Part):
    model: str
    """The checksum of the model that they belong to."""
    ids: list[str]
    titles: list[str]


def titles_path(model_path: Path | str) -> Path:
    return Path(f"{model_path}.titles")


def write_titles(model_path: Path | str, checksum: str, titles: Titles | None) -> None:
    """Without titles, those of the model that stood there before are removed."""
    if titles is None:
        titles_path(model_path).unlink(missing_ok=True)
        return
    ids, captions = ([text.encode(errors="replace").decode() for text in texts] for texts in titles)
    with atomic_write(titles_path(model_path)) as file:
        file.write(_TitlesFile(model=checksum, ids=ids, titles=captions).model_dump_json().encode())


def read_titles(model_path: Path | str, checksum: str) -> Titles | None:
    path = titles_path(model_path)
    try:
        stored = _TitlesFile.model_validate_json(path.read_bytes())
    except (FileNotFoundError, PermissionError):
        return None
    except ValidationError:
        stored = None
    if stored and stored.model == checksum:
        return Titles(stored.ids, stored.titles)
    log.warning(
        "%s: it is damaged, or belongs to another model. Explanations will name no similar titles.", path
    )
    return None
