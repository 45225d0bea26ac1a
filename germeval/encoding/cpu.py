"""The network in 8-bit arithmetic on ONNX Runtime. Its graph is built here, so no export is needed."""

from typing import Any

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper

from germeval.encoding.checkpoint import Checkpoint
from germeval.encoding.network import parameters, transform

RUNTIME_OPERATORS = "com.microsoft"
# AVX2 adds two byte products in 16 bits, which overflows if weights use the whole byte.
LARGEST_WEIGHT = 63
TINY = np.array(1e-12, np.float32)


class CpuNetwork:
    """Maps the input vectors of a text to its output vectors, on the calling thread."""

    def __init__(self, checkpoint: Checkpoint, layers: int) -> None:
        graph = _Graph(checkpoint)
        model = graph.serialise("input", transform("input", layers, graph))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The graph is fused already, and the runtime's SkipLayerNormalization is slower than its parts.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"input": vectors[None]})[0][0]


class _Graph:
    """Records operations as ONNX nodes. States are the names of values."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def linear(self, states: str, *names: str) -> str:
        weights, biases = parameters(self._checkpoint, *names)
        steps = np.maximum(np.abs(weights).max(axis=1), TINY) / np.float32(LARGEST_WEIGHT)
        rounded = np.rint(weights / steps[:, None]).astype(np.int8).T
        # The runtime rounds its input with one scale. A few tokens have huge values and would leave the
        # others no precision, so each token is brought to the same range first.
        peaks = self._node("Max", self._node("ReduceMax", self._node("Abs", states), axes=[-1]), TINY)
        levelled = self._node("Div", states, peaks)
        product = self._node("DynamicQuantizeMatMul", levelled, rounded, steps, domain=RUNTIME_OPERATORS)
        return self._node("Add", self._node("Mul", product, peaks), biases)

    def attend(self, queries_keys_values: str) -> str:
        parts = [f"{queries_keys_values}.{part}" for part in ("queries", "keys", "values")]
        self._nodes.append(helper.make_node("Split", [queries_keys_values], parts, axis=-1))
        heads = self._checkpoint.shape.num_attention_heads
        return self._node("MultiHeadAttention", *parts, num_heads=heads, domain=RUNTIME_OPERATORS)

    def gelu(self, states: str) -> str:
        return self._node("Gelu", states, domain=RUNTIME_OPERATORS)

    def add(self, first: str, second: str) -> str:
        return self._node("Add", first, second)

    def normalise(self, states: str, name: str) -> str:
        epsilon = self._checkpoint.shape.layer_norm_eps
        return self._node("LayerNormalization", states, *parameters(self._checkpoint, name), epsilon=epsilon)

    def serialise(self, first: str, last: str) -> bytes:
        shape: list[int | str] = [1, "tokens", self._checkpoint.shape.hidden_size]
        inputs, outputs = (
            [helper.make_tensor_value_info(end, TensorProto.FLOAT, shape)] for end in (first, last)
        )
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_OPERATORS, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()

    def _node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name
