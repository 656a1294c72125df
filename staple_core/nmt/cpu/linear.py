"""Linear layers in float32 and in 8-bit integers."""

import numpy as np

from staple_core.nmt.cpu import loops
from staple_core.nmt.cpu.matmul import Matmul
from staple_core.nmt.ragged import Floats


class FloatLinear:
    def __init__(self, weight: Floats, bias: Floats) -> None:
        self._multiply, self._bias = Matmul(weight.T), bias

    def __call__(self, x: Floats, then: int) -> Floats:
        y = self._multiply(x)
        loops.finish_rows(y, self._bias, then)
        return y


class Int8Linear:
    """Each input row and each output unit has its own scale, so no row depends on another."""

    def __init__(self, weight: Floats, bias: Floats) -> None:
        # Without VNNI, x86 adds two neighbouring products in 16 bits. They cannot overflow if the
        # two weights sum to at most 128, which costs half a bit where 7-bit weights cost a whole.
        pairs = weight[:, :-1:2] + weight[:, 1::2]
        largest = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1))
        self._scales = np.maximum(largest, np.float32(1e-12)) / np.float32(127)
        codes = np.rint(weight / self._scales[:, None])
        self._sums = codes.sum(axis=1) * self._scales
        self._multiply, self._bias = Matmul(codes.astype(np.int8).T), bias

    def __call__(self, x: Floats, then: int) -> Floats:
        codes, steps, offsets = loops.quantise_rows(x)
        products = self._multiply(codes)
        loops.restore_rows(products, steps, offsets, self._scales, self._sums, self._bias, then)
        return products.view(np.float32)
