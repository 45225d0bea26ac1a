"""The shape, weights and tokenizer of a BERT or RoBERTa network, read from its files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, in which many weights are saved)
import numpy as np
from safetensors import safe_open
from tokenizers import BertWordPieceTokenizer, Tokenizer

from germeval.encoding.source import CONFIG, POOLING, TOKENIZER, WEIGHTS, WORD_LIST, WORD_LIST_CONFIG, Source
from germeval.errors import InputError
from germeval.recipe import Pooling

WORD_VECTORS = "embeddings.word_embeddings.weight"
OLD_NAMES = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}
"""Google's checkpoints keep TensorFlow's names."""
SUPPORTED = {
    "model_type": ("bert", "roberta", "xlm-roberta", "camembert"),
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute",),
}


@dataclass(frozen=True)
class Shape:
    """The part of config.json that decides the computation. Old files leave out what has a default."""

    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    max_position_embeddings: int
    model_type: str = "bert"
    layer_norm_eps: float = 1e-12
    pad_token_id: int = 1

    @property
    def first_position(self) -> int:
        return 0 if self.model_type == "bert" else self.pad_token_id + 1

    @property
    def max_tokens(self) -> int:
        return self.max_position_embeddings - self.first_position


class Checkpoint:
    """An encoder's files. The weights stay on disk until they are asked for."""

    def __init__(self, source: Source) -> None:
        self.source = source
        config = self._settings(CONFIG)
        for key, values in SUPPORTED.items():
            if config.get(key, values[0]) not in values:
                raise InputError(
                    f"The encoder {source.name} has the {key} {config[key]!r}. "
                    f"Choose one with {' or '.join(values)}."
                )
        with self._reading(CONFIG):
            self.shape = Shape(**{key.name: config[key.name] for key in fields(Shape) if key.name in config})
        with self._reading(WEIGHTS):
            self._weights = safe_open(source.folder / WEIGHTS, "np")
        keys = self._weights.keys()
        # A network that was saved with a task's head has its weights under "bert." or the like.
        stem = next((key.removesuffix(WORD_VECTORS) for key in keys if key.endswith(WORD_VECTORS)), "")
        self._keys = {_usual_name(key.removeprefix(stem)): key for key in keys if key.startswith(stem)}

    def weight(self, name: str) -> np.ndarray:
        key = self._key(name)
        with self._reading(WEIGHTS):
            return self._weights.get_tensor(key).astype(np.float32, copy=False)

    def word_vectors(self, tokens: list[int]) -> np.ndarray:
        """Read row by row: the table is most of a multilingual network, and a corpus needs little of it."""
        key = self._key(WORD_VECTORS)
        with self._reading(WEIGHTS):
            table = self._weights.get_slice(key)
            return np.concatenate([table[token : token + 1] for token in tokens]).astype(np.float32)

    def position_vectors(self) -> np.ndarray:
        positions = self.weight("embeddings.position_embeddings.weight")[self.shape.first_position :]
        return positions + self.weight("embeddings.token_type_embeddings.weight")[0]

    def tokenizer(self, max_tokens: int) -> Tokenizer:
        folder = self.source.folder
        if (folder / TOKENIZER).is_file():
            with self._reading(TOKENIZER):
                tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        else:
            settings = self._settings(WORD_LIST_CONFIG)
            with self._reading(WORD_LIST):
                tokenizer = BertWordPieceTokenizer(
                    str(folder / WORD_LIST),
                    lowercase=settings.get("do_lower_case", True),
                    strip_accents=settings.get("strip_accents"),
                )
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)
        return tokenizer

    def pooling(self) -> Pooling:
        """Whether the network was trained to sum a text up in its first token, or in the mean of all."""
        settings = self._settings(POOLING) if self.source.has_pooling() else {}
        is_first = settings.get("pooling_mode_cls_token") or settings.get("pooling_mode") == "cls"
        return "cls" if is_first else "mean"

    def _key(self, name: str) -> str:
        if name not in self._keys:
            raise InputError(
                f"The encoder {self.source.name} has no weight {name}, so it is not laid out as a "
                f"{self.shape.model_type} network is. Choose another."
            )
        return self._keys[name]

    def _settings(self, name: str) -> dict[str, Any]:
        with self._reading(name):
            return dict(json.loads((self.source.folder / name).read_bytes()))

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        # The tokenizers library raises a bare Exception.
        except Exception as error:
            raise InputError(
                f"{self.source.folder / name} cannot be read ({error}). Download the encoder again."
            ) from error


def _usual_name(name: str) -> str:
    for old, usual in OLD_NAMES.items():
        name = name.replace(old, usual)
    return name
