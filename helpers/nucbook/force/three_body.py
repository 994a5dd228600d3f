"""The states of three nucleons with the triton's quantum numbers, and their permutation.

A pair with relative momentum p is joined by a third nucleon, the spectator, with momentum q in
the centre of mass. A state is an array over (three-body channel, p, q) that includes the square
roots of the quadrature weights, so that a scalar product is a plain sum.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.interpolate import CubicSpline
from scipy.special import lpmv
from sympy import Rational
from sympy.physics.wigner import clebsch_gordan

from nucbook.arrays import FloatArray
from nucbook.force.waves import Channel

#: Y of some directions, as a function of ℓ and m.
Harmonics = Callable[[int, int], FloatArray]

_UP_DOWN = (0.5, -0.5)


@cache
def _coupling(j1: float, m1: float, j2: float, m2: float, j: float) -> float:
    """The Clebsch-Gordan coefficient ⟨j₁ m₁, j₂ m₂ | j, m₁ + m₂⟩."""
    return float(clebsch_gordan(*map(Rational, (j1, j2, j, m1, m2, m1 + m2))))


def _harmonics(cosine: FloatArray) -> Harmonics:
    """The spherical harmonics in the half plane of azimuth 0, where they are real."""

    @cache
    def harmonic(ell: int, m: int) -> FloatArray:
        if abs(m) > ell:
            return np.zeros_like(cosine)
        square = (2 * ell + 1) / (4 * np.pi) * math.factorial(ell - m) / math.factorial(ell + m)
        return np.sqrt(square) * lpmv(m, ell, cosine)

    return harmonic


class Momenta:
    """Gauss points in fm⁻¹ from 0 to `top`, half of them below about `middle`."""

    def __init__(self, count: int, middle: float, top: float) -> None:
        self._middle, self._bend = middle, 1 + 2 * middle / top
        self._x, weights = leggauss(count)
        self.points = middle * (1 + self._x) / (self._bend - self._x)
        slope = middle * (1 + self._bend) / (self._bend - self._x) ** 2
        self.roots = self.points * np.sqrt(weights * slope)  # of the weights of p² dp

    def interpolation(self, momenta: FloatArray) -> FloatArray:
        """Along a new last axis, what turns a state into its wave function at `momenta`."""
        x = (self._bend * momenta - self._middle) / (momenta + self._middle)
        return CubicSpline(self._x, np.diag(1 / self.roots))(x)


class ThreeBodyChannel(NamedTuple):
    """A wave of the pair, and the spectator's orbital and total angular momentum."""

    pair: Channel
    ell: int
    spectator_ell: int
    spectator_j: float


def three_body_channels(pair: Channel) -> list[list[ThreeBodyChannel]]:
    """The channels of spin ½ and even parity, in groups that the pair's force couples."""
    groups = []
    for j in (pair.j - 0.5, pair.j + 0.5):
        if j > 0:
            (ell,) = [round(ell) for ell in (j - 0.5, j + 0.5) if (ell + pair.ells[0]) % 2 == 0]
            groups.append([ThreeBodyChannel(pair, own, ell, j) for own in pair.ells])
    return groups


def _two_spins(total: int, m: float) -> FloatArray:
    """Two spins of ½, one on each axis, coupled to `total` with projection `m`."""
    return np.array(
        [[_coupling(0.5, a, 0.5, b, total) * (a + b == m) for b in _UP_DOWN] for a in _UP_DOWN]
    )


def _spinor(channel: ThreeBodyChannel, of_p: Harmonics, of_q: Harmonics) -> FloatArray:
    """The channel's dependence on directions and spins, for J_z = ½ and p, q in the xz plane.

    The first three axes are the spins of the spectator and of the pair's two nucleons.
    """
    (spin, j, _), ell, spectator_ell, spectator_j = channel
    total = np.zeros((2, 2, 2, *of_p(0, 0).shape))
    for m, (axis, own) in product(range(-j, j + 1), enumerate(_UP_DOWN)):
        orbital = round(0.5 - m - own)
        weight = _coupling(j, m, spectator_j, 0.5 - m, 0.5)
        weight *= _coupling(spectator_ell, orbital, 0.5, own, spectator_j)
        if not (spectator := weight * of_q(spectator_ell, orbital)).any():
            continue
        for s in range(-spin, spin + 1):
            spins = _coupling(ell, m - s, spin, s, j) * _two_spins(spin, s)
            for a, b in np.argwhere(spins):
                total[axis, a, b] += spins[a, b] * spectator * of_p(ell, m - s)
    return total


