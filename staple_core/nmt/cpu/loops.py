"""The work between matrix products, row by row, so that each row stays in the nearest cache."""

import math
from typing import Any

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from staple_core.nmt.compiled import LOWEST, compiled, kth_largest
from staple_core.nmt.ragged import Floats, Ints

NONE, RELU, SWISH, GELU, LOG_SOFTMAX = range(5)
"""What may follow a linear layer."""
_BLOCK = 128


@compiled
def _exp(x: Any) -> Any:
    """e^x within 3 parts in a million, in operations that have vector instructions."""
    power = min(max(x * float32(1.442695041), float32(-100)), float32(100))
    whole = np.floor(power)
    part = power - whole
    series = float32(0.0520114606) + part * float32(0.0135341679)
    series = float32(0.2414427569) + part * series
    series = float32(1.0000025934) + part * (float32(0.6930038345) + part * series)
    return series * int32((int32(whole) + int32(127)) << int32(23)).view(float32)


@compiled
def _ordered(bits: Any) -> Any:
    """Turns a float's bits into an integer that sorts as the float does, and back again."""
    return int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@compiled
def _extremes(row: Floats) -> tuple[Any, Any]:
    # Four times as fast on integers, whose comparisons need not wait for one another.
    low = high = _ordered(float32(row[0]).view(int32))
    for column in range(len(row)):
        value = _ordered(float32(row[column]).view(int32))
        low, high = min(low, value), max(high, value)
    return int32(_ordered(low)).view(float32), int32(_ordered(high)).view(float32)


@compiled
def quantise_rows(x: Floats) -> tuple[NDArray[np.uint8], Floats, Floats]:
    """Bytes, with a step and an offset for each row: `x ≈ offset + step * byte`."""
    codes = np.empty(x.shape, np.uint8)
    steps, offsets = np.empty(len(x), float32), np.empty(len(x), float32)
    for number in range(len(x)):
        row, code = x[number], codes[number]
        low, high = _extremes(row)
        step = max(high - low, float32(1e-12)) / float32(255)
        scale = float32(1) / step
        for column in range(len(row)):
            code[column] = int32((row[column] - low) * scale + float32(0.5))
        steps[number], offsets[number] = step, low
    return codes, steps, offsets


@compiled
def restore_rows(
    products: Ints,
    steps: Floats,
    offsets: Floats,
    scales: Floats,
    sums: Floats,
    bias: Floats,
    then: int,
) -> None:
    """Overwrite whole-number products with a layer's output as floats. `sums` are its weights'."""
    for number in range(len(products)):
        row, step, offset = products[number], steps[number], offsets[number]
        for column in range(len(row)):
            value = float32(row[column]) * step * scales[column] + offset * sums[column]
            row[column] = float32(value + bias[column]).view(int32)
        _follow(row.view(float32), then)


@compiled
def finish_rows(products: Floats, bias: Floats, then: int) -> None:
    for number in range(len(products)):
        row = products[number]
        for column in range(len(row)):
            row[column] += bias[column]
        _follow(row, then)


@compiled
def _follow(row: Floats, then: int) -> None:
    if then == RELU:
        for column in range(len(row)):
            row[column] = row[column] if row[column] > 0 else float32(0)
    elif then == SWISH:
        for column in range(len(row)):
            row[column] /= float32(1) + _exp(-row[column])
    elif then == GELU:
        for column in range(len(row)):
            row[column] *= 0.5 + 0.5 * math.erf(row[column] * math.sqrt(0.5))
    elif then == LOG_SOFTMAX:
        largest, total = _extremes(row)[1], float32(0)
        for column in range(len(row)):
            total += _exp(row[column] - largest)
        normaliser = largest + max(np.log(total), float32(0))
        for column in range(len(row)):
            row[column] -= normaliser


@compiled
def layer_norm(x: Floats, gain: Floats, bias: Floats) -> Floats:
    y = np.empty_like(x)
    share = float32(1 / x.shape[1])
    for number in range(len(x)):
        row, out = x[number], y[number]
        mean = variance = float32(0)
        for column in range(len(row)):
            mean += row[column]
        mean *= share
        for column in range(len(row)):
            variance += (row[column] - mean) * (row[column] - mean)
        scale = float32(1) / np.sqrt(variance * share + float32(1e-5))
        for column in range(len(row)):
            out[column] = (row[column] - mean) * scale * gain[column] + bias[column]
    return y


@compiled
def attend(
    queries: Floats, seen: Floats, index: Ints, counts: Ints, width: int, heads: int
) -> Floats:
    """Attention of each query over the rows `index[query, :counts[query]]`, where they lie."""
    size = width // heads
    keys_at, values_at = seen.shape[1] - 2 * width, seen.shape[1] - width
    scale = float32(size**-0.5)
    y = np.zeros((len(queries), width), float32)
    scores = np.empty((heads, index.shape[1]), float32)
    for number in range(len(queries)):
        count = counts[number]
        for place in range(count):
            row = index[number, place]
            for head in range(heads):
                query = queries[number, head * size :]
                key = seen[row, keys_at + head * size :]
                total = float32(0)
                for column in range(size):
                    total += query[column] * key[column]
                scores[head, place] = total * scale
        for head in range(heads):
            weights = scores[head, :count]
            largest, total = _extremes(weights)[1], float32(0)
            for place in range(count):
                weights[place] = _exp(weights[place] - largest)
                total += weights[place]
            out = y[number, head * size :]
            for place in range(count):
                value = seen[index[number, place], values_at + head * size :]
                weight = weights[place] / total
                for column in range(size):
                    out[column] += weight * value[column]
    return y


@compiled
def _reaches(values: Floats, floor: Any) -> Any:
    count = int32(0)
    for column in range(len(values)):
        count = int32(count + int32(values[column] >= floor))
    return count


@compiled
def pick(
    log_probs: Floats, floors: Floats, window: float, most: int, banned: Ints
) -> tuple[Ints, Ints, Floats]:
    """See `Kernels.pick`. A row is skimmed in blocks, and few blocks reach its floor."""
    most = min(most, log_probs.shape[1])
    room = 2 * most + _BLOCK
    size = len(log_probs) * most + room
    rows, tokens, values = np.empty(size, int32), np.empty(size, int32), np.empty(size, float32)
    scratch = np.empty(room, float32)
    end = 0
    for number in range(len(log_probs)):
        row, start = log_probs[number], end
        for token in banned:
            row[token] = LOWEST
        floor = float32(max(floors[number], LOWEST / 2))
        if floor < -window:
            floor = float32(max(floor, _extremes(row)[1] - window))
        for block in range(0, len(row) if floor <= 0 else 0, _BLOCK):
            part = row[block : block + _BLOCK]
            if _reaches(part, floor):
                for column in range(len(part)):
                    rows[end], tokens[end], values[end] = number, block + column, part[column]
                    end += part[column] >= floor
            if end - start > (most if block + _BLOCK >= len(row) else 2 * most - 1):
                for place in range(start, end):
                    scratch[place - start] = values[place]
                floor = float32(kth_largest(scratch, end - start, most))
                stop, end = end, start
                for place in range(start, stop):
                    tokens[end], values[end] = tokens[place], values[place]
                    end += values[place] >= floor and end - start < most
    return rows[:end].copy(), tokens[:end].copy(), values[:end].copy()
