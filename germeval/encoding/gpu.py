"""The network in 32-bit arithmetic on PyTorch, for machines that have it and a CUDA GPU."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from germeval.encoding.checkpoint import Checkpoint
from germeval.encoding.network import parameters, transform


class GpuNetwork:
    """Maps the input vectors of a text to its output vectors."""

    def __init__(self, checkpoint: Checkpoint, layers: int, device: str = "cuda") -> None:
        self._checkpoint = checkpoint
        self._layers = layers
        self._device = device
        self._uploaded: dict[tuple[str, ...], tuple[Tensor, Tensor]] = {}
        # One run uploads every weight, so that threads only read them.
        self(np.zeros((1, checkpoint.shape.hidden_size), np.float32))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return transform(self._upload(vectors[None]), self._layers, self)[0].cpu().numpy()

    def linear(self, states: Tensor, *names: str) -> Tensor:
        return functional.linear(states, *self._parameters(*names))

    def attend(self, queries_keys_values: Tensor) -> Tensor:
        by_head = queries_keys_values.unflatten(-1, (3, self._checkpoint.shape.num_attention_heads, -1))
        queries, keys, values = by_head.permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2)

    def gelu(self, states: Tensor) -> Tensor:
        return functional.gelu(states)

    def add(self, first: Tensor, second: Tensor) -> Tensor:
        return first + second

    def normalise(self, states: Tensor, name: str) -> Tensor:
        weights, biases = self._parameters(name)
        return functional.layer_norm(
            states, weights.shape, weights, biases, self._checkpoint.shape.layer_norm_eps
        )

    def _parameters(self, *names: str) -> tuple[Tensor, Tensor]:
        if names not in self._uploaded:
            weights, biases = parameters(self._checkpoint, *names)
            self._uploaded[names] = self._upload(weights), self._upload(biases)
        return self._uploaded[names]

    def _upload(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)
