"""What a force is made of: the pion's tail, and terms of an operator times a radial shape."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.force.waves import OPERATORS, SECTORS, Channel, find_wave, pair
from nucbook.scattering.potentials import (
    CHARGED_PION,
    NEUTRAL_PION,
    PION_COUPLING,
    one_pion_exchange,
)
from nucbook.scattering.systems import HBAR_C

#: Each operator as a sum of the five `OPERATORS`.
OPERATOR_WEIGHTS = dict(zip(OPERATORS, np.eye(5), strict=True)) | {
    "quadratic spin-orbit": np.array([0, -1, 0, 1, 2.0])  # 2(L·S)² + L·S − L²
}

#: Where a term acts, and with what factor in each of the four `SECTORS`.
SCOPES = dict(zip(SECTORS, np.eye(4), strict=True)) | {
    "all": np.ones(4),
    "τ·τ": np.array([-3.0, 1, -3, 1]),
    "σ·σ": np.array([-3.0, -3, 1, 1]),
    "σ·σ τ·τ": np.array([9.0, -3, -3, 1]),
    "singlet": np.array([1.0, 1, 0, 0]),
    "triplet": np.array([0.0, 0, 1, 1]),
    "isospin 0": np.array([1.0, 0, 1, 0]),
    "isospin 1": np.array([0.0, 1, 0, 1]),
    "even": np.array([0.0, 1, 1, 0]),
    "odd": np.array([1.0, 0, 0, 1]),
    "np singlet-even": np.array([0.0, 1, 0, 0]),  # The one scope that tells np from pp and nn.
}

#: The radial shapes: products of the pion's two functions, and powers of ρ times G = exp(−ρ²).
SHAPES = ("Y²", "YT", "T²", "G", "ρG", "ρ²G", "ρ⁴G", "ρ⁸G")

#: The numbers of a force, other than strengths, that a fit can vary.
CONSTANTS = ("cutoff", "radius", "coupling", "neutral_mass", "charged_mass")

_RELATIVE_STEP = 1e-5  # of the central differences in those constants


class OperatorTerm(NamedTuple):
    """One term of a force: strength × operator × scope × shape(r).

    Attributes
    ----------
    operator : str
        ``"central"``, ``"L²"``, ``"tensor"``, ``"spin-orbit"``, ``"(L·S)²"`` or
        ``"quadratic spin-orbit"``.
    scope : str
        Its dependence on spin and isospin, such as ``"all"``, ``"τ·τ"`` or ``"triplet-odd"``.
    shape : str
        Its dependence on r, such as ``"T²"`` or ``"ρG"``.
    strength : float
        In MeV.
    """

    operator: str
    scope: str
    shape: str
    strength: float = 0.0


def with_strengths(
    terms: Sequence[OperatorTerm], values: Iterable[float]
) -> tuple[OperatorTerm, ...]:
    """The same terms with other strengths."""
    return tuple(OperatorTerm(*term[:3], float(x)) for term, x in zip(terms, values, strict=True))


@functools.cache
def weights(system: str, operator: str, scope: str) -> FloatArray:
    """The factor of a term in each sector and operator, of shape (4, 5)."""
    factors = np.outer(SCOPES[scope], OPERATOR_WEIGHTS[operator])
    factors[:2, 2:] = 0  # Operators with spin vanish in singlets.
    return factors * (system == "np" or not scope.startswith("np"))


@dataclass(frozen=True, eq=False)
class Interaction:
    """The potential of two nucleons in all waves. `Force` adds what follows from it."""

    terms: tuple[OperatorTerm, ...] = ()
    cutoff: float = 2.1
    radius: float = 0.7
    coupling: float = PION_COUPLING
    neutral_mass: float = NEUTRAL_PION
    charged_mass: float = CHARGED_PION
    free: tuple[str, ...] = ()

    @property
    def n_parameters(self) -> int:
        """How many numbers are fitted: the strengths, and the constants named in `free`."""
        return len(self.terms) + len(self.free)

    @property
    def parameters(self) -> FloatArray:
        """Those numbers, in that order."""
        strengths = [term.strength for term in self.terms]
        return np.array(strengths + [getattr(self, name) for name in self.free])

    def with_parameters(self, values: ArrayLike) -> Self:
        """The same form of force with other `parameters`."""
        numbers, n = np.asarray(values, dtype=float).tolist(), len(self.terms)
        if np.shape(values) != (self.n_parameters,):
            raise ValueError(f"This force takes a row of {self.n_parameters} parameters.")
        terms = with_strengths(self.terms, numbers[:n])
        return replace(self, terms=terms, **dict(zip(self.free, numbers[n:], strict=True)))

    def _cut(self, r: FloatArray) -> FloatArray:
        """The factor that switches the pion off at the origin; the tensor part has its square."""
        return -np.expm1(-self.cutoff * r**2)

    def shapes(self, r: FloatArray) -> dict[str, FloatArray]:
        """The radial shapes, by name, at the radii `r` in fm."""
        # Y and T of Wiringa et al., Phys. Rev. C 51, 38 (1995), for the pions' mean mass.
        x, cut = (self.neutral_mass + 2 * self.charged_mass) / 3 / HBAR_C * r, self._cut(r)
        y = cut * np.exp(-x) / x
        t = (1 + 3 / x + 3 / x**2) * y * cut
        rho = r / self.radius
        gaussian = np.exp(-(rho**2))
        gaussians = [rho**power * gaussian for power in (0, 1, 2, 4, 8)]
        return dict(zip(SHAPES, [y**2, y * t, t**2, *gaussians], strict=True))

    def _pion(self, system: str, r: FloatArray) -> FloatArray:
        """One-pion exchange, laid out as `components`."""
        masses, cut = (self.neutral_mass, self.charged_mass), self._cut(r)
        exchange = functools.partial(one_pion_exchange, coupling=self.coupling, masses=masses)
        by_isospin = np.array([exchange(r, pair(system), isospin) for isospin in (0, 1)])
        by_isospin *= [cut, cut**2]
        parts = np.zeros((4, 5, r.size))
        parts[:2, 0], parts[2:, 0] = -3 * by_isospin[:, 0], by_isospin[:, 0]
        parts[2:, 2] = by_isospin[:, 1]
        return parts

    def _fixed(self, system: str, r: FloatArray) -> FloatArray:
        """The part that has no strength to fit."""
        return self._pion(system, r)

    def _factors(
        self, system: str, terms: Sequence[OperatorTerm], r: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        shapes = self.shapes(r)
        for term in terms:
            if (
                term.operator not in OPERATOR_WEIGHTS
                or term.scope not in SCOPES
                or term.shape not in shapes
            ):
                raise ValueError(
                    f"{term} is unknown. The operators are {list(OPERATOR_WEIGHTS)}, the scopes "
                    f"{list(SCOPES)}, and the shapes {list(shapes)}."
                )
        return (
            np.reshape([weights(system, t.operator, t.scope) for t in terms], (-1, 20)),
            np.reshape([shapes[term.shape] for term in terms], (len(terms), r.size)),
        )

    def components(self, system: str, r: ArrayLike) -> FloatArray:
        """The radial function that multiplies each operator in each state of spin and isospin.

        Parameters
        ----------
        system : {"np", "pp", "nn"}
        r : array_like
            Positive radii in fm.

        Returns
        -------
        numpy.ndarray
            MeV, of shape ``(4, 5, *r.shape)``. The first axis is singlet-odd, singlet-even,
            triplet-even, triplet-odd; the second is 1, L², S₁₂, L·S, (L·S)². The Coulomb force of
            point charges is not included.
        """
        pair(system)
        radii = np.ravel(np.asarray(r, dtype=float))
        if not np.all((radii > 0) & (radii < np.inf)):
            raise ValueError("The radii must be positive numbers, in fm.")
        factors, shapes = self._factors(system, self.terms, radii)
        fitted = (factors.T * [term.strength for term in self.terms]) @ shapes
        parts = self._fixed(system, radii) + fitted.reshape(4, 5, -1)
        return parts.reshape(4, 5, *np.shape(r))

    def slopes(self, system: str, r: FloatArray, terms: Sequence[OperatorTerm]) -> FloatArray:
        """The derivatives of `components` by the strengths of `terms`, then by those in `free`."""
        factors, shapes = self._factors(system, terms, r)
        rows = np.empty((len(terms) + len(self.free), 4, 5, r.size))
        np.multiply(factors.reshape(-1, 4, 5, 1), shapes[:, None, None], out=rows[: len(terms)])
        for row, name in enumerate(self.free, len(terms)):
            value = getattr(self, name)
            step = _RELATIVE_STEP * value
            above, below = (replace(self, **{name: value + x}) for x in (step, -step))
            rows[row] = (above.components(system, r) - below.components(system, r)) / (2 * step)
        return rows

    def matrix(self, system: str, channel: Channel | str, r: ArrayLike) -> FloatArray:
        """The potential in one channel, without the Coulomb force of point charges.

        Parameters
        ----------
        system : {"np", "pp", "nn"}
        channel : Channel or str
            One of `channels`, or the name of one of its waves, such as ``"3S1"``.
        r : array_like
            Positive radii in fm.

        Returns
        -------
        numpy.ndarray
            MeV, of shape ``(*r.shape, n, n)``, where n is 2 for coupled waves and else 1.
        """
        if isinstance(channel, str):
            _, channel = find_wave(system, channel)
        if pair(system).identical and not channel.isospin:
            raise ValueError(f"Pauli's principle forbids {channel} for {system}.")
        parts = self.components(system, r)[channel.sector]
        return np.einsum("o...,oab->...ab", parts, channel.operators)
