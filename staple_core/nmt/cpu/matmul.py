"""A product with one fixed matrix, through ONNX Runtime."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from staple_core.errors import require

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
onnxruntime = require("onnxruntime", "nmt")
onnxruntime.disable_telemetry_events()

_FLOAT32, _UINT8, _INT8, _INT32 = 1, 2, 3, 6  # ONNX's element types


class Matmul:
    """`x @ matrix`: float32 by float32, or uint8 by int8 into int32. Threads may share one.

    ONNX Runtime packs the matrix once, for the widest instructions that the processor has.
    """

    def __init__(self, matrix: NDArray[Any]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            _graph(matrix), options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, x: NDArray[Any]) -> NDArray[Any]:
        return self._session.run(["y"], {"x": x})[0]  # type: ignore[no-any-return]


def _graph(matrix: NDArray[Any]) -> bytes:
    """An ONNX model of one node. Importing the `onnx` package takes longer than a short run."""
    operator, x_type, matrix_type, y_type = (
        (b"MatMulInteger", _UINT8, _INT8, _INT32)
        if matrix.dtype == np.int8
        else (b"MatMul", _FLOAT32, _FLOAT32, _FLOAT32)
    )
    rows, columns = matrix.shape
    node = _message((1, b"x"), (1, b"w"), (2, b"y"), (4, operator))
    weights = _message((1, rows), (1, columns), (2, matrix_type), (8, b"w"), (9, matrix.tobytes()))
    x, y = (
        _message((1, name), (2, _message((1, _message((1, element_type))))))
        for name, element_type in ((b"x", x_type), (b"y", y_type))
    )
    graph = _message((1, node), (2, b"product"), (5, weights), (11, x), (12, y))
    return _message((1, 8), (7, graph), (8, _message((2, 17))))  # IR version 8, operator set 17


def _message(*fields: tuple[int, int | bytes]) -> bytes:
    """A protocol buffer, from the numbers that onnx.proto gives its fields and their values."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            parts += [_varint(number << 3 | 2), _varint(len(value)), value]
    return b"".join(parts)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
