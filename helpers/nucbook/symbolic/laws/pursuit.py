"""Matching pursuit with exchanges: the few vectors, out of thousands, that best add up to a target.

With so few rows, this is quicker than `search.subsets`, which needs the inner product of each pair.
"""

from functools import cache

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.laws.shelf import orthonormal

_MOST_TERMS = 9  # Two more than a law is likely to have: the spare ones are dropped again.
_ROUNDS = 3  # Of exchanges, at most.
_ROWS_PER_TERM = 3  # With fewer, some subset of so many vectors fits anything.
_COEFFICIENT = 7.0  # Nats for a fitted coefficient.
_ROUNDING = 1e-13  # The share of a squared length that is lost when two of them are subtracted.


def best_subset(
    vectors: FloatArray, costs: FloatArray, target: FloatArray, given: FloatArray
) -> list[int]:
    """The rows of `vectors` that, with all rows of `given`, describe `target` most briefly.

    Rows are added one at a time and then dropped one at a time. After each step every row in use
    is exchanged for a better one, if there is any, since the first choices are often look-alikes.
    """
    n, whole = len(target), np.einsum("ij,ij->i", vectors, vectors)
    floor = _ROUNDING * (target @ target)

    def left_by(subset: list[int]) -> tuple[FloatArray, FloatArray]:
        basis = orthonormal(np.vstack([given, vectors[subset]]), n)
        return basis, target - (basis @ target) @ basis

    def length(subset: list[int]) -> float:
        _, residual = left_by(subset)
        misfit = n / 2 * np.log(residual @ residual + floor)
        return misfit + (costs[subset] + _COEFFICIENT).sum()

    @cache  # Exchanges come back to the same subsets.
    def best_addition(*subset: int) -> int:
        basis, residual = left_by(list(subset))
        overlaps = np.vstack([residual, basis]) @ vectors.T
        novel = whole - np.einsum("ij,ij->j", overlaps[1:], overlaps[1:])
        explained = overlaps[0] ** 2 / np.maximum(novel, 1e3 * _ROUNDING * whole + floor)
        left = np.maximum(residual @ residual - explained, 0) + floor
        lengths = n / 2 * np.log(left) + costs
        lengths[list(subset)] = np.inf
        return int(lengths.argmin())

    def completed(subset: list[int]) -> list[int]:
        return [*subset, best_addition(*sorted(subset))]

    def exchanged(subset: list[int]) -> list[int]:
        for _ in range(_ROUNDS):
            before = set(subset)
            for _ in range(len(subset) - 1):
                subset = completed(subset[1:])
            if set(subset) == before:
                break
        return subset

    subset: list[int] = []
    visited = []
    for _ in range(min(_MOST_TERMS, (n - len(given)) // _ROWS_PER_TERM, len(vectors))):
        subset = exchanged(completed(subset))
        visited.append(subset)
    while len(subset) > 2:
        smaller = (subset[:i] + subset[i + 1 :] for i in range(len(subset)))
        subset = exchanged(min(smaller, key=length))
        visited.append(subset)
    return min(visited, key=length, default=[])
