"""Frozen text encoders. The libraries of the `encoder` extra are imported only when one is loaded."""

import functools
import threading
from importlib.util import find_spec

from germeval.encoding.encoder import Device, Encoder, Settings
from germeval.errors import InputError

__all__ = ["Encoder", "load_encoder"]

_EXTRA = ("huggingface_hub", "ml_dtypes", "onnx", "onnxruntime", "safetensors", "tokenizers")
_loading = threading.Lock()


def load_encoder(
    model: str,
    *,
    revision: str | None = None,
    max_tokens: int,
    prefix: str = "",
    layers: int | None = None,
    device: Device = "auto",
) -> Encoder:
    """The encoder with this Hugging Face name or in this folder. A process loads each only once.

    `revision` is an earlier `Encoder.revision`, and any other is refused. `prefix` is put before each
    text. `layers` runs only the lowest layers of the network, which is quicker.
    """
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise InputError(
            f"The encoder needs {', '.join(missing)}. Install the extra: pip install 'germeval[encoder]'"
        )
    from germeval.encoding.source import find_source

    with _loading:
        return _shared_encoder(find_source(model, revision), Settings(max_tokens, prefix, layers), device)


_shared_encoder = functools.cache(Encoder)
