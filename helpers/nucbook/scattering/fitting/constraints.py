"""What is known besides the phases: a bound state, a scattering length, a resonance."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.scattering.solver.magnus import propagate
from nucbook.scattering.solver.observables import zero_energy_waves
from nucbook.scattering.solver.poles import BROADEST, newton_step
from nucbook.scattering.systems import System

# Newton steps that may be spent on the width of a resonance, and the share of its energy below
# which a step is the last.
_WIDTH_STEPS, _SETTLED = 6, 1e-3


def _require_positive(**numbers: float) -> None:
    for name, number in numbers.items():
        if not 0 < number < math.inf:
            raise ValueError(f"{name} is {number}; it must be positive and finite.")


class _Measured:
    """A number with an ``error``, in a ``wave``."""

    error: float
    #: How many numbers were measured.
    size = 1

    def loosened(self, share: float) -> Self:
        """The same, with an error of at least `share` of the value."""
        value = next(iter(vars(self).values()))  # Each kind has it as its first field.
        return replace(self, error=max(self.error, share * abs(value)))  # type: ignore[type-var]


@dataclass(frozen=True)
class BoundState(_Measured):
    """A bound state that the potential must have, as data for `invert`.

    Parameters
    ----------
    binding_energy : float
        In MeV, positive.
    error : float
        Its standard error in MeV. Include what the model leaves out, if that is more.
    wave : str or int, optional
        Such as ``"P3/2"``, or ℓ. It may be left out if the phases are those of one wave.
    """

    binding_energy: float
    error: float
    wave: str | int | None = None

    def __post_init__(self) -> None:
        _require_positive(binding_energy=self.binding_energy, error=self.error)

    def pulls(self, edges: FloatArray, q: FloatArray, system: System, ell: int) -> list[float]:
        """Model minus measurement in errors, for the `radial_term` `q` on a mesh."""
        if system.relativistic:  # As in `binding_energies`.
            system = replace(system, relativistic=False)
        return [-newton_step(edges, q, system, ell, -self.binding_energy).real / self.error]


@dataclass(frozen=True)
class ScatteringLength(_Measured):
    """The scattering length that the potential must have, as data for `invert`.

    Parameters
    ----------
    length : float
        a in fm, where k cot δ → −1/a; for charged particles, its Coulomb-modified value.
    error : float
        Its standard error in fm.
    wave : str or int
        An S wave.
    """

    length: float
    error: float
    wave: str | int | None = 0

    def __post_init__(self) -> None:
        _require_positive(error=self.error)
        if not math.isfinite(self.length):
            raise ValueError(f"length is {self.length}; it must be finite.")

    def pulls(self, edges: FloatArray, q: FloatArray, system: System, ell: int) -> list[float]:
        """Model minus measurement in errors, for the `radial_term` `q` on a mesh."""
        state, a = np.empty((3, 1)), self.length
        propagate(edges, q, np.zeros(1), state)
        free = zero_energy_waves(edges[-1], system.coulomb_strength)
        value, slope = np.linalg.solve(free, state[:2, 0])
        # The model's a is −value/slope. Comparing the arctangents agrees with the plain
        # difference nearby, and stays smooth where a passes through infinity.
        return [(value + a * slope) / (a * value - slope) * (1 + a**2) / self.error]


@dataclass(frozen=True)
class Resonance(_Measured):
    """A resonance that the potential must have, as data for `invert`. See `resonances`.

    Parameters
    ----------
    e_cm : float
        Its centre-of-mass energy in MeV, above the threshold.
    error : float
        The standard error of that, in MeV. Include what the model leaves out, if that is more.
    wave : str or int, optional
        Such as ``"P3/2"``, or ℓ. It may be left out if the phases are those of one wave.
    width : float, optional
        Its full width Γ in MeV. If it is left out, the fit predicts it.
    width_error : float, optional
        The standard error of the width, in MeV.
    """

    e_cm: float
    error: float
    wave: str | int | None = None
    width: float | None = None
    width_error: float | None = None

    def __post_init__(self) -> None:
        _require_positive(e_cm=self.e_cm, error=self.error)
        if (self.width, self.width_error) != (None, None):
            _require_positive(width=self.width or 0, width_error=self.width_error or 0)

    @property
    def size(self) -> int:  # type: ignore[override]
        """How many numbers were measured."""
        return 1 if self.width is None else 2

    def pulls(self, edges: FloatArray, q: FloatArray, system: System, ell: int) -> list[float]:
        """Model minus measurement in errors, for the `radial_term` `q` on a mesh."""
        # One step from the measured energy is smooth in the potential, even if its state is
        # bound. The phase at that energy is not: it jumps by 180° within the width.
        if self.width and self.width_error:
            step = newton_step(edges, q, system, ell, complex(self.e_cm, -self.width / 2))
            return [step.real / self.error, -2 * step.imag / self.width_error]
        half_width = 0.0
        for _ in range(_WIDTH_STEPS):
            step = newton_step(edges, q, system, ell, complex(self.e_cm, -half_width))
            if not abs(step.imag) > _SETTLED * self.e_cm:
                break
            half_width = min(max(half_width - step.imag, 0), BROADEST * self.e_cm / 2)
        return [step.real / self.error]


Constraint = BoundState | ScatteringLength | Resonance
