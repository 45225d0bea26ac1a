"""Frozen text encoders. The libraries of the `encoder` extra are imported only when one is loaded."""

import functools
import os
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import cast, get_args

from germeval.encoding.encoder import Device, Encoder, Settings
from germeval.errors import InputError
from germeval.recipe import Pooling

__all__ = ["Encoder", "encoder_for", "load_encoder", "refuse_unknown_download"]

DOCUMENTED_ENCODERS = (
    "deepset/gbert-base",
    "ibm-granite/granite-embedding-107m-multilingual",
    "ibm-granite/granite-embedding-278m-multilingual",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
"""The only ones that are downloaded on the word of a model file."""
_BY_LANGUAGE = {"de": ("deepset/gbert-base", 4), "en": ("sentence-transformers/all-MiniLM-L6-v2", None)}
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", None
_EXTRA = ("huggingface_hub", "ml_dtypes", "onnx", "onnxruntime", "safetensors", "tokenizers")
_loading = threading.Lock()


def encoder_for(language: str) -> tuple[str, int | None]:
    """The model that suits texts in this language, and how many of its layers to run, if not all."""
    return _BY_LANGUAGE.get(language, _MULTILINGUAL)


def load_encoder(
    model: str,
    *,
    revision: str | None = None,
    max_tokens: int,
    prefix: str = "",
    layers: int | None = None,
    pooling: Pooling | None = None,
    device: Device | None = None,
) -> Encoder:
    """The encoder with this Hugging Face name or in this folder. A process loads each only once.

    `revision` is an earlier `Encoder.revision`, and any other is refused. `prefix` is put before each
    text. `layers` runs only the lowest layers of the network, which is quicker. `pooling` is by default what
    the encoder's files ask for. `device` is by default that of the variable GERMEVAL_DEVICE, or the CPU.
    """
    _require_extra()
    device = device or cast(Device, os.environ.get("GERMEVAL_DEVICE") or "cpu")
    if device not in get_args(Device):
        raise InputError(f"Unknown device {device!r}. Choose one of {', '.join(get_args(Device))}.")
    from germeval.encoding.source import find_source

    if pooling not in (None, *get_args(Pooling)):
        raise InputError(f"Unknown pooling {pooling!r}. Choose {' or '.join(get_args(Pooling))}.")
    with _loading:
        settings = Settings(max_tokens, prefix, layers, pooling)
        return _shared_encoder(find_source(model, revision), settings, device)


def refuse_unknown_download(model: str, revision: str) -> None:
    """For an encoder that a model file names. A folder is never downloaded."""
    if model in DOCUMENTED_ENCODERS or Path(model).is_absolute():
        return
    _require_extra()
    from germeval.encoding.source import cached_snapshot, download_command

    if cached_snapshot(model, revision) is None:
        raise InputError(
            f"The model needs the encoder {model!r}, which is not on this machine. If you trust it, run: "
            + download_command(model, revision)
        )


def _require_extra() -> None:
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise InputError(
            f'The encoder needs {", ".join(missing)}. Install the extra: pip install ".[encoder]"'
        )


_shared_encoder = functools.cache(Encoder)
