"""Where an encoder's files lie, and which revision they are."""

import hashlib
import logging
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from germeval.errors import InputError

log = logging.getLogger(__name__)

CONFIG, WEIGHTS, TOKENIZER = "config.json", "model.safetensors", "tokenizer.json"
WORD_LIST, WORD_LIST_CONFIG, POOLING = "vocab.txt", "tokenizer_config.json", "1_Pooling/config.json"
FILES = [CONFIG, WEIGHTS, TOKENIZER, WORD_LIST, WORD_LIST_CONFIG, POOLING]
"""All that is ever fetched or read. None of these can hold code."""
HASH_MARK = "sha256:"


@dataclass(frozen=True)
class Source:
    name: str
    folder: Path
    revision: str
    """The commit on the hub, or the hash of a folder's files."""

    def has_pooling(self) -> bool:
        """Another program may have filled the hub's cache without that file, so the hub is asked, once."""
        if (self.folder / POOLING).is_file() or self.revision.startswith(HASH_MARK):
            return (self.folder / POOLING).is_file()
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        # The cache also remembers which files the hub lacks.
        if try_to_load_from_cache(self.name, POOLING, revision=self.revision) is None:
            try:
                hf_hub_download(self.name, POOLING, revision=self.revision)
            except Exception as error:  # As in `_download`.
                # A mirror's plain 404 is only the cause of what the client raises.
                answers = (getattr(cause, "response", None) for cause in (error, error.__cause__))
                if any(answer is not None and answer.status_code == 404 for answer in answers):
                    return False
                log.warning(
                    "The encoder %s has no %s on this machine, and it could not be downloaded, so mean "
                    'pooling is used. Set the view\'s pooling to "mean" or "cls".',
                    *(self.name, POOLING),
                )
        return (self.folder / POOLING).is_file()


@cache
def find_source(model: str, revision: str | None) -> Source:
    """The files of a folder or of a model on the Hugging Face hub, which are downloaded once."""
    path = Path(model).expanduser()
    if path.is_dir():
        source = Source(model, path.resolve(), _content_hash(path))
    elif path.is_absolute() or model.startswith(".") or (revision or "").startswith(HASH_MARK):
        raise InputError(f"The encoder's folder {model} does not exist. Put the encoder's files there.")
    else:
        folder = cached_snapshot(model, revision) or _download(model, revision)
        source = Source(model, folder, folder.name)
    if missing := _missing_file(source.folder):
        raise InputError(
            f"The encoder {model} has no {missing}. It needs {CONFIG}, {WEIGHTS} and {TOKENIZER}; "
            "weights in a .bin file are not read, as they can run code."
        )
    if revision is not None and source.revision != revision:
        raise InputError(
            f"The encoder {model} is at revision {source.revision}, but {revision} is needed. "
            "Restore that revision, or train again with this one."
        )
    return source


def _missing_file(folder: Path) -> str | None:
    has_word_list = (folder / WORD_LIST).is_file() and not (folder / TOKENIZER).is_file()
    needed = (CONFIG, WEIGHTS, WORD_LIST_CONFIG if has_word_list else TOKENIZER)
    return next((name for name in needed if not (folder / name).is_file()), None)


def _content_hash(folder: Path) -> str:
    whole = hashlib.sha256()
    for name in FILES:
        if (folder / name).is_file():
            with (folder / name).open("rb") as file:
                whole.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return HASH_MARK + whole.hexdigest()


def cached_snapshot(model: str, revision: str | None) -> Path | None:
    from huggingface_hub import snapshot_download

    try:
        folder = Path(
            snapshot_download(model, revision=revision, allow_patterns=FILES, local_files_only=True)
        )
    except (OSError, ValueError):
        return None
    return None if _missing_file(folder) else folder


def download_command(model: str, revision: str | None, *options: str) -> str:
    wanted = [word for name in FILES for word in ("--include", name)]
    return shlex.join(
        ["hf", "download", model, *(["--revision", revision] if revision else []), *options, *wanted]
    )


def _download(model: str, revision: str | None) -> Path:
    from huggingface_hub import constants, errors, snapshot_download

    log.info("Fetching the encoder %s from Hugging Face. This is needed only once.", model)
    try:
        return Path(snapshot_download(model, revision=revision, allow_patterns=FILES))
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise InputError(
            f"The encoder {model} is neither a folder nor a model that you may read on Hugging Face. "
            "Check its name."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(
            f"The encoder {model} has no revision {revision} on Hugging Face. "
            "Restore that revision, or train again."
        ) from error
    # A transfer that breaks off raises the errors of whichever HTTP library the hub's client uses.
    except Exception as error:
        command = download_command(model, revision, "--cache-dir", "hub")
        raise InputError(
            f"The encoder {model} is not on this machine and could not be downloaded "
            f"({type(error).__name__}). On a machine with a network, run `{command}`, and copy the contents "
            f"of the folder hub into {constants.HF_HUB_CACHE}."
        ) from error
