"""The result of an inversion: one potential, and how well it describes the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Family, Potential
from nucbook.scattering.fitting.measurements import Measurements, fold, nearest_branch
from nucbook.scattering.fitting.predictions import Predictions, TableSolver, convention_shift
from nucbook.scattering.solver.observables import binding_energies, count_states
from nucbook.scattering.solver.phases import phase_shifts
from nucbook.scattering.systems import System
from nucbook.scattering.wave_names import orbital_momentum, wave_among

# With errors, a fit is good or poor by the chance that noise alone gives so large a χ².
_GOOD_CHANCE, POOR_CHANCE = 0.05, 0.001
# Without them, by its scatter as a share of the size of the phases.
_GOOD_SHARE, _POOR_SHARE = 0.005, 0.05
# The solver's own error, in degrees: no scatter counts as smaller.
_SOLVER_ERROR = 1e-5


class PoorFitWarning(UserWarning):
    """The potential that `invert` returns does not describe the data."""


def _without_atomic_levels(system: System) -> System:
    return system.uncharged() if system.charge_product < 0 else system


def count_bound_states(potential: Potential, system: System, ell: int, deeper: float = 0.0) -> int:
    """The number of nuclear states that are bound by more than `deeper`, in MeV."""
    return count_states(potential, _without_atomic_levels(system), ell, deeper)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A potential fitted to phase shifts by `invert`.

    It may describe several waves. What belongs to one of them, such as `ell`, `offset` and
    `predict`, is then reached through `in_wave`.

    Attributes
    ----------
    family : Family
        The formula of the potential.
    system : System
        The two particles.
    data : Measurements
        The arrays ``e_lab``, ``delta`` and ``sigma``, wave after wave in order of energy, and
        the ``constraints``.
    values : numpy.ndarray
        The parameters, in the family's order and units.
    phases : numpy.ndarray
        The potential's phases in degrees at the data's energies, on Levinson's branch.
    alternatives : tuple of Fit
        Clearly different potentials of the same family that fit about as well.
    tried : tuple of Fit
        The fit of each family that was tried, this one's included.
    convention : str
        ``"coulomb"`` or ``"electromagnetic"``: the waves to which the data, `phases` and
        `predict` are all relative.
    notes : tuple of str
        What `invert` had to assume. `summary` includes them.
    family_named : bool
        Whether the caller gave the family, or several. If not, `invert` chose it.
    """

    family: Family
    system: System
    data: Measurements
    values: FloatArray
    phases: FloatArray
    alternatives: tuple["Fit", ...] = ()
    tried: tuple["Fit", ...] = ()
    convention: str = "coulomb"
    notes: tuple[str, ...] = ()
    family_named: bool = True

    @property
    def waves(self) -> tuple[str, ...]:
        """The name of each wave that has phases, or its ℓ as text."""
        return self.data.waves

    def in_wave(self, wave: str | int | None = None) -> "Fit":
        """This fit as one of its waves sees it.

        Parameters
        ----------
        wave : str or int, optional
            Such as ``"P3/2"``, or ℓ. It may be left out if there is only one.

        Returns
        -------
        Fit
            With the same parameters, and the data of that wave. Its `potential` includes the
            spin-orbit term. Errors of the parameters come from the whole fit, not from this part.
        """
        name = wave_among(wave, self.waves)
        return self._parts[name] if self._parts else self

    @cached_property
    def _parts(self) -> dict[str, "Fit"]:
        if len(self.waves) == 1 and self.family.spin_orbit is None:
            return {}
        parts = {}
        for name, rows in self.data.rows.items():
            data = self.data.in_wave(name)
            family, phases = self.family.in_wave(name), self.phases[rows]
            parts[name] = replace(
                self, family=family, data=data, phases=phases, alternatives=(), tried=()
            )
        return parts

    @property
    def wave(self) -> str | None:
        """The name of the only wave, if it was given or was chosen from the data."""
        return None if len(self.waves) > 1 or self.waves[0].isdecimal() else self.waves[0]

    @property
    def ell(self) -> int:
        """The orbital angular momentum of the only wave."""
        return orbital_momentum(self._only_wave())

    def _only_wave(self) -> str:
        if len(self.waves) > 1:
            raise ValueError(f"The fit has the waves {self.waves}; choose one with in_wave.")
        return self.waves[0]

    @property
    def potential(self) -> Callable[[ArrayLike], FloatArray]:
        """The central nuclear potential, as a function from r in fm to V in MeV."""
        return self.family.potential(self.values)

    @property
    def spin_orbit(self) -> Callable[[ArrayLike], FloatArray] | None:
        """The factor V_so of ℓ·s, as a function from r in fm to MeV, if the family has one."""
        if self.family.spin_orbit is None:
            return None
        return replace(self.family, function=self.family.spin_orbit).potential(self.values)

    @property
    def parameters(self) -> dict[str, float]:
        """The parameters by name."""
        return dict(zip(self.family.parameters, self.values.tolist(), strict=True))

    @property
    def offset(self) -> float:
        """The multiple of 180° by which the potential's first phase exceeds the one in the data."""
        first = self.data.rows[self._only_wave()].start
        return 180.0 * round((self.phases[first] - self.data.delta[first]) / 180)

    def predict(self, e_lab: ArrayLike) -> FloatArray:
        """Continuous phases in degrees at any energies, on the branch of the first data point."""
        potential = self.in_wave(self._only_wave()).potential
        phases = phase_shifts(potential, self.system, e_lab, self.ell)
        return phases - convention_shift(self.convention, self.ell, e_lab) - self.offset

    def solver(self, e_lab: ArrayLike) -> TableSolver:
        """A function from any parameters of this family to their phases at `e_lab`."""
        family = self.family.in_wave(self._only_wave())
        return TableSolver(family, self.system, e_lab, self.ell, self.convention)

    def pulls(self, family: Family | None = None) -> Callable[[ArrayLike], FloatArray]:
        """The residuals of any potential, whose squares add up to −2 ln(likelihood).

        Parameters
        ----------
        family : Family, optional
            By default that of the fit.

        Returns
        -------
        callable
            From parameters of shape ``(..., n_parameters)`` to ``(..., n_data)``: the model's
            phases minus the data, whitened and divided by `error_scale`, and then the
            constraints. The data are held on the branch of this fit, so a deeper potential does
            not match. NaN if it cannot be solved.
        """
        model = Predictions(family or self.family, self.system, self.data, self.convention)
        target, scale = nearest_branch(self.data.delta, self.phases), self.error_scale

        def pulls(values: ArrayLike) -> FloatArray:
            phases = self.data.whiten(model.phases(values) - target) / scale
            return np.concatenate([phases, model.constraint_pulls(values)], axis=-1)

        return pulls

    @cached_property
    def constraint_pulls(self) -> FloatArray:
        """The potential's value minus the measured one, in errors, for each constrained number."""
        if not self.data.constraints:
            return np.empty(0)
        return Predictions(self.family, self.system, self.data).constraint_pulls(self.values)

    @property
    def n_data(self) -> int:
        """The number of phases, plus that of the numbers in the constraints."""
        return self.phases.size + sum(known.size for known in self.data.constraints)

    @property
    def mse(self) -> float:
        """The mean squared difference from the data in deg², modulo 180°."""
        return float(np.mean(fold(self.phases - self.data.delta) ** 2))

    @cached_property
    def cost(self) -> float:
        """The χ² that was minimised, with errors of 1° if the data have none."""
        residuals = self.data.residuals(self.phases)
        return float(np.sum(residuals**2) + np.sum(self.constraint_pulls**2))

    @property
    def chi2(self) -> float:
        """χ², summed over the points and the constraints. NaN if the data have no errors."""
        return self.cost if self.data.has_errors else np.nan

    @property
    def dof(self) -> int:
        """The degrees of freedom, which are the points minus the parameters."""
        return self.n_data - self.values.size

    @property
    def scatter(self) -> float:
        """√(cost/dof), the factor by which the errors would have to grow to explain the data."""
        return float(np.sqrt(self.cost / self.dof))

    def _passes(self, chance: float, share: float) -> bool:
        if self.data.has_errors:
            return bool(chdtrc(self.dof, self.cost) >= chance)
        size = np.sqrt(np.mean(fold(self.data.delta) ** 2))
        return bool(self.scatter <= share * size + _SOLVER_ERROR)

    @property
    def good_fit(self) -> bool:
        """Whether noise gives so large a χ² at least one time in 20.

        Without errors: whether the scatter is within 0.5% of the size of the phases.
        """
        return self._passes(_GOOD_CHANCE, _GOOD_SHARE)

    @property
    def poor_fit(self) -> bool:
        """Whether noise gives so large a χ² less than one time in 1,000.

        Without errors: whether the scatter exceeds 5% of the size of the phases.
        """
        return not self._passes(POOR_CHANCE, _POOR_SHARE)

    @property
    def error_scale(self) -> float:
        """The factor on the phases' errors: `scatter` if absent or if the fit is poor, else 1."""
        errors_hold = self.data.has_errors and not self.poor_fit
        return 1.0 if errors_hold else max(self.scatter, _SOLVER_ERROR)

    @cached_property
    def binding_energies(self) -> FloatArray:
        """Those of the `bound_states`, in MeV, the deepest first."""
        if self._parts:
            levels = np.concatenate([part.binding_energies for part in self._parts.values()])
            return np.sort(levels)[::-1]
        if not self.bound_states:
            return np.empty(0)
        return binding_energies(self.potential, _without_atomic_levels(self.system), self.ell)

    @cached_property
    def too_deep(self) -> bool:
        """Whether a state is bound by over the reduced mass, beyond Schrödinger's equation."""
        if self._parts:
            return any(part.too_deep for part in self._parts.values())
        limit = self.system.reduced_mass
        return count_bound_states(self.potential, self.system, self.ell, limit) > 0

    @cached_property
    def bound_states(self) -> int:
        """How many bound states the potential has in the fitted waves.

        Under an attractive Coulomb force the atomic levels are not counted.
        """
        if self._parts:
            return sum(part.bound_states for part in self._parts.values())
        return count_bound_states(self.potential, self.system, self.ell)

    @cached_property
    def covariance(self) -> FloatArray:
        """The covariance of the parameters if the phases were linear in them.

        A direction that the data leave free gets the spread of the bounds. `sample_posterior`
        needs neither approximation.
        """
        span = self.family.upper - self.family.lower
        # Finite differences over 1e-7 of each range, towards the middle of the bounds.
        steps = np.diag(np.where(self.values > self.family.lower + span / 2, -1e-7, 1e-7) * span)
        pulls = self.pulls()
        slope = (pulls(self.values + steps) - pulls(self.values)).T / np.diag(steps) * span
        _, size, axes = np.linalg.svd(np.nan_to_num(slope), full_matrices=False)
        prior_precision = 12  # A uniform prior on [0, 1] has the variance 1/12.
        return (axes.T / (size**2 + prior_precision)) @ axes * np.outer(span, span)

    @property
    def errors(self) -> dict[str, float]:
        """The standard error of each parameter, from `covariance`."""
        spread = np.sqrt(np.diag(self.covariance)).tolist()
        return dict(zip(self.family.parameters, spread, strict=True))

    @property
    def at_bounds(self) -> tuple[str, ...]:
        """The parameters that ended on a bound of the family."""
        share = (self.values - self.family.lower) / (self.family.upper - self.family.lower)
        names = zip(self.family.parameters, share, strict=True)
        return tuple(name for name, x in names if not 1e-6 < x < 1 - 1e-6)

    def _quality(self) -> dict[str, object]:
        score = {"χ²": self.chi2} if self.data.has_errors else {}
        return score | {"MSE (deg²)": self.mse, "bound states": self.bound_states}

    def solutions(self) -> pd.DataFrame:
        """This fit and its alternatives, one to a row."""
        units = zip(self.family.parameters, self.family.units, strict=True)
        headers = [f"{name} ({unit})" if unit else name for name, unit in units]
        fits = (self, *self.alternatives)
        rows = [dict(zip(headers, fit.values, strict=True)) | fit._quality() for fit in fits]
        return pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1, name="solution"))

    @property
    def candidates(self) -> pd.DataFrame:
        """The families that were tried, one to a row."""
        rows = [
            {"family": fit.family.name, "parameters": fit.values.size}
            | fit._quality()
            | {"good fit": fit.good_fit}
            for fit in self.tried
        ]
        return pd.DataFrame(rows).set_index("family")

    @property
    def by_wave(self) -> pd.DataFrame:
        """How well each wave is described, one to a row, as if all errors were independent."""
        parts = [self.in_wave(wave) for wave in self.waves]
        rows = [{"points": part.phases.size} | part._quality() for part in parts]
        return pd.DataFrame(rows, index=pd.Index(self.waves, name="wave"))

    def summary(self) -> str:
        """Which family was chosen, how well it fits, and what to beware of, in plain words."""
        score = f"χ² = {self.chi2:.1f}" if self.data.has_errors else f"MSE = {self.mse:.3g} deg²"
        n, states = self.values.size, self.bound_states
        data = f"{self.phases.size} points"
        if len(self.waves) > 1:
            data += f" in {len(self.waves)} waves"
        if known := len(self.data.constraints):
            data += f" and {known} constraint{'s' * (known > 1)}"
        words = [
            f"The {self.family.name} potential, with {n} free parameter{'s' * (n > 1)}, has "
            f"{score} on {data}, and {states or 'no'} bound "
            f"state{'s' * (states != 1)}."
        ]
        if len(self.tried) > 1:
            reason = (
                "the simplest that fits well without needless bound states"
                if self.good_fit
                else "the best compromise between fit, bound states and number of parameters"
            )
            words.append(f"Of the {len(self.tried)} families tried, it is {reason}.")
        words += self.notes
        if self.too_deep:
            words.append("Its deepest state is bound by more than the reduced mass: unphysical.")
        if self.poor_fit:
            words.append(
                "This is a poor fit: the potential does not describe the data. Check the system, "
                "the wave, the frame of the energies and the errors, or try another family."
            )
            if len(self.waves) > 1:
                words.append("The waves may also need different potentials: fit each alone.")
        if self.at_bounds:
            words.append(f"Wider bounds on {' and '.join(self.at_bounds)} may fit better.")
        if others := len(self.alternatives):
            verb = "potentials fit" if others > 1 else "potential fits"
            words.append(f"{others} clearly different {verb} about as well.")
        return " ".join(words)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value:.5g}" for name, value in self.parameters.items())
        return (
            f"Fit({self.family.name}: {values}; mse={self.mse:.3g}, chi2={self.chi2:.3g}, "
            f"poor_fit={self.poor_fit}, {len(self.alternatives)} alternatives)"
        )
