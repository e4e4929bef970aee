"""Builds the default model, a ModernBERT, from its weights. The graph computes in 8 bits."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import ml_dtypes  # noqa: F401 - it teaches NumPy bfloat16, in which the weights come.
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from claude_mem.embedding.byte_pairs import write_vocabulary
from claude_mem.embedding.manifest import (
    GRAPH_FILE,
    MAX_TOKENS,
    VOCABULARY_FILE,
    WEIGHTS_FILE,
    Manifest,
)

Matrix: TypeAlias = NDArray[np.float32]

STEPS = 14
"""The vocabulary, the table of tokens, and twelve layers."""
LATE_LAYER = 9
"""Its input is what tokens are compared by. Earlier and later layers ranked worse."""
RUNTIME = "com.microsoft"
LEVELS = 127
ZERO = np.uint8(128)
ONE = np.float32(1)
ROWS_AT_ONCE = 500


def build(source: Path, identity: str, folder: Path, on_step: Callable[[], object]) -> None:
    write_vocabulary(source / "tokenizer.json", folder / VOCABULARY_FILE)
    on_step()
    config = json.loads((source / "config.json").read_bytes())
    with safe_open(source / "model.safetensors", "numpy") as weights:
        model = _Graph(config, weights).model(on_step)
    save(model, folder)
    Manifest(identity, MAX_TOKENS, prefixes={}).write(folder)


def save(model: onnx.ModelProto, folder: Path) -> None:
    """Weights in a file of their own are mapped instead of read, and shared between processes."""
    onnx.save(model, folder / GRAPH_FILE, save_as_external_data=True, location=WEIGHTS_FILE)
    (folder / WEIGHTS_FILE).chmod((folder / GRAPH_FILE).stat().st_mode)


class _Graph:
    """Takes texts of one length, so it needs no mask. Methods give the names of their results."""

    def __init__(self, config: dict[str, Any], weights: Any) -> None:
        self._config, self._weights = config, weights
        self._heads = config["num_attention_heads"]
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME, 1)]
        self._model = helper.make_model(
            onnx.GraphProto(name="modernbert"), ir_version=10, opset_imports=opsets
        )

    def model(self, on_step: Callable[[], object]) -> onnx.ModelProto:
        config, op = self._config, self._op
        state, window = self._norm(self._tokens(), "embeddings.norm"), self._window()
        on_step()
        for number in range(layers := config["num_hidden_layers"]):
            layer, is_local = f"layers.{number}", number % config["global_attn_every_n_layers"] > 0
            seen = self._norm(state, f"{layer}.attn_norm") if number else state
            if number == LATE_LAYER:
                late = seen
            query, key, value = self._linear(seen, f"{layer}.attn.Wqkv", parts=3)
            theta = config["local_rope_theta" if is_local else "global_rope_theta"]
            query, key = self._rotated(query, theta), self._rotated(key, theta)
            if number == layers - 1:  # A text's vector is its first token's, so drop the others.
                state, query = (op("Slice", one, [0], [1], [1]) for one in (state, query))
                window = op("Slice", window, [0], [1], [2])
            inputs = query, key, value, "", "", window if is_local else ""
            attended = op("MultiHeadAttention", *inputs, num_heads=self._heads, domain=RUNTIME)
            state = op("Add", state, *self._linear(attended, f"{layer}.attn.Wo"))
            state = op("Add", state, self._feed_forward(state, layer))
            on_step()
        vectors = self._norm(op("Squeeze", state, [1]), "final_norm")
        graph, describe = self._model.graph, helper.make_tensor_value_info
        graph.input.append(describe("tokens", TensorProto.INT64, ["texts", "length"]))
        width = config["hidden_size"]
        graph.output.append(describe(vectors, TensorProto.FLOAT, ["texts", width]))
        graph.output.append(describe(late, TensorProto.FLOAT, ["texts", "length", width]))
        return self._model

    def _tokens(self) -> str:
        stored = self._weights.get_slice("embeddings.tok_embeddings.weight")
        count, width = stored.get_shape()
        table, steps = np.empty((count, width), np.int8), np.empty((count, 1), np.float32)
        for start in range(0, count, ROWS_AT_ONCE):
            some = slice(start, min(start + ROWS_AT_ONCE, count))
            rows = stored[some].astype(np.float32)
            steps[some] = abs(rows).max(axis=1, keepdims=True) / LEVELS
            table[some] = np.rint(rows / steps[some])
        found = self._op("Cast", self._op("Gather", table, "tokens"), to=TensorProto.FLOAT)
        return self._op("Mul", found, self._op("Gather", steps, "tokens"))

    def _window(self) -> str:
        """What a local layer adds to its attention, so that a token sees only those near it."""
        op, positions = self._op, np.arange(MAX_TOKENS)
        is_far = abs(positions[:, None] - positions) > self._config["local_attention"] // 2
        lengths = op("Expand", op("Shape", "tokens", start=1), [2])
        corner = op("Slice", is_far[None, None], [0, 0], lengths, [2, 3])
        return op("Where", corner, np.float32(-1e9), np.float32(0))

    def _rotated(self, value: str, theta: float) -> str:
        pairs = self._config["hidden_size"] // self._heads // 2
        angles = np.outer(np.arange(MAX_TOKENS), theta ** (-np.arange(pairs) / pairs))
        turns = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        return self._op(
            "RotaryEmbedding", value, [0], *turns, num_heads=self._heads, domain=RUNTIME
        )

    def _feed_forward(self, state: str, layer: str) -> str:
        seen = self._norm(state, f"{layer}.mlp_norm")
        activated, gate = self._linear(seen, f"{layer}.mlp.Wi", parts=2)
        silu = self._op("QuickGelu", activated, alpha=1.0, domain=RUNTIME)
        return self._linear(self._op("Mul", silu, gate), f"{layer}.mlp.Wo")[0]

    def _linear(self, value: str, name: str, parts: int = 1) -> list[str]:
        """Each token has a scale of its own. One for the batch would tie its texts together."""
        op, results = self._op, []
        step = op("Div", op("ReduceMax", op("Abs", value), [-1]), np.float32(LEVELS))
        levels = op("QuantizeLinear", op("Div", value, step), ONE, ZERO)
        for weights, steps in map(_quantized, np.split(self._weight(name), parts)):
            product = op("MatMulIntegerToFloat", levels, weights, ONE, steps, ZERO, domain=RUNTIME)
            results.append(op("Mul", product, step))
        return results

    def _norm(self, value: str, name: str) -> str:
        epsilon = self._config["norm_eps"]
        return self._op("LayerNormalization", value, self._weight(name), epsilon=epsilon)

    def _weight(self, name: str) -> Matrix:
        weight: Matrix = self._weights.get_tensor(f"{name}.weight").astype(np.float32)
        return weight

    def _op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input is a name, or else a constant."""
        graph = self._model.graph
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        result = f"{kind}{len(graph.node)}"
        graph.node.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, value: Any) -> str:
        constants = self._model.graph.initializer
        name = f"constant{len(constants)}"
        constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _quantized(weights: Matrix) -> tuple[NDArray[np.int8], Matrix]:
    """With a scale for each output.

    A processor with only AVX2 adds two neighbouring products in 16 bits. So the scale bounds the
    sum of two neighbouring weights as well, and nothing overflows there.
    """
    pairs = weights[:, ::2] + weights[:, 1::2]
    steps = np.maximum(abs(weights).max(axis=1), abs(pairs).max(axis=1)) / LEVELS
    return np.rint(weights.T / steps).astype(np.int8), steps
