"""Phase shifts of many members of one family: for fits, samplers and training sets."""

import math
from contextlib import suppress

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.jit import compiled
from nucbook.scattering.family import Family, Potential
from nucbook.scattering.solver import mesh
from nucbook.scattering.solver.mesh import PANELS, ConvergenceError, UndefinedPotentialError
from nucbook.scattering.solver.phases import (
    TOLERANCE,
    Matching,
    checked_ell,
    converged_phases,
    wave_numbers,
)
from nucbook.scattering.systems import System

# A potential that needs more halvings or more steps than these gets a mesh of its own.
_LEVELS, _SHARED_STEPS = 7, 100_000
# Values of V computed at once: few enough to stay in the processor's cache.
_BLOCK = 64_000
# Each worker gets an equal share of the rows, in jobs between these sizes.
_ROWS_PER_JOB = (500, 5_000)


@compiled()
def _panels_in_range(edges: FloatArray, v: FloatArray, weight: float) -> np.ndarray:
    """How many panels to keep, for each row of V at their edges."""
    counts = np.empty(v.shape[0], np.int64)
    for row in range(counts.size):
        counts[row] = mesh.panels_in_range(edges, v[row, :-1], v[row, 1:], weight)
    return counts


class FamilySolver:
    """Solves members of one family again and again, with the meshes prepared once.

    Calling it with parameters of shape ``(..., n_parameters)`` gives phases in degrees of shape
    ``(..., n_energies)``, as accurate as those of `phase_shifts`. A member that cannot be solved
    gives NaN, so that a search can step over it. No member's phases depend on the others.

    Parameters
    ----------
    family : Family
        The formula of the potentials.
    system : System
        The two particles.
    e_lab : array_like
        Laboratory energies in MeV.
    ell : int
        The orbital angular momentum.

    Examples
    --------
    >>> from nucbook.scattering import NP, malfliet_tjon
    >>> solve = FamilySolver(malfliet_tjon(NP), NP, [1, 350])
    >>> solve([123.095, 30.344, 2.285]).round(1)
    array([61.4, -8.3])
    """

    def __init__(self, family: Family, system: System, e_lab: ArrayLike, ell: int = 0) -> None:
        self._k = wave_numbers(system, e_lab)
        self.family, self.system, self.ell = family, system, checked_ell(ell, system)
        free = mesh.Panels(PANELS, *np.zeros((2, PANELS.size - 1)))
        self._steps = free.steps(system, self.ell, self._k.max() ** 2)
        self._weight = 1 / (system.hbar2_over_2m * self._k.min())
        self._outputs = self._k.size
        self._meshes: dict[tuple[int, int], Matching] = {}

    def __call__(self, values: ArrayLike) -> FloatArray:
        sets = self.family.checked(values)
        rows = sets.reshape(-1, sets.shape[-1])
        phases = self._unsolved(rows)
        if self.family.smooth:
            with np.errstate(all="ignore"):
                at_edges = np.ascontiguousarray(self._potentials(PANELS, rows), float)
                reach = _panels_in_range(PANELS, at_edges, self._weight)
                # Those that matter even in the last panel are left to the general solver.
                for n in set(reach.tolist()) - {self._steps.size}:
                    group = reach == n
                    phases[group] = self._on_shared_meshes(rows[group], n)
        for i in np.flatnonzero(np.isnan(phases[:, 0])):
            with suppress(ConvergenceError, UndefinedPotentialError):
                phases[i] = self._on_own_mesh(self.family.potential(rows[i]))
        return phases.reshape(*sets.shape[:-1], self._outputs)

    def _unsolved(self, rows: FloatArray) -> FloatArray:
        return np.full((len(rows), self._outputs), np.nan)

    def _on_own_mesh(self, potential: Potential) -> FloatArray:
        return np.degrees(converged_phases(potential, self.system, self._k, self.ell)[0])

    def _potentials(self, r: FloatArray, rows: FloatArray) -> FloatArray:
        v = np.asarray(self.family.function(r, *rows.T[:, :, None]))
        if v.shape != (len(rows), r.size):
            raise ValueError(
                f"{self.family.name} does not broadcast its parameters against r; "
                "make it with smooth=False."
            )
        return mesh.with_charge_size(v, r, self.system)

    def _on_shared_meshes(self, rows: FloatArray, n_panels: int) -> FloatArray:
        """Halve the steps until each row has converged. Rows that never do are NaN."""
        phases = self._unsolved(rows)
        pending, previous = np.arange(len(rows)), self._on_mesh(rows, n_panels, 0)
        for level in range(1, _LEVELS):
            current = self._on_mesh(rows[pending], n_panels, level)
            done = np.abs(current - previous).max(axis=1) < TOLERANCE
            phases[pending[done]] = current[done]
            if done.all():
                break
            pending, previous = pending[~done], current[~done]
        return np.degrees(phases)

    def _on_mesh(self, rows: FloatArray, n_panels: int, level: int) -> FloatArray:
        if (n_panels, level) not in self._meshes:
            steps = self._steps[:n_panels]
            if steps.sum() * 2**level > _SHARED_STEPS:
                return self._unsolved(rows)
            edges = mesh.subdivide(PANELS[: n_panels + 1], steps, 2**level)
            self._meshes[n_panels, level] = Matching(edges, self.system, self.ell, self._k)
        matching, unit = self._meshes[n_panels, level], self.system.hbar2_over_2m
        block = 1 + _BLOCK // matching.r.size
        blocks = (rows[i : i + block] for i in range(0, len(rows), block))
        potentials = (self._potentials(matching.r, each) for each in blocks)
        return np.concatenate([matching.phases(v, unit) for v in potentials])


def batch_phase_shifts(
    family: Family,
    values: ArrayLike,
    system: System,
    e_lab: ArrayLike,
    ell: int = 0,
    n_jobs: int = -1,
) -> FloatArray:
    """The phase shifts of many potentials, computed on all cores.

    Parameters
    ----------
    family : Family
        The formula of the potentials.
    values : array_like
        Their parameters, of shape (n_potentials, n_parameters).
    system : System
        The two particles.
    e_lab : array_like
        Laboratory energies in MeV.
    ell : int
        The orbital angular momentum.
    n_jobs : int
        The number of joblib workers. The result does not depend on it.

    Returns
    -------
    numpy.ndarray
        Degrees, of shape (n_potentials, n_energies).

    Raises
    ------
    ConvergenceError
        If any of the potentials cannot be solved.
    """
    rows = family.checked(values)
    if rows.ndim != 2 or not len(rows):
        raise ValueError(f"values has the shape {rows.shape}; give one row for each potential.")
    solve = FamilySolver(family, system, e_lab, ell)
    size = np.clip(math.ceil(len(rows) / effective_n_jobs(n_jobs)), *_ROWS_PER_JOB)
    jobs = (delayed(solve)(rows[i : i + size]) for i in range(0, len(rows), size))
    phases = np.concatenate(Parallel(n_jobs=n_jobs, prefer="threads")(jobs))
    failed = np.flatnonzero(np.isnan(phases[:, 0]))
    if failed.size:
        raise ConvergenceError(
            f"{failed.size} of {len(rows)} potentials could not be solved. The first is row "
            f"{failed[0]}, {rows[failed[0]].tolist()}; give it to phase_shifts to learn why."
        )
    return phases
