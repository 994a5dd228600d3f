"""What the members of a family predict for all the data of a fit: waves and constraints."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Family, Potential
from nucbook.scattering.fitting.constraints import Constraint
from nucbook.scattering.fitting.measurements import Measurements
from nucbook.scattering.solver import mesh
from nucbook.scattering.solver.batch import FamilySolver
from nucbook.scattering.solver.electromagnetic import electromagnetic_shift
from nucbook.scattering.solver.observables import radial_term
from nucbook.scattering.solver.phases import converged_phases
from nucbook.scattering.systems import System
from nucbook.scattering.wave_names import orbital_momentum

# Work is counted in steps of the solver at one energy. Evaluating V for a step costs about as much
# as the first number; preparing a call, or a mesh for one potential, as much as the others.
_POTENTIAL_COST, _CALL_COST, _OWN_MESH_COST = 25, 30_000, 300_000
# The outer waves of a new mesh cost this much for each unit of ℓ + η, of which so many count.
_OUTER_COST, _OUTER_UNITS = 300, 1_000


@dataclass
class Budget:
    """The work that a search has left. Unlike a clock, it ends alike on every machine."""

    left: float
    ran_out: bool = False

    def spend(self, work: float) -> bool:
        """Take `work` from what is left, if there is so much."""
        if work > self.left:
            self.ran_out = True
            return False
        self.left -= work
        return True


@lru_cache(maxsize=16)
def _s_wave_shift(e_lab: tuple[float, ...]) -> FloatArray:
    return electromagnetic_shift(e_lab)


def convention_shift(convention: str, ell: int, e_lab: ArrayLike) -> FloatArray:
    """Degrees by which phases relative to Coulomb waves exceed those in `convention`.

    Beyond the S wave the two conventions agree to well within the errors of any table.
    """
    if convention == "coulomb" or ell > 0:
        return np.zeros(np.shape(e_lab))
    return _s_wave_shift(tuple(np.ravel(e_lab))).reshape(np.shape(e_lab))


class TableSolver(FamilySolver):
    """A `FamilySolver` in the `convention` of a table. What exceeds its `budget` gives NaN."""

    def __init__(
        self,
        family: Family,
        system: System,
        e_lab: ArrayLike,
        ell: int,
        convention: str = "coulomb",
        budget: Budget | None = None,
    ) -> None:
        super().__init__(family, system, e_lab, ell)
        self._shift, self._budget = convention_shift(convention, ell, e_lab), budget
        units = np.minimum(ell + np.abs(system.sommerfeld(e_lab)), _OUTER_UNITS)
        self._outer_cost = _OUTER_COST * units.sum()

    def __call__(self, values: ArrayLike) -> FloatArray:
        return super().__call__(values) - self._shift

    def _affords(self, rows: int, steps: float, overhead: float) -> bool:
        work = rows * steps * (self._k.size + _POTENTIAL_COST) + overhead
        return self._budget is None or self._budget.spend(work)

    def _on_mesh(self, rows: FloatArray, n_panels: int, level: int) -> FloatArray:
        is_new = (n_panels, level) not in self._meshes  # It then solves for no potential, too.
        steps = self._steps[:n_panels].sum() * 2**level
        if self._affords(len(rows) + is_new, steps, _CALL_COST + is_new * self._outer_cost):
            return super()._on_mesh(rows, n_panels, level)
        return self._unsolved(rows)

    def _on_own_mesh(self, potential: Potential) -> FloatArray:
        # A smooth potential gets here only if it is so violent that no search should follow it.
        is_violent = self._budget is not None and self.family.smooth
        steps = self._steps[mesh.PANELS[1:] < 20].sum()
        if is_violent or not self._affords(6, steps, _OWN_MESH_COST + 3 * self._outer_cost):
            return np.full(self._outputs, np.nan)
        return super()._on_own_mesh(potential)


class _ConstraintSolver(FamilySolver):
    """Gives the pulls of one constraint in place of phases."""

    def __init__(self, family: Family, system: System, e_lab: float, known: Constraint) -> None:
        super().__init__(family, system, e_lab, orbital_momentum(known.wave or 0))
        self._known, self._outputs = known, known.size

    def _on_shared_meshes(self, rows: FloatArray, n_panels: int) -> FloatArray:
        edges = mesh.subdivide(mesh.PANELS[: n_panels + 1], self._steps[:n_panels], 2)
        r = mesh.gauss_points(edges)
        u = self._potentials(r, rows) / self.system.hbar2_over_2m
        terms = np.minimum(u + mesh.barrier(r, self.system, self.ell), mesh.WALL)
        return np.array([self._known.pulls(edges, q, self.system, self.ell) for q in terms])

    def _on_own_mesh(self, potential: Potential) -> FloatArray:
        _, edges = converged_phases(potential, self.system, self._k, self.ell)
        q = radial_term(potential, self.system, self.ell, edges)
        return np.array(self._known.pulls(edges, q, self.system, self.ell))


class Predictions:
    """Solves members of one family for all of `data`, with the meshes prepared once.

    Its methods take parameters of shape ``(..., n_parameters)``, and give NaN for a member that
    cannot be solved, or that the `budget` cannot pay for.
    """

    def __init__(
        self,
        family: Family,
        system: System,
        data: Measurements,
        convention: str = "coulomb",
        budget: Budget | None = None,
    ) -> None:
        self.family, self.system, self.data = family, system, data
        self._convention, self._budget = convention, budget
        self._waves = []
        for wave, rows in data.rows.items():
            ell, e_lab = orbital_momentum(wave), data.e_lab[rows]
            solver = TableSolver(family.in_wave(wave), system, e_lab, ell, convention, budget)
            self._waves.append(solver)
        self._constraints = [
            _ConstraintSolver(family.in_wave(known.wave or 0), system, data.e_lab.max(), known)
            for known in data.constraints
        ]

    def for_data(self, data: Measurements) -> "Predictions":
        """The same family, system and budget, for other data."""
        return Predictions(self.family, self.system, data, self._convention, self._budget)

    def phases(self, values: ArrayLike) -> FloatArray:
        """Degrees on Levinson's branch, for each row of the data."""
        return np.concatenate([solve(values) for solve in self._waves], axis=-1)

    def constraint_pulls(self, values: ArrayLike) -> FloatArray:
        """Model minus measurement, in errors, for each number in the constraints."""
        none = np.empty((*np.shape(values)[:-1], 0))
        return np.concatenate([none, *(solve(values) for solve in self._constraints)], axis=-1)

    def residuals(self, values: ArrayLike) -> FloatArray:
        """The terms whose squares add up to χ²: the phases modulo 180°, then the constraints."""
        phases = self.data.residuals(self.phases(values))
        return np.concatenate([phases, self.constraint_pulls(values)], axis=-1)
