"""The Faddeev equation for three bound nucleons, on a mesh of momenta."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.optimize import brentq
from scipy.special import spherical_jn

from nucbook.arrays import FloatArray
from nucbook.force.three_body import Momenta, Permutation, ThreeBodyChannel, three_body_channels
from nucbook.force.waves import Channel
from nucbook.scattering.solver.mesh import ConvergenceError

#: Given a channel of the pair and radii in fm, its potential in MeV, of shape (..., r, n, n).
PairForce = Callable[[Channel, FloatArray], FloatArray]

#: The width in fm⁻¹ of the three-body force's Gaussian: about 500 MeV/c, a usual choice.
THREE_BODY_CUTOFF = 2.5

# The distances below the two-body threshold, in MeV, between which the ground state is sought.
_DEPTHS = [0.01, 0.1, 1.0, 4.0, 8.0, 30.0, 100.0, 1000.0]
_FIRST_TRY = _DEPTHS.index(4.0)
# An eigenvalue is found to this share of its distance from 1, but no better than the next.
_SHARE, _TOLERANCE = 1e-3, 1e-7
_MOST_VECTORS = 300  # A triton takes about 30.

_gauss = cache(leggauss)


def _radii(edges: Sequence[float], reach: float, per_fm: float) -> FloatArray:
    """Gauss points from 0 to `reach` in pieces that end at `edges`, and their weights."""
    ends, pieces = np.unique(np.minimum([0, *edges, reach], reach)), []
    for start, width in zip(ends, np.diff(ends), strict=False):
        x, weights = _gauss(3 + round(per_fm * width))
        pieces.append([start + width * (1 + x) / 2, width * weights / 2])
    return np.concatenate(pieces, axis=1)


class _Block(NamedTuple):
    """Channels that the pair's force couples, with the eigenstates of the pair alone."""

    pair: Channel
    rows: slice
    vectors: FloatArray
    potential: FloatArray  # From the mesh of momenta to those eigenstates.


class _Arnoldi:
    """The largest eigenvalue of G S, for one costly operator S and several diagonal matrices G.

    This is Arnoldi's method with one subspace for all G, which grows only while it falls short.
    A library's eigensolver would start afresh for each G, and apply S four times as often.
    """

    def __init__(self, source: Callable[[FloatArray], FloatArray], start: FloatArray) -> None:
        self._source, self._size = source, 0
        self._basis, self._images = np.empty((2, _MOST_VECTORS, start.size))
        self._extend(start)
        self.vector = start  # The eigenvector that was found last.

    def _extend(self, vector: FloatArray) -> None:
        if self._size == _MOST_VECTORS:
            raise ConvergenceError("The Faddeev equation did not converge. Soften the force.")
        basis = self._basis[: self._size]
        for _ in range(2):  # The second pass mends the rounding of the first.
            vector = vector - (basis @ vector) @ basis
        self._basis[self._size] = vector / np.linalg.norm(vector)
        self._images[self._size] = self._source(self._basis[self._size])
        self._size += 1

    def largest(self, diagonal: FloatArray) -> float:
        """The eigenvalue with the largest real part: a core gives larger negative ones."""
        small = (self._basis[: self._size] * diagonal) @ self._images[: self._size].T
        while True:
            basis, images = self._basis[: self._size], self._images[: self._size]
            values, vectors = np.linalg.eig(small)
            best = values.real.argmax()
            value, mixture = float(values[best].real), vectors[:, best].real
            self.vector = mixture @ basis
            residual = diagonal * (mixture @ images) - value * self.vector
            if np.linalg.norm(residual) < max(_SHARE * abs(value - 1), _TOLERANCE):
                return value
            self._extend(residual)
            small = np.pad(small, (0, 1))
            small[-1, :-1] = images @ (diagonal * self._basis[len(basis)])
            small[:, -1] = self._basis[: self._size] @ (diagonal * self._images[len(basis)])


def _mismatch(depth: float, kernel: _Arnoldi, gaps: FloatArray) -> float:
    """The largest eigenvalue less 1, at `depth` below an energy with these `gaps` to the levels."""
    return kernel.largest(1 / (gaps - depth)) - 1


