"""From texts to unit vectors."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from importlib.util import find_spec
from typing import Literal

import numpy as np

from germeval.encoding.cache import VectorCache
from germeval.encoding.source import Source
from germeval.errors import InputError
from germeval.recipe import Pooling

Device = Literal["auto", "cpu", "cuda"]

ARITHMETIC_VERSION = 1
"""Raise it with any change to the vectors, so that cached ones are not used."""
MIN_TOKENS = 8
CHARACTERS_PER_TOKEN = 32
"""Far more than any language needs. It only spares the tokenizer the rest of a long text."""
TEXTS_PER_SAVE = 32


@dataclass(frozen=True)
class Settings:
    max_tokens: int
    prefix: str
    layers: int | None
    pooling: Pooling | None = None


class Encoder:
    """A frozen network. Each text is run alone, so its vector cannot depend on its batch.

    Threads may share an encoder; a call uses one core.
    """

    def __init__(self, source: Source, settings: Settings, device: Device) -> None:
        from germeval.encoding.checkpoint import Checkpoint

        self._checkpoint = Checkpoint(source)
        shape = self._checkpoint.shape
        self._settings = settings
        self._layers = shape.num_hidden_layers if settings.layers is None else settings.layers
        for name, value, least, most in (
            ("max_tokens", settings.max_tokens, MIN_TOKENS, shape.max_tokens),
            ("layers", self._layers, 1, shape.num_hidden_layers),
        ):
            if not least <= value <= most:
                raise InputError(f"{name} is {value}. For the encoder {source.name}, give {least} to {most}.")
        self.revision = source.revision
        self.dimensions = shape.hidden_size
        self.device = _choose_device(device)
        # Only the last layer was trained to gather the text in its first token.
        is_whole = self._layers == shape.num_hidden_layers
        self.pooling: Pooling = settings.pooling or (self._checkpoint.pooling() if is_whole else "mean")
        settled = astuple(replace(settings, pooling=self.pooling))
        self._cache = VectorCache(repr((ARITHMETIC_VERSION, self.revision, self.device, *settled)))
        self._starting = threading.Lock()
        self._embed: Callable[[str], np.ndarray] | None = None

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Texts × dimensions, in float32. A row has length 1, or is zero for a blank text."""
        limit = CHARACTERS_PER_TOKEN * self._settings.max_tokens
        # The tokenizer refuses half a surrogate pair, which JSON can hold.
        openings = [text.strip()[:limit].encode(errors="replace").decode() for text in texts]
        distinct = dict.fromkeys(filter(None, openings))
        vectors = {"": np.zeros(self.dimensions, np.float32)} | self._cache.get(distinct)
        new = [text for text in distinct if text not in vectors]
        for start in range(0, len(new), TEXTS_PER_SAVE):
            embed = self._started()
            batch = {text: embed(text) for text in new[start : start + TEXTS_PER_SAVE]}
            self._cache.put(batch)
            vectors |= batch
        return np.array([vectors[text] for text in openings], np.float32).reshape(-1, self.dimensions)

    def _started(self) -> Callable[[str], np.ndarray]:
        """Loading the network takes seconds, which a run on cached texts never spends."""
        with self._starting:
            self._embed = self._embed or self._start()
            return self._embed

    def _start(self) -> Callable[[str], np.ndarray]:
        checkpoint = self._checkpoint
        network: Callable[[np.ndarray], np.ndarray]
        if self.device == "cuda":
            from germeval.encoding.gpu import GpuNetwork

            network = GpuNetwork(checkpoint, self._layers)
        else:
            from germeval.encoding.cpu import CpuNetwork

            network = CpuNetwork(checkpoint, self._layers)
        tokenizer = checkpoint.tokenizer(self._settings.max_tokens)
        positions = checkpoint.position_vectors()

        def embed(text: str) -> np.ndarray:
            tokens = tokenizer.encode(self._settings.prefix + text).ids
            states = network(checkpoint.word_vectors(tokens) + positions[: len(tokens)])
            vector = states[0] if self.pooling == "cls" else states.mean(axis=0)
            return vector / np.linalg.norm(vector)

        return embed


def _choose_device(device: Device) -> Device:
    if device != "cpu" and find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            return "cuda"
    if device == "cuda":
        raise InputError("No GPU was found. It needs PyTorch with CUDA: pip install torch")
    return "cpu"
