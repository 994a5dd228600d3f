"""Many pieces of formulas, evaluated once, so that matrix products can score them all."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.expression.trees import keeps_sign
from nucbook.symbolic.laws.forms import Product, alone, constant

_ROUNDING = 3e-6  # The share of a vector's squared length that single precision leaves uncertain.
_NEGLIGIBLE = 1e-9  # Smaller entries are made zero: subnormal numbers slow the products down.
_NEAR_ZERO = 1e-4  # Added inside a logarithm, so that a piece may cross zero.
_ANCHORS = 16  # A pair holds one of this many cheapest, or best, pieces of some group.
_BLOCK = 64  # Those are matched with all other pieces so many at a time, to save memory.


class Match(NamedTuple):
    """A piece, its coefficient in a linear fit, and the nats that this fit gains, net."""

    gain: float
    piece: Product
    coefficient: float


class Pieces(NamedTuple):
    """``offset + function(rate * argument)`` for several arguments, each with a rate and a cost."""

    function: str
    offset: float
    arguments: IntArray
    rates: FloatArray
    costs: FloatArray


class _Group(NamedTuple):
    pieces: Pieces
    sizes: FloatArray  # What each vector was divided by.
    vectors: np.ndarray
    squares: np.ndarray


def orthonormal(vectors: FloatArray, most: int) -> FloatArray:
    """Orthonormal rows for the `most` strongest directions among the rows of `vectors`."""
    lengths = np.linalg.norm(vectors, axis=1)
    usable = np.isfinite(lengths) & (lengths > 0)
    vectors = vectors[usable] / lengths[usable, None]
    strengths, mixtures = np.linalg.eigh(vectors @ vectors.T)
    kept = np.flatnonzero(strengths > _ROUNDING**2)[-most:]
    return (mixtures[:, kept] / np.sqrt(strengths[kept])).T @ vectors


def log_size(values: FloatArray) -> FloatArray:
    """The logarithm of the absolute values, kept finite where they cross or touch zero."""
    sizes = np.abs(values)
    return np.log(sizes if keeps_sign(values) else sizes + _NEAR_ZERO * sizes.mean())


def gain_of(share: FloatArray, freedom: int) -> FloatArray:
    """The nats gained by explaining this share of the sum of squared residuals."""
    return -freedom / 2 * np.log1p(-np.minimum(share, 1 - _ROUNDING))


class Shelf:
    """Pieces in groups, with a vector for each: its values, or else their logarithms.

    The logarithms are taken if `logs` are given: those of 1 and of the columns. What they explain
    is removed at once, since any refit can make up for it, and single precision has few digits.

    In its methods the pieces are multiplied by `slope`, and should then explain `residual`. That
    is orthogonal to the orthonormal rows of `basis`: the changes that a refit can make anyway.
    """

    def __init__(
        self, arguments: list[Product], values: FloatArray, logs: FloatArray | None = None
    ) -> None:
        self._arguments, self._values = arguments, values
        self._logs = None if logs is None else orthonormal(logs, len(logs)).astype(np.float32)
        self._groups: list[_Group] = []

    def add(self, pieces: Pieces) -> None:
        """Add a group. Pieces that are not finite in every row are left out."""
        if not len(pieces.rates):
            return
        vectors = (pieces.rates[:, None] * self._values[pieces.arguments]).astype(np.float32)
        if pieces.function != "sum":
            vectors = getattr(np, pieces.function)(vectors)
        vectors += pieces.offset
        if self._logs is not None:
            may_vanish = pieces.function != "exp" or pieces.offset < 0
            vectors = np.log(np.abs(vectors) + np.float32(may_vanish * _NEAR_ZERO))
            vectors -= (vectors @ self._logs.T) @ self._logs
        sizes = np.abs(vectors).max(axis=1)
        usable = np.isfinite(sizes) & (sizes > _NEAR_ZERO * (self._logs is not None))
        if usable.any():
            vectors = vectors[usable] / sizes[usable, None]
            vectors[np.abs(vectors) < _NEGLIGIBLE] = 0
            function, offset, *columns = pieces
            pieces = Pieces(function, offset, *(column[usable] for column in columns))
            self._groups.append(_Group(pieces, sizes[usable], vectors, vectors**2))

    def _piece(self, pieces: Pieces, index: int) -> Product:
        result = self._arguments[pieces.arguments[index]].scaled(float(pieces.rates[index]))
        if pieces.function != "sum":
            result = alone(pieces.function, 1.0, result)
        if pieces.offset:
            result = alone("sum", 1.0, constant(float(pieces.offset), len(result.powers)), result)
        return result

    def best(
        self, slope: FloatArray, basis: FloatArray, residual: FloatArray, count: int = 1
    ) -> Iterator[Match]:
        """The best `count` pieces of each group."""
        size, length = np.abs(slope).max(), np.linalg.norm(residual)
        if not (0 < size < np.inf and 0 < length < np.inf):
            return
        slope = np.where(np.abs(slope) < _NEGLIGIBLE * size, 0, slope / size)
        probes = (np.vstack([residual / length, basis]) * slope).astype(np.float32)
        weights = (slope**2).astype(np.float32)
        for pieces, sizes, vectors, squares in self._groups:
            overlaps, whole = probes @ vectors.T, squares @ weights
            novel = np.maximum(whole - np.einsum("ij,ij->j", overlaps[1:], overlaps[1:]), 0)
            novel += _ROUNDING * whole + _NEGLIGIBLE**2
            gains = gain_of(overlaps[0] ** 2 / novel, len(slope) - len(basis)) - pieces.costs
            for _ in range(min(count, len(gains))):
                i = int(gains.argmax())
                coefficient = float(overlaps[0, i] / novel[i]) * length / size / float(sizes[i])
                yield Match(float(gains[i]), self._piece(pieces, i), coefficient)
                gains[i] = -np.inf

    def best_pairs(
        self, slope: FloatArray, basis: FloatArray, residual: FloatArray, count: int
    ) -> list[list[Product]]:
        """The best `count` pairs of pieces: two may explain together what neither does alone."""
        if not self._groups:
            return []
        costs = np.concatenate([group.pieces.costs for group in self._groups])
        vectors = np.vstack([group.vectors for group in self._groups]) * slope.astype(np.float32)
        whole, basis = np.einsum("ij,ij->i", vectors, vectors), basis.astype(np.float32)
        vectors -= (vectors @ basis.T) @ basis
        novel = np.einsum("ij,ij->i", vectors, vectors) + _ROUNDING**2 * whole + _NEGLIGIBLE**2
        vectors /= np.sqrt(novel)[:, None]
        pulls = vectors @ (residual / np.linalg.norm(residual)).astype(np.float32)
        ends = np.cumsum([len(group.sizes) for group in self._groups])
        singly = costs - gain_of(pulls**2, len(slope) - len(basis))
        anchors = np.unique(
            [
                i
                for group in np.split(np.arange(len(costs)), ends[:-1])
                for ranks in (costs, singly)
                for i in group[np.argsort(ranks[group], kind="stable")[:_ANCHORS]]
            ]
        )
        found, blocks = {}, np.array_split(anchors, 1 + len(anchors) // _BLOCK)
        overlaps = chain.from_iterable(vectors[block] @ vectors.T for block in blocks)
        for i, cosines in zip(anchors, overlaps, strict=True):
            added = (pulls - cosines * pulls[i]) ** 2 / (1 + _ROUNDING - cosines**2)
            gains = gain_of(pulls[i] ** 2 + added, len(slope) - len(basis)) - costs - costs[i]
            gains[gains < -np.minimum(singly, singly[i])] = -np.inf  # One of the two is enough.
            j = gains.argmax()
            found[min(i, j), max(i, j)] = gains[j]
        best = sorted(found, key=lambda pair: -found[pair])[:count]

        def piece(index: int) -> Product:
            group = np.searchsorted(ends, index, side="right")
            return self._piece(self._groups[group].pieces, index - ends[group])  # From its end.

        return [list(map(piece, pair)) for pair in best]
