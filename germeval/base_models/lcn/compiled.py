"""The compiled node learner: a squared-hinge linear SVM by dual coordinate descent (Hsieh et al. 2008).

It minimises what LinearSVC does. Sixteen of a parent's classifiers (children × models) are solved at
once, so that a document is read once for all of them, and a feature's weights fill one cache line.
"""

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.lcn.weights import NodeFit
from germeval.compute.kernels import kernel, kernel_arrays
from germeval.compute.simd import SIMD_WIDTH, add_scaled, load, prefetch, store, zeros
from germeval.recipe import LearnerSettings

FAR_BEYOND = np.float32(0.05)
"""A document that lies so far beyond the margin of all sixteen classifiers is left out of the next pass."""
CACHED_FEATURES = 30_000
"""The weights of more features than this do not stay in the cache."""


def fit_compiled(
    matrix: csr_array,
    rows: np.ndarray,
    signs: np.ndarray,
    settings: LearnerSettings,
    seed: int,
    sample_weight: np.ndarray | float = 1.0,
) -> NodeFit:
    """`signs` is (rows, models, children): 1 for a positive, -1 for a negative, 0 where left out."""
    indptr, columns, values = kernel_arrays(matrix)
    starts = indptr[rows]
    local_starts = np.zeros(len(rows) + 1, np.uint64)
    np.cumsum(indptr[rows + 1] - starts, out=local_starts[1:])
    local_columns = np.empty(local_starts[-1], np.uint32)
    numbers, squares = np.zeros(matrix.shape[1], np.uint32), np.empty(len(rows), np.float32)
    features = np.empty(matrix.shape[1] + 1, np.int32)
    n_features = _renumber(starts, local_starts, columns, values, numbers, features, local_columns, squares)

    n_classifiers = signs.shape[1] * signs.shape[2]
    weights = np.empty((n_features, n_classifiers), np.int8)
    scales, biases, norms = np.zeros((3, n_classifiers), np.float32)
    largest = np.zeros(n_features, np.float32)
    orders = np.random.default_rng(seed).permuted(np.tile(np.arange(len(rows)), (settings.epochs, 1)), axis=1)
    tile, duals = _cache_lines(n_features + 1), np.empty((len(rows), SIMD_WIDTH), np.float32)
    # A child's models lie side by side. They agree on which documents are far from the margin.
    flat_signs = np.ascontiguousarray(signs.transpose(0, 2, 1)).reshape(len(rows), n_classifiers)
    steps = np.empty(SIMD_WIDTH, np.float32)
    problem = starts, local_starts, local_columns, values, squares, flat_signs, orders
    costs = np.full(len(rows), settings.c) * sample_weight
    for first in range(0, n_classifiers, SIMD_WIDTH):
        _solve(*problem, first, costs, settings.bias, tile, duals, steps)
        _quantise(tile, first, steps, weights, scales, biases, norms, largest)
    kept = np.flatnonzero(largest > settings.prune)
    shape = signs.shape[2], signs.shape[1]
    packed = weights.take(kept, axis=0).reshape(-1, *shape).transpose(0, 2, 1)
    return NodeFit(features[kept], packed, *(of.reshape(shape).T for of in (scales, biases, np.sqrt(norms))))


def _cache_lines(n_rows: int) -> np.ndarray:
    """(n_rows, SIMD_WIDTH) floats, each row on one cache line rather than across two."""
    buffer = np.empty((n_rows + 1) * SIMD_WIDTH, np.float32)
    skip = -buffer.ctypes.data % 64 // 4
    return buffer[skip : skip + n_rows * SIMD_WIDTH].reshape(n_rows, SIMD_WIDTH)


@kernel
def _renumber(
    starts: np.ndarray,
    local_starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    numbers: np.ndarray,
    features: np.ndarray,
    local_columns: np.ndarray,
    squares: np.ndarray,
) -> np.int64:
    """Number the features that the rows use, without gaps, and take each row's squared length."""
    for row in range(len(starts)):
        square = np.float32(0)
        for at in range(starts[row], starts[row] + local_starts[row + 1] - local_starts[row]):
            numbers[columns[at]] = 1
            square += values[at] * values[at]
        squares[row] = square
    count = np.uint64(0)
    for feature in range(len(numbers)):
        used = numbers[feature]
        numbers[feature], features[count] = count, feature
        count += used
    for row in range(len(starts)):
        for step in range(local_starts[row + 1] - local_starts[row]):
            local_columns[local_starts[row] + step] = numbers[columns[starts[row] + step]]
    return np.int64(count)