def _isospinor(pair: int) -> FloatArray:
    """Three isospins coupled to ½, if the last two make `pair`."""
    return np.array(
        [_coupling(pair, 0.5 - t, 0.5, t, 0.5) * _two_spins(pair, 0.5 - t) for t in _UP_DOWN]
    )


class Permutation:
    """P, the sum of the two cyclic permutations of the nucleons, as a function of a state.

    If nucleon 1 is the spectator with momentum q, and nucleon 2 has q′, then the pair (2, 3) has
    the relative momentum q′ + q/2, and the pair (3, 1) has −q − q′/2. So P is an integral over q′
    and its angle to q (Glöckle, The Quantum Mechanical Few-Body Problem, 1983).
    """

    def __init__(
        self, channels: Sequence[ThreeBodyChannel], p: Momenta, q: Momenta, n_angles: int
    ) -> None:
        cosines, weights = leggauss(n_angles)
        ours, theirs, x = np.meshgrid(q.points, q.points, cosines, indexing="ij")  # q is along z.
        our_pair = np.sqrt(theirs**2 + ours**2 / 4 + ours * theirs * x)
        their_pair = our_pair.swapaxes(0, 1)
        our_cos = (theirs * x + ours / 2) / our_pair
        their_cos = (ours + theirs * x / 2) / their_pair
        self._interpolation = p.interpolation(our_pair).reshape(len(q.points), -1, len(p.points))

        # Turning the plane of q and q′ gives 8π², and the two permutations contribute equally.
        measure = 16 * np.pi**2 * np.outer(q.roots, q.roots)[..., None] * weights
        on_left = _harmonics(our_cos), _harmonics(np.ones(1))
        on_right = _harmonics(their_cos), _harmonics(cosines)
        left = np.array([_spinor(c, *on_left) * measure for c in channels])
        # Reversing q + q′/2 gives (−1)^ℓ. The spins come in the order 2, 3, 1.
        right = np.array([(-1) ** c.ell * _spinor(c, *on_right) for c in channels])
        right = np.moveaxis(right, 3, 1)

        # Isospin is permuted as spin is. The channels are kept in two groups, by the pair's T.
        isospinors = np.array([_isospinor(0), _isospinor(1)])
        self._isospin = np.einsum("sabc,tbca->st", isospinors, isospinors)
        self._groups = [np.flatnonzero([c.pair.isospin == t for c in channels]) for t in (0, 1)]
        self._left = [left[rows].reshape(len(rows), 8, *x.shape) for rows in self._groups]
        self._right = [right[rows].reshape(len(rows), 8, *x.shape) for rows in self._groups]

    def __call__(self, state: FloatArray) -> FloatArray:
        n_channels, _, n_q = state.shape
        # Axes: c channel, s the eight spin states, k our q, l their q, x the angle.
        values = (self._interpolation @ state.T.copy()).reshape(n_q, n_q, -1, n_channels)
        values = values.transpose(3, 1, 0, 2).copy()
        parts = [
            np.einsum("csklx,cklx->sklx", spinors, values[rows])
            for spinors, rows in zip(self._right, self._groups, strict=True)
        ]
        permuted = np.tensordot(self._isospin, parts, axes=1)
        for spinors, rows, part in zip(self._left, self._groups, permuted, strict=True):
            values[rows] = np.einsum("csklx,sklx->cklx", spinors, part)
        by_q = values.reshape(n_channels, n_q, -1).swapaxes(0, 1)
        return (by_q @ self._interpolation).transpose(1, 2, 0)