class Faddeev:
    """The equation ψ = (E − H₀ − V)⁻¹ (V P − w |g⟩⟨g|) ψ, for the state Ψ = (1 + P) ψ.

    V is `force` in the channels `pairs`, and −w |g⟩⟨g| is a three-body force. `kinetic` is ħ²/M
    in MeV fm². `refinement` multiplies the density and the extent of every mesh. The force is
    smooth between `edges`, in fm.
    """

    def __init__(
        self,
        force: PairForce,
        pairs: Sequence[Channel],
        kinetic: float,
        refinement: float,
        edges: Sequence[float] = (),
    ) -> None:
        # With these meshes Argonne v18 is converged to 0.2 keV, and a 1/r core to 1 keV.
        p = Momenta(round(48 * refinement), middle=3.0, top=40 * refinement)
        q = Momenta(round(24 * refinement), middle=1.2, top=15 * refinement)
        self._r, dr = _radii(edges, reach=16 * refinement, per_fm=25 * refinement)
        self._dr = dr[:, None, None]

        # The free waves. Their factor i^ℓ matters only as a sign between two coupled waves.
        scale = np.sqrt(2 / np.pi) * np.outer(p.roots, self._r)
        self._waves = {
            ell: (-1) ** (ell // 2) * scale * spherical_jn(ell, np.outer(p.points, self._r))
            for ell in {ell for pair in pairs for ell in pair.ells}
        }
        self.channels: list[ThreeBodyChannel] = []
        self._blocks, pair_energies = [], []
        for pair in pairs:
            v, waves = force(pair, self._r) * self._dr, [self._waves[ell] for ell in pair.ells]
            potential = np.block(
                [[(a * v[:, i, j]) @ b.T for j, b in enumerate(waves)] for i, a in enumerate(waves)]
            )
            free = np.diag(np.tile(kinetic * p.points**2, len(waves)))
            levels, vectors = np.linalg.eigh(free + potential)
            for group in three_body_channels(pair):
                rows = slice(len(self.channels), len(self.channels) + len(group))
                self._blocks.append(_Block(pair, rows, vectors, vectors.T @ potential))
                pair_energies.append(levels)
                self.channels += group
        # The eigenvalues of H₀ + V: a row for each eigenstate of a pair, and a column for each q.
        self._levels = np.add.outer(np.concatenate(pair_energies), 0.75 * kinetic * q.points**2)
        self._threshold = min(0.0, *(levels[0] for levels in pair_energies))
        self._permute = Permutation(self.channels, p, q, n_angles=round(12 * refinement))

        # g is the same for all three nucleons: a Gaussian in p² + ¾q², times the one state of
        # spin and isospin that is antisymmetric, (singlet − triplet)/√2.
        gaussian = np.exp(-np.add.outer(p.points**2, 0.75 * q.points**2) / THREE_BODY_CUTOFF**2)
        signs = [(-1) ** c.pair.spin * (c.ell == c.spectator_ell == 0) for c in self.channels]
        g = np.multiply.outer(signs, gaussian * np.outer(p.roots, q.roots))
        self._g = g / np.linalg.norm(g)

    def _on_mesh(self, vector: FloatArray) -> FloatArray:
        """A state, from its components along the eigenstates of H₀ + V."""
        parts, n_q = vector.reshape(self._g.shape), self._g.shape[-1]
        blocks = [block.vectors @ parts[block.rows].reshape(-1, n_q) for block in self._blocks]
        return np.concatenate(blocks).reshape(parts.shape)

    def ground_state(self, three_body: float) -> tuple[float, FloatArray]:
        """The energy in MeV at which the kernel's largest eigenvalue is 1, and ψ there."""
        n_q = self._g.shape[-1]
        g = np.concatenate(
            [b.vectors.T @ self._g[b.rows].reshape(-1, n_q) for b in self._blocks], axis=None
        )

        def source(vector: FloatArray) -> FloatArray:
            """(V P − w |g⟩⟨g|) ψ, along the eigenstates of H₀ + V, as ψ is."""
            permuted = self._permute(self._on_mesh(vector))
            parts = [b.potential @ permuted[b.rows].reshape(-1, n_q) for b in self._blocks]
            return np.concatenate(parts, axis=None) - three_body * (g @ vector) * g

        kernel, gaps = _Arnoldi(source, g), self._threshold - self._levels.ravel()
        start = np.sign(_mismatch(_DEPTHS[_FIRST_TRY], kernel, gaps))
        for near, far in pairwise(_DEPTHS[_FIRST_TRY :: 1 if start > 0 else -1]):
            if start * _mismatch(far, kernel, gaps) <= 0:
                depth = brentq(_mismatch, near, far, (kernel, gaps), xtol=1e-5)
                return self._threshold - depth, self._on_mesh(kernel.vector)
        raise ValueError(
            f"Three nucleons are not bound by between {_DEPTHS[0]:g} and {_DEPTHS[-1]:g} MeV more "
            "than two are. Check the force: it must be in MeV, and attractive where it is negative."
        )

    def expectation(self, force: PairForce, state: FloatArray) -> FloatArray:
        """The mean of `force` summed over the three pairs, in the Ψ that belongs to ψ = `state`."""
        whole = state + self._permute(state)
        total = np.zeros(())
        for pair, rows, *_ in self._blocks:
            u = np.array([self._waves[ell] for ell in pair.ells]).swapaxes(1, 2) @ whole[rows]
            density = np.einsum("arq,brq->rab", u, u) * self._dr
            total = total + np.tensordot(force(pair, self._r), density, axes=3)
        return total / np.vdot(state, whole)  # ⟨Ψ|Ψ⟩ is 3⟨ψ|Ψ⟩, and there are three pairs.