@kernel
def _solve(
    starts: np.ndarray,
    local_starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    squares: np.ndarray,
    signs: np.ndarray,
    orders: np.ndarray,
    first: int,
    costs: np.ndarray,
    bias: float,
    tile: np.ndarray,
    duals: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Fill `tile` with the weights of the classifiers from `first` on. Its last row holds the biases."""
    width = min(SIMD_WIDTH, signs.shape[1] - first)
    bias_at = (len(tile) - 1) * SIMD_WIDTH
    for feature in range(len(tile)):
        store(tile, feature * SIMD_WIDTH, zeros())
    for row in range(len(duals)):
        store(duals, row * SIMD_WIDTH, zeros())
    order, is_resting = np.empty(len(duals), np.int64), np.zeros(len(duals), np.bool_)
    for epoch in range(len(orders)):
        last = -1
        for row in orders[epoch]:
            order[last + 1] = row
            last += not is_resting[row]
            is_resting[row] = False
        for turn in range(last + 1):
            row = order[turn]
            start, local = starts[row], local_starts[row]
            length = local_starts[row + 1] - local
            # Rows come in a random order, so those of the next turns are fetched while this one is solved.
            following, later = order[min(turn + 1, last)], order[min(turn + 2, last)]
            for at in range(0, np.int64(local_starts[later + 1] - local_starts[later]), SIMD_WIDTH):
                prefetch(columns, np.int64(local_starts[later]) + at)
                prefetch(values, np.int64(starts[later]) + at)
            prefetch(duals, later * SIMD_WIDTH)
            prefetch(signs, later * signs.shape[1] + first)
            total = load(tile, bias_at)
            for at in range(length):
                total = add_scaled(total, values[start + at], load(tile, columns[local + at] * SIMD_WIDTH))
            if len(tile) > CACHED_FEATURES:
                for at in range(local_starts[following], local_starts[following + 1]):
                    prefetch(tile, columns[at] * SIMD_WIDTH)
            store(steps, 0, total)
            softness = np.float32(0.5 / costs[row])
            rate = np.float32(1 / (squares[row] + bias + softness))
            moved = near = np.float32(0)
            for lane in range(width):
                sign, dual = np.float32(signs[row, first + lane]), duals[row, lane]
                gradient = sign * steps[lane] - np.float32(1) + softness * dual
                duals[row, lane] = max(dual - gradient * rate, np.float32(0))
                steps[lane] = (duals[row, lane] - dual) * sign
                moved += abs(steps[lane])
                near += abs(sign) * (max(FAR_BEYOND - gradient, np.float32(0)) + dual)
            is_resting[row] = near == 0
            if moved > 0:
                step = load(steps, 0)
                for at in range(length):
                    feature_at = columns[local + at] * SIMD_WIDTH
                    store(tile, feature_at, add_scaled(load(tile, feature_at), values[start + at], step))
                store(tile, bias_at, add_scaled(load(tile, bias_at), np.float32(bias), step))


@kernel
def _quantise(
    tile: np.ndarray,
    first: int,
    peaks: np.ndarray,
    weights: np.ndarray,
    scales: np.ndarray,
    biases: np.ndarray,
    squares: np.ndarray,
    largest: np.ndarray,
) -> None:
    """Round to 8 bits with a scale per classifier, which moves a margin by a few thousandths."""
    width = min(SIMD_WIDTH, weights.shape[1] - first)
    store(peaks, 0, zeros())
    for feature in range(len(weights)):
        for lane in range(width):
            size = abs(tile[feature, lane])
            peaks[lane] = max(peaks[lane], size)
            largest[feature] = max(largest[feature], size)
            squares[np.uint64(first + lane)] += size * size
    for lane in range(width):
        scales[first + lane], biases[first + lane] = peaks[lane] / 127, tile[-1, lane]
        peaks[lane] = 127 / max(peaks[lane], 1e-12)
    for feature in range(len(weights)):
        for lane in range(width):
            weights[feature, np.uint64(first + lane)] = np.rint(tile[feature, lane] * peaks[lane])
