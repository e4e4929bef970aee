"""Builds the default model, a ModernBERT, from its weights. The graph computes in 8 bits."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from claude_mem.embedding.byte_pairs import write_vocabulary
from claude_mem.embedding.manifest import (
    GRAPH_FILE,
    MAX_TOKENS,
    TABLE_FILE,
    VOCABULARY_FILE,
    WEIGHTS_FILE,
    Manifest,
)
from claude_mem.embedding.onnx_writer import RUNTIME, TYPES, GraphWriter

Matrix: TypeAlias = NDArray[np.float32]

STEPS = 14
"""The vocabulary, the table of tokens, and twelve layers."""
LATE_LAYER = 9
"""Its input is what tokens are compared by. Earlier and later layers ranked worse."""
LEVELS = 127
ZERO = np.uint8(128)
ONE = np.float32(1)
ROWS_AT_ONCE = 500


def build(source: Path, identity: str, folder: Path, on_step: Callable[[], object]) -> None:
    write_vocabulary(source / "tokenizer.json", folder / VOCABULARY_FILE)
    on_step()
    with (folder / WEIGHTS_FILE).open("wb") as weights:
        _Model(source, graph := GraphWriter(weights)).describe(folder / TABLE_FILE, on_step)
    graph.write(folder / GRAPH_FILE)
    Manifest(identity, MAX_TOKENS, prefixes={}).write(folder)


def _read_tensors(file: Path) -> dict[str, NDArray[np.uint16]]:
    """A safetensors file is the length of its header, that header in JSON, and the data."""
    data = np.memmap(file, np.uint8, "r")
    start = 8 + int(data[:8].view("<u8")[0])
    return {
        name: data[start:][slice(*one["data_offsets"])].view("<u2").reshape(one["shape"])
        for name, one in json.loads(data[8:start].tobytes()).items()
        if one.get("dtype") == "BF16"
    }


def _widened(halves: NDArray[np.uint16]) -> Matrix:
    """A bfloat16 is the upper half of a float32."""
    return (np.asarray(halves, np.uint32) << 16).view(np.float32)


class _Model:
    """Takes texts of one length, so it needs no mask. Methods give the names of their results."""

    def __init__(self, source: Path, graph: GraphWriter) -> None:
        self._config = json.loads((source / "config.json").read_bytes())
        self._tensors = _read_tensors(source / "model.safetensors")
        self._heads = self._config["num_attention_heads"]
        self._graph, self._op = graph, graph.op

    def describe(self, table: Path, on_step: Callable[[], object]) -> None:
        config, op = self._config, self._op
        state, window = self._norm(self._tokens(table), "embeddings.norm"), self._window()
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
        self._graph.input("tokens", "int64", "texts", "length")
        self._graph.input("rows", "int8", "texts", "length", "width")
        self._graph.output(vectors, "float32", "texts", "width")
        self._graph.output(late, "float32", "texts", "length", "width")

    def _tokens(self, table: Path) -> str:
        """The table stays outside the graph, which is given the rows that it needs."""
        stored, steps = self._tensors["embeddings.tok_embeddings.weight"], []
        with table.open("wb") as stream:
            for start in range(0, len(stored), ROWS_AT_ONCE):
                rows = _widened(stored[start : start + ROWS_AT_ONCE])
                steps.append(abs(rows).max(axis=1, keepdims=True) / LEVELS)
                stream.write(np.rint(rows / steps[-1]).astype(np.int8).data)
        found = self._op("Cast", "rows", to=TYPES["float32"])
        return self._op("Mul", found, self._op("Gather", np.vstack(steps), "tokens"))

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
        return _widened(self._tensors[f"{name}.weight"])


def _quantized(weights: Matrix) -> tuple[NDArray[np.int8], Matrix]:
    """With a scale for each output.

    A processor with only AVX2 adds two neighbouring products in 16 bits. So the scale bounds the
    sum of two neighbouring weights as well, and nothing overflows there.
    """
    pairs = weights[:, ::2] + weights[:, 1::2]
    steps = np.maximum(abs(weights).max(axis=1), abs(pairs).max(axis=1)) / LEVELS
    return np.rint(weights.T / steps).astype(np.int8), steps
