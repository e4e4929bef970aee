"""Writes an ONNX graph, whose weights go straight to a file of their own.

The `onnx` package would add 24 MB to every installation for these few fields. Their numbers are
those of its onnx.proto.
"""

import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int64": 7, "bool": 9}
RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
IR_VERSION, OPSETS = 10, {"": 21, RUNTIME: 1}
LARGEST_INLINE = 1_024
ALIGNMENT = 64


class GraphWriter:
    """Gathers a graph's parts. Values are known by their names."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._parts: list[bytes] = []

    def input(self, name: str, kind: str, *dimensions: str) -> None:
        self._parts.append(_field(11, _described(name, kind, dimensions)))

    def output(self, name: str, kind: str, *dimensions: str) -> None:
        self._parts.append(_field(12, _described(name, kind, dimensions)))

    def op(self, kind: str, *inputs: Any, domain: str = "", **attributes: float) -> str:
        """Gives the name of its result. An input that is not a name is a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        node = _field(1, *names) + _field(2, result := f"{kind}{len(self._parts)}")
        node += _field(4, kind) + _field(5, *map(_attribute, attributes.items()))
        self._parts.append(_field(1, node + _field(7, domain)))
        return result

    def write(self, file: Path) -> None:
        opsets = (_field(1, domain) + _field(2, version) for domain, version in OPSETS.items())
        graph = _field(2, file.stem) + b"".join(self._parts)
        file.write_bytes(_field(1, IR_VERSION) + _field(7, graph) + _field(8, *opsets))

    def _constant(self, value: Any) -> str:
        array, name, weights = np.asarray(value), f"constant{len(self._parts)}", self._weights
        tensor = _field(1, *array.shape) + _field(2, TYPES[array.dtype.name]) + _field(8, name)
        if array.nbytes <= LARGEST_INLINE:
            tensor += _field(9, array.tobytes())
        else:
            weights.write(bytes(-weights.tell() % ALIGNMENT))
            place = {"location": Path(weights.name).name, "offset": weights.tell()}
            place["length"] = weights.write(np.ascontiguousarray(array).data)
            pairs = (_field(1, key) + _field(2, str(said)) for key, said in place.items())
            tensor += _field(13, *pairs) + _field(14, 1)
        self._parts.append(_field(5, tensor))
        return name


def _described(name: str, kind: str, dimensions: tuple[str, ...]) -> bytes:
    shape = _field(1, *(_field(2, one) for one in dimensions))
    return _field(1, name) + _field(2, _field(1, _field(1, TYPES[kind]) + _field(2, shape)))


def _attribute(named: tuple[str, float]) -> bytes:
    name, value = named
    number, kind = (2, 1) if isinstance(value, float) else (3, 2)
    return _field(1, name) + _field(number, value) + _field(20, kind)


def _field(number: int, *values: float | str | bytes) -> bytes:
    """In the wire format of Protocol Buffers."""
    written = b""
    for value in values:
        if isinstance(value, int):
            written += _varint(number << 3) + _varint(value)
        elif isinstance(value, float):
            written += _varint(number << 3 | 5) + struct.pack("<f", value)
        else:
            data = value.encode() if isinstance(value, str) else value
            written += _varint(number << 3 | 2) + _varint(len(data)) + data
    return written


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
