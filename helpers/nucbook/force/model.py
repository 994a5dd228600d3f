"""A force between two nucleons, and all that follows from it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import eigvals_banded
from scipy.linalg.lapack import dpbtrf

from nucbook.arrays import FloatArray
from nucbook.force.objective import Objective
from nucbook.force.observables import Observables
from nucbook.force.solver import Solver, bar_phases, checked_energies
from nucbook.force.terms import CONSTANTS, Interaction
from nucbook.force.waves import J_MAX, PAIRS, channels, find_wave, pair
from nucbook.io.storage import Format
from nucbook.scattering.family import Potential
from nucbook.scattering.solver.coupled import Deuteron, deuteron

FORMAT = Format("nucbook force", 1, "force", max_bytes=2_000_000)

_REFINEMENT = 4  # Phases are then good to about 1e-4 degrees.


@dataclass(frozen=True, eq=False)
class Force(Interaction):
    """One potential for all waves of np, pp and nn. ``Force()`` is the pion's exchange alone.

    Attributes
    ----------
    terms : tuple of OperatorTerm
        What is added to the pion.
    cutoff : float
        c in fm⁻², of the factor 1 − exp(−cr²) that switches the pion off at the origin.
    radius : float
        R in fm, of the Gaussian shapes in ρ = r/R.
    coupling : float
        The pion's f².
    neutral_mass : float
        Of the neutral pion, in MeV/c².
    charged_mass : float
        Of the charged pions, in MeV/c².
    free : tuple of str
        Which of these five constants are fitted, besides the strengths.
    covariance : numpy.ndarray or None
        Of `parameters`, from the errors of the data. It takes the choice of terms as given.
    fitted_to : str
        What data it was fitted to.
    """

    covariance: FloatArray | None = field(default=None, repr=False)
    fitted_to: str = ""
    FAMILY: ClassVar[str] = "gaussian"  # The set of shapes, as a saved file names it.

    def all_phases(
        self, system: str, e_lab: ArrayLike, j_max: int = J_MAX
    ) -> dict[str, FloatArray]:
        """The `phases` of every wave up to `j_max`, by name, as `Observables` takes them."""
        energies = checked_energies(system, e_lab)
        if j_max not in range(J_MAX + 1):
            raise ValueError(f"j_max is {j_max!r}; it must be a whole number from 0 to {J_MAX}.")
        solver = Solver(system, energies.ravel(), int(j_max), _REFINEMENT)
        t = solver.t_matrix(self.components(system, solver.r))
        degrees = np.degrees(bar_phases(system, int(j_max), t, energies.ravel()))
        return dict(zip(solver.names, degrees.T.reshape(-1, *energies.shape), strict=True))

    def phases(self, system: str, wave: str, e_lab: ArrayLike) -> FloatArray:
        """The nuclear bar phase of one wave, in the convention of the published tables.

        Parameters
        ----------
        system : {"np", "pp", "nn"}
            For pp the phase is relative to waves that feel the electromagnetic force.
        wave : str
            Such as ``"3S1"``; ``"E1"`` is the mixing angle for J = 1.
        e_lab : array_like
            Laboratory energies in MeV, up to 350.

        Returns
        -------
        numpy.ndarray
            Degrees, within ±90°; but ³S₁ below 50 MeV lies between 0° and 180°.
        """
        name, channel = find_wave(system, wave)
        return self.all_phases(system, e_lab, channel.j)[name]

    def observable(
        self, system: str, observable: ArrayLike, e_lab: ArrayLike, theta: ArrayLike = np.nan
    ) -> FloatArray:
        """What an experiment would measure, with all electromagnetic terms.

        Parameters
        ----------
        system : {"np", "pp", "nn"}
        observable : str
            Such as ``"dsg"``, ``"p"`` or ``"sgt"``; `Observables` lists them.
        e_lab : array_like
            Laboratory energies in MeV, up to 350.
        theta : array_like
            Centre-of-mass angles in degrees, broadcast against the energies.

        Returns
        -------
        numpy.ndarray
            In mb/sr for ``"dsg"``, mb for total cross sections and fm for ``"asl"``.
        """
        points = Observables(system, observable, e_lab, theta)
        return points.from_phases(self.all_phases(system, points.energies))

    def chi2(self, data: pd.DataFrame) -> float:
        """χ² against measurements, or against a table of phases.

        Each set is scaled by its best normalisation, which counts as a datum. As in the Granada
        analysis, one that is over three of its errors from 1 is left free, and does not count.

        Parameters
        ----------
        data : pandas.DataFrame
            As for `fit_force`.

        Returns
        -------
        float
        """
        return Objective(data, self).report(self)[0]

    def n_data(self, data: pd.DataFrame) -> int:
        """How many data `chi2` sums over: the points, and the normalisations that count."""
        return Objective(data, self).report(self)[1]

    def deuteron(self) -> Deuteron:
        """The bound state of ³S₁-³D₁, from `nucbook.scattering.deuteron`."""

        def part(weights: list[list[float]]) -> Potential:
            return lambda r: np.sum(self.matrix("np", "3S1", r) * weights, axis=(-2, -1))

        # Any symmetric matrix is V_C + V_T S₁₂ + V_LS L·S = [[C, √8 T], [√8 T, C − 2T − 3 LS]].
        tensor = 1 / np.sqrt(8)
        spin_orbit = [[1 / 3, -2 * tensor / 3], [0, -1 / 3]]
        return deuteron(part([[1, 0], [0, 0]]), part([[0, tensor], [0, 0]]), part(spin_orbit))

    def bound_states(
        self, system: str = "np", j_max: int = J_MAX, below: float = 0.0
    ) -> list[tuple[str, float]]:
        """The lowest wave and the rough energy of each state `below` an energy, in MeV.

        The Coulomb force is left out, and a state bound by under about 0.1 MeV is missed.
        """
        step, found = 0.04, []  # fm, of finite differences in a box
        r, kinetic = np.arange(step, 30, step), pair(system).hbar2_over_2m
        components = self.components(system, r)
        components[:, 1] += kinetic / r**2  # The barrier is one more term in L².
        for channel in channels(system, j_max):
            n = len(channel.ells)
            v = np.tensordot(components[channel.sector], channel.operators, (0, 0))
            bands = np.zeros((n + 1, r.size, n))
            bands[1, :, 0] = v[:, 0, -1]
            bands[0] = v.diagonal(0, 1, 2) + 2 * kinetic / step**2 - below
            bands[n] = -kinetic / step**2
            hamiltonian = bands.reshape(n + 1, -1)
            # Cholesky's factorisation is quick, and fails only if there is a negative eigenvalue.
            if dpbtrf(hamiltonian, lower=True)[1]:
                levels = eigvals_banded(hamiltonian, True, select="v", select_range=(-1e12, 0))
                found += [(channel.waves[0], float(level + below)) for level in levels]
        return found

    def sample(self, n: int, random_state: int = 0) -> list[Self]:
        """`n` forces with the same terms, drawn from the Gaussian of `covariance`."""
        if self.covariance is None:
            raise ValueError("This force has no covariance; `refit_force` gives it one.")
        rng = np.random.default_rng(random_state)
        draws = rng.multivariate_normal(self.parameters, self.covariance, n, method="cholesky")
        return [self.with_parameters(values) for values in draws]

    def table(self, r: ArrayLike | None = None, j_max: int = 4) -> pd.DataFrame:
        """V(r) in every channel, for use in another program.

        Parameters
        ----------
        r : array_like, optional
            Radii in fm; by default every 0.04 fm to 14 fm.
        j_max : int
            The highest J.

        Returns
        -------
        pandas.DataFrame
            MeV, indexed by r, with columns such as ``"np 3S1"``. ``"np E1"`` is the element that
            couples ³S₁ to ³D₁. The Coulomb force of point charges is not included.
        """
        radii = np.arange(1, 351) / 25 if r is None else np.ravel(r)
        columns = {
            f"{system} {wave}": self.matrix(system, channel, radii)[:, i, j]
            for system in PAIRS
            for channel in channels(system, j_max)
            for wave, (i, j) in zip(channel.waves, [(0, 0), (1, 1), (0, 1)], strict=False)
        }
        return pd.DataFrame(columns, index=pd.Index(radii, name="r"))

    def save(self, path: str | Path) -> Path:
        """Write a JSON file for `load_force`, and return its path. No file is ever replaced."""
        content = {
            "family": self.FAMILY,
            "fitted_to": self.fitted_to,
            "terms": [term._asdict() for term in self.terms],
            "constants": {name: getattr(self, name) for name in CONSTANTS},
            "free": self.free,
            "covariance": None if self.covariance is None else self.covariance.tolist(),
        }
        return FORMAT.save(path, content)
