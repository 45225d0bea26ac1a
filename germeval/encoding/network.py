"""The transformer, written once in terms of the few operations that each device supplies."""

from typing import Protocol, TypeVar

import numpy as np

from germeval.encoding.checkpoint import Checkpoint

States = TypeVar("States")
"""1 × tokens × width, in a device's own form."""


class Operations(Protocol[States]):
    """`names` and `name` are those of modules in the checkpoint."""

    def linear(self, states: States, *names: str) -> States:
        """The outputs of the named linear maps, side by side."""

    def attend(self, queries_keys_values: States) -> States: ...
    def gelu(self, states: States) -> States: ...
    def add(self, first: States, second: States) -> States: ...
    def normalise(self, states: States, name: str) -> States: ...


def transform(states: States, layers: int, ops: Operations[States]) -> States:
    """Pass the input vectors of one text through the lowest `layers` layers."""
    states = ops.normalise(states, "embeddings.LayerNorm")
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
        projections = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        attended = ops.linear(ops.attend(ops.linear(states, *projections)), f"{layer}.attention.output.dense")
        states = ops.normalise(ops.add(states, attended), f"{layer}.attention.output.LayerNorm")
        widened = ops.gelu(ops.linear(states, f"{layer}.intermediate.dense"))
        narrowed = ops.linear(widened, f"{layer}.output.dense")
        states = ops.normalise(ops.add(states, narrowed), f"{layer}.output.LayerNorm")
    return states


def parameters(checkpoint: Checkpoint, *names: str) -> tuple[np.ndarray, np.ndarray]:
    """The weights and the biases of the named modules, stacked by output."""
    weights, biases = ([checkpoint.weight(f"{name}.{part}") for name in names] for part in ("weight", "bias"))
    return np.concatenate(weights), np.concatenate(biases)
