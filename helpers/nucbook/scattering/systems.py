"""Two colliding particles: their masses, charges and spins, and their kinematics."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erf

from nucbook.arrays import FloatArray
from nucbook.scattering.wave_names import orbital_momentum, spin_orbit_factor, total_spin

# CODATA 2018.
HBAR_C = 197.3269804  # MeV fm
E_SQUARED = HBAR_C / 137.035999084  # MeV fm
PROTON_MASS, NEUTRON_MASS, ALPHA_MASS = 938.27208816, 939.56542052, 3727.3794066  # MeV/c^2
ELECTRON_MASS = 0.51099895  # MeV/c^2

_LIGHTEST = 100.0  # Below the muon's mass: a smaller number is almost surely a mass number.
_SAME_MASS = 1e-3  # Wide enough for rounding, and narrower than the gap between n and p.
_K_TOLERANCE = 0.01  # How far Newton's wave number may be from Einstein's.


@dataclass(frozen=True)
class System:
    """A projectile that strikes a target at rest.

    Parameters
    ----------
    projectile_mass : float
        In MeV/c².
    target_mass : float
        In MeV/c².
    charge_product : float
        The product of the two charges, in units of the proton's charge. Unless it is zero, the
        solvers add the `coulomb_potential` to the potential that they are given.
    identical : bool, optional
        Whether the two particles are of one kind. If their masses and charges allow that and it
        is not stated, what depends on it is refused: cross sections, and fits of odd waves.
    spins : (float, float), optional
        The two spins, in units of ħ. Identical particles need them.
    relativistic : bool, optional
        Whether k and the centre-of-mass energy follow from the laboratory energy by relativity.
        If it is not stated they follow by Newton's mechanics, and an energy is refused if that
        puts k off by over 1%, as it never does for equal masses. The wave equation is always
        Schrödinger's, with the reduced rest mass m in U = 2mV/ħ² and in the Coulomb force.
    charge_radius : float
        √(r₁² + r₂²) in fm, from the root-mean-square radii of the two charges, which are taken
        as Gaussian clouds. The default, 0, means point charges.

    Examples
    --------
    >>> System(11174.86, 11174.86, 36, identical=True, spins=(0, 0)).total_spins(ell=1)
    []
    >>> pion_proton = System(139.57, 938.27, 1, relativistic=True)
    >>> round(HBAR_C * float(pion_proton.wave_number(312)))
    305
    """

    projectile_mass: float
    target_mass: float
    charge_product: float = 0
    _: KW_ONLY
    identical: bool | None = None
    spins: tuple[float, float] | None = None
    relativistic: bool | None = None
    charge_radius: float = 0.0

    def __post_init__(self) -> None:
        for name in ("projectile_mass", "target_mass"):
            if not _LIGHTEST <= (mass := getattr(self, name)) < math.inf:
                raise ValueError(
                    f"{name} is {mass}; masses are in MeV/c² and at least {_LIGHTEST:g}. "
                    "Multiply a mass in atomic mass units by 931.494."
                )
        if not math.isfinite(self.charge_product):
            raise ValueError(f"charge_product is {self.charge_product}; it must be finite.")
        if not 0 <= self.charge_radius < 100:
            raise ValueError(f"charge_radius is {self.charge_radius}; give from 0 to 100 fm.")
        if any(flag not in (None, True, False) for flag in (self.identical, self.relativistic)):
            raise ValueError("identical and relativistic must each be True or False.")
        if self.spins is not None:
            if np.shape(self.spins) != (2,) or any(2 * s not in range(41) for s in self.spins):
                raise ValueError(f"spins is {self.spins}; give two of 0, 0.5, 1, … up to 20.")
            object.__setattr__(self, "spins", tuple(map(float, self.spins)))
        if self.identical and not (self.spins and self._alike()):
            raise ValueError(
                "Identical particles need equal masses, equal charges and equal spins, such as "
                "spins=(0, 0) for α particles or spins=(0.5, 0.5) for protons."
            )

    def _alike(self) -> bool:
        same_mass = math.isclose(self.projectile_mass, self.target_mass, rel_tol=_SAME_MASS)
        same_charge = math.sqrt(abs(self.charge_product)).is_integer() and self.charge_product >= 0
        return same_mass and same_charge and (not self.spins or self.spins[0] == self.spins[1])

    def total_spins(self, ell: int = 0) -> list[float]:
        """The total spins S that the pair can have in one wave.

        Parameters
        ----------
        ell : int
            The orbital angular momentum.

        Returns
        -------
        list of float
            [0] if no spins are stated. Identical particles have only those with even ℓ + S.
        """
        if ell % 2 and self.identical is None and self._alike():
            raise ValueError(
                "These particles may be identical, which decides whether they scatter in odd "
                "waves. Give the System identical=False, or identical=True and their spins; as "
                'text, add ",distinct" or ",identical spin 0" to the three numbers.'
            )
        one, other = self.spins or (0.0, 0.0)
        spins = np.arange(abs(one - other), one + other + 1).tolist()
        return [spin for spin in spins if not self.identical or (ell + spin) % 2 == 0]

    def check_wave(self, wave: str | int) -> None:
        """Raise a ``ValueError`` unless these particles surely have a wave.

        Parameters
        ----------
        wave : str or int
            Such as ``"1S0"``, ``"¹D₂"``, ``"P"``, or just ℓ.
        """
        ell, spin = orbital_momentum(wave), total_spin(wave)
        allowed = self.total_spins(ell)
        if spin_orbit_factor(wave) is not None:
            spin = 0.5
        if not allowed or (self.spins and spin is not None and spin not in allowed):
            rule = ", and identical particles need an even ℓ + S" if self.identical else ""
            raise ValueError(
                f"The wave {wave!r} is forbidden: the spins are {self.spins}{rule}. "
                "Check the wave and the system."
            )

    @property
    def reduced_mass(self) -> float:
        """The reduced mass m, in MeV/c²."""
        return self.projectile_mass * self.target_mass / (self.projectile_mass + self.target_mass)

    @property
    def hbar2_over_2m(self) -> float:
        """ħ²/2m in MeV fm². Dividing V in MeV by it gives U in fm⁻²."""
        return HBAR_C**2 / (2 * self.reduced_mass)

    @property
    def coulomb_strength(self) -> float:
        """2kη in fm⁻¹. The Coulomb part of U is this over r."""
        return self.charge_product * E_SQUARED / self.hbar2_over_2m

    def coulomb_potential(self, r: ArrayLike) -> FloatArray:
        """The Coulomb potential, Z₁Z₂e² erf(r/b)/r with b = √(2/3) `charge_radius`.

        Parameters
        ----------
        r : array_like
            Positive radii in fm.

        Returns
        -------
        numpy.ndarray
            In MeV.
        """
        radii = np.asarray(r, dtype=float)
        inside = erf(radii * math.sqrt(1.5) / self.charge_radius) if self.charge_radius else 1.0
        return self.charge_product * E_SQUARED / radii * inside

    def e_cm(self, e_lab: ArrayLike) -> FloatArray:
        """The kinetic energy in the centre-of-mass frame.

        Parameters
        ----------
        e_lab : array_like
            Laboratory energies in MeV.

        Returns
        -------
        numpy.ndarray
            In MeV.
        """
        newton = np.asarray(e_lab, dtype=float) * self.reduced_mass / self.projectile_mass
        if not self.relativistic:
            return newton
        # √s − (m₁ + m₂), written so that nothing cancels at low energy.
        total_mass = self.projectile_mass + self.target_mass
        return 2 * newton / (1 + np.sqrt(1 + 2 * newton / total_mass))

    def e_lab(self, e_cm: ArrayLike) -> FloatArray:
        """The projectile's kinetic energy in the laboratory.

        Parameters
        ----------
        e_cm : array_like
            Centre-of-mass energies in MeV.

        Returns
        -------
        numpy.ndarray
            In MeV.
        """
        energy = np.asarray(e_cm, dtype=float)
        if self.relativistic:
            energy = energy + energy**2 / (2 * (self.projectile_mass + self.target_mass))
        return energy * self.projectile_mass / self.reduced_mass

    def wave_number(self, e_lab: ArrayLike) -> FloatArray:
        """The wave number k of the relative motion.

        Parameters
        ----------
        e_lab : array_like
            Laboratory energies in MeV.

        Returns
        -------
        numpy.ndarray
            In fm⁻¹.
        """
        energies = np.asarray(e_lab, dtype=float)
        if not energies.size:
            return energies
        # Far quicker than min and max on a short array. Both find a NaN.
        lowest, highest = energies.item(energies.argmin()), energies.item(energies.argmax())
        if not 0 < lowest <= highest < math.inf:
            wrong = highest if lowest > 0 else lowest
            raise ValueError(f"e_lab holds {wrong:g} MeV; energies must be positive and finite.")
        k = np.sqrt(energies * self.reduced_mass / self.projectile_mass / self.hbar2_over_2m)
        if self.relativistic:
            return k * self._einstein_over_newton(energies)
        error = 1 - 1 / self._einstein_over_newton(highest)
        if self.relativistic is None and error > _K_TOLERANCE:
            raise ValueError(
                f"At {highest:g} MeV the non-relativistic wave number is {error:.1%} too small. "
                'Give the System relativistic=True (as text, add ",relativistic" to the three '
                "numbers), or relativistic=False to accept that."
            )
        return k

    def _einstein_over_newton(self, e_lab: Any) -> Any:
        """The ratio of the relativistic wave number to the non-relativistic one."""
        mass, target = self.projectile_mass, self.target_mass
        recoil = 2 * target * e_lab / (mass + target) ** 2
        return ((1 + e_lab / (2 * mass)) / (1 + recoil)) ** 0.5

    def sommerfeld(self, e_lab: ArrayLike) -> FloatArray:
        """The Sommerfeld parameter η, which measures the Coulomb force against the speed.

        Parameters
        ----------
        e_lab : array_like
            Laboratory energies in MeV.

        Returns
        -------
        numpy.ndarray
            Without a unit; positive for like charges.
        """
        return self.coulomb_strength / (2 * self.wave_number(e_lab))

    def uncharged(self) -> "System":
        """The same particles without the Coulomb force."""
        return replace(self, charge_product=0)


NN = System(NEUTRON_MASS, NEUTRON_MASS, identical=True, spins=(0.5, 0.5))
NP = System(NEUTRON_MASS, PROTON_MASS, identical=False, spins=(0.5, 0.5))
PP = System(PROTON_MASS, PROTON_MASS, 1, identical=True, spins=(0.5, 0.5))
ALPHA_ALPHA = System(ALPHA_MASS, ALPHA_MASS, 4, identical=True, spins=(0, 0))

SYSTEMS = {"nn": NN, "np": NP, "pp": PP, "alpha-alpha": ALPHA_ALPHA}


def saved_system(fields: Mapping[str, Any]) -> System:
    """Rebuild a `System` from a file.

    Parameters
    ----------
    fields : mapping
        Its ``dataclasses.asdict``. Files of version 1 hold only the masses and the charge.

    Returns
    -------
    System
        For version 1, the one of `SYSTEMS` with exactly those numbers, with or without its
        charge; or else one of which no more is stated.
    """
    system = System(**fields)
    if "identical" not in fields:
        for known in [*SYSTEMS.values(), PP.uncharged(), ALPHA_ALPHA.uncharged()]:
            if replace(known, identical=None, spins=None) == system:
                return known
    return system
