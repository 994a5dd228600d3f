"""χ² of a force against measurements or phases, its derivatives, and its minimum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from scipy.linalg import lu_factor, lu_solve

from nucbook.arrays import ComplexArray, FloatArray, IntArray
from nucbook.force.measurements import Normalisations, checked
from nucbook.force.observables import Observables
from nucbook.force.solver import Solver, bar_phases, mesh
from nucbook.force.terms import Interaction, OperatorTerm, weights
from nucbook.force.waves import J_MAX, OPERATORS, channels, find_wave, wave_names
from nucbook.jit import compiled
from nucbook.scattering.fitting.measurements import fold
from nucbook.scattering.systems import NP

T = TypeVar("T", bound=Interaction)

#: Waves above this J feel the pion alone, to far better than any measurement.
J_SOLVED = 8

#: A set whose normalisation adds more than this to χ² is floated when χ² is reported.
NORM_LIMIT = 9

# The data hardly see the core, so a weak prior keeps it finite: a component of this size in MeV,
# over one fm, adds 1 to χ². Quadratic operators get less, since their matrix elements are larger.
_PRIOR_SIZES = np.array([1000, 300, 1000, 1000, 300])
_EXISTING = sum(weights("np", operator, "all") for operator in OPERATORS) > 0

# Those operators could also dig deep wells behind the barrier of high waves, unseen. So beyond
# a depth of 100 MeV the potential may cancel 70% of the barrier; each 5% more is a residual of 1.
_FREE_DEPTH, _SHARE, _SHARE_ERROR = 100.0, 0.7, 0.05
_GUARDED = [c for c in channels("np", 41) if c.j <= 13 or c.j in (20, 21, 40, 41)]
_GUARDED_OPERATORS = np.array(
    [
        np.outer(np.eye(4)[c.sector], c.operators[:, i, i]).ravel()
        for c in _GUARDED
        for i, ell in enumerate(c.ells)
        if ell
    ]
)
_BARRIERS = NP.hbar2_over_2m * _GUARDED_OPERATORS[:, 1::5].sum(axis=1)


# The damping is the share of χ² that a step as large as the prior's sizes must gain.
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-3, 1e-7, 1e4
_ROUNDS, _STEPS = 50, 6  # The most Jacobians in a fit, and the most steps with each.
_STIFFER = 1000  # The damping of the later steps over that of the first.
_PATIENCE = 8  # A fit is given up if this many rounds like the last would not beat its rival.


def _independent(unlike: FloatArray, alike: FloatArray) -> FloatArray:
    """The components of np, and the one in which pp can differ: singlet-even, central."""
    return np.concatenate([unlike[..., _EXISTING, :], alike[..., 1, :1, :]], axis=-2)


class _Point(NamedTuple):
    force: Any
    residuals: FloatArray
    loss: float


class _Phases:
    """Tabulated phases in degrees, with the methods by which `Observables` serves the solver."""

    def __init__(self, system: str, rows: pd.DataFrame) -> None:
        self.j_max = max(find_wave(system, wave)[1].j for wave in set(rows["observable"]))
        names = wave_names(system, self.j_max)
        self._system, self._table = system, rows["value"].to_numpy()
        self._wave = np.array([names.index(wave) for wave in rows["observable"]])
        self._is_mixing = rows["observable"].str.startswith("E").to_numpy(bool)
        self.energies, self.energy = np.unique(rows["e_lab"], return_inverse=True)

    def values(self, t: ComplexArray) -> FloatArray:
        return self.linearised(t)[0]

    def linearised(self, t: ComplexArray) -> tuple[FloatArray, ComplexArray]:
        phases = bar_phases(self._system, self.j_max, t, self.energies)
        e, wave, mixing = self.energy, self._wave, self._is_mixing
        # δ = arg(1 + 2it)/2, and sin 2ε = 2t exp(−iδ₋ − iδ₊), which is real.
        slope = 1 / (1 + 2j * t[e, wave])
        rest = phases[e[mixing], wave[mixing] - np.array([[0], [1], [2]])]
        slope[mixing] = np.exp(-1j * (rest[1] + rest[2])) / np.cos(2 * rest[0])
        gradient = np.zeros((e.size, t.shape[1]), dtype=complex)
        gradient[np.arange(e.size), wave] = slope * 180 / np.pi
        return self._table + fold(np.degrees(phases[e, wave]) - self._table), gradient


@dataclass(frozen=True)
class _Part:
    """The data of one pair of nucleons."""

    system: str
    rows: IntArray
    solver: Solver
    points: Observables | _Phases


class Objective:
    """What a fit minimises: χ², plus two weak penalties on what the data cannot see.

    One penalty keeps the core finite, and the other keeps deep wells out of the high waves. All
    that does not depend on the force is worked out once.

    Parameters
    ----------
    data : pandas.DataFrame
        As for `fit_force`.
    pion : Force
        The force that gives the waves above `j_solved` their fixed values.
    refinement : int
        The mesh has 77 times this many points.
    j_solved : int
        The highest J that is solved for each force, up to 19.
    interpolate : bool
        Whether to solve at 20 energies only, and interpolate between them.

    Attributes
    ----------
    n_data : int
        The points, and the normalisations that count as data.
    """

    def __init__(
        self,
        data: pd.DataFrame,
        pion: Interaction,
        refinement: int = 2,
        j_solved: int = J_SOLVED,
        interpolate: bool = True,
    ) -> None:
        self.data = checked(data)
        self._r, h = mesh(refinement)
        scales = np.sqrt(h) / _PRIOR_SIZES[:, None] * np.ones((4, 1, 1))
        self._prior = _independent(scales, scales)
        self._parts = []
        for system, rows in self.data.groupby("system"):
            points: Observables | _Phases
            if "wave" in data:
                points = _Phases(system, rows)
                solver = Solver(system, points.energies, points.j_max, refinement, interpolate)
            else:
                points = Observables(system, rows["observable"], rows["e_lab"], rows["theta"])
                solver = Solver(system, points.energies, j_solved, refinement, interpolate)
                every = Solver(system, points.energies, J_MAX, refinement, interpolate)
                points.fix_high_waves(
                    every.t_matrix(pion.components(system, self._r)), len(solver.names)
                )
            self._parts.append(_Part(system, rows.index.to_numpy(), solver, points))
        self._systems = {"np", "pp", *(part.system for part in self._parts)}
        self._norms = Normalisations(self.data)
        self.n_data = len(self.data) + np.count_nonzero(self._norms.stiffness)
        # What an error floor of 100% means: the value itself for a cross section, 0.5 for a spin
        # observable, 20 mb for a difference of cross sections, 20° for a phase, 2 fm for a length.
        name, size = self.data["observable"], self.data["value"].abs()
        kinds = [
            name.isin(["dsg", "sgt"]),
            name.isin(["sgtt", "sgtl"]) | ("wave" in data),
            name == "asl",
        ]
        self._scales = np.select(kinds, [size, 20, 2], 0.5)

    def theory(self, force: Interaction) -> FloatArray:
        """The prediction for each row of the data."""
        return self._theory(self._components(force))

    def _components(self, force: Interaction) -> dict[str, FloatArray]:
        return {system: force.components(system, self._r) for system in self._systems}

    def _theory(self, components: dict[str, FloatArray]) -> FloatArray:
        values = np.empty(len(self.data))
        for part in self._parts:
            values[part.rows] = part.points.values(part.solver.t_matrix(components[part.system]))
        return values

    def report(self, force: Interaction, limit: float = NORM_LIMIT) -> tuple[float, int]:
        """χ² and the number of data, with each set floated whose normalisation exceeds `limit`."""
        theory, stiffness = self.theory(force), self._norms.stiffness
        residuals, _ = self._norms.fit(theory, self._norms.errors, stiffness)
        stiffness = np.where(residuals[theory.size :] ** 2 > limit, 0, stiffness)
        residuals, _ = self._norms.fit(theory, self._norms.errors, stiffness)
        return float(residuals @ residuals), theory.size + int(np.count_nonzero(stiffness))

    def _errors(self, floor: float) -> FloatArray:
        return np.sqrt(self._norms.errors**2 + (floor * self._scales) ** 2)

    def _wells(self, components: FloatArray) -> tuple[FloatArray, FloatArray, IntArray]:
        """Each guarded wave's residual, its slope by V at the worst point, and that point."""
        potentials = _GUARDED_OPERATORS @ components.reshape(20, -1)
        shares = (-potentials - _FREE_DEPTH) * self._r**2 / _BARRIERS[:, None]
        worst = shares.argmax(axis=1)
        excess = np.maximum(shares.max(axis=1) - _SHARE, 0) / _SHARE_ERROR
        # A hyperbola sets in smoothly, so that the linear model sees the limit coming.
        root = np.hypot(1, excess)
        return root - 1, -excess / root * self._r[worst] ** 2 / (_BARRIERS * _SHARE_ERROR), worst

    def residuals(self, force: Interaction, floor: float = 0.0) -> FloatArray:
        """Those of the points, the sets and the penalties, with an error `floor` such as 0.1."""
        errors = self._errors(floor)
        components = self._components(force)
        data, _ = self._norms.fit(self._theory(components), errors, self._norms.stiffness)
        prior = _independent(components["np"], components["pp"]) * self._prior
        return np.concatenate([data, prior.ravel(), self._wells(components["np"])[0]])

    def jacobian(
        self, force: Interaction, floor: float = 0.0, terms: Sequence[OperatorTerm] | None = None
    ) -> FloatArray:
        """Their derivatives by the strengths of `terms` (by default its own), and its `free`."""
        terms = force.terms if terms is None else terms
        components = self._components(force)
        slopes = {system: force.slopes(system, self._r, terms) for system in self._systems}
        n, norms = len(self.data), self._norms
        first_penalty = n + norms.varies.size
        theory = np.empty(n)
        jacobian = np.zeros((first_penalty + self._prior.size + _BARRIERS.size, len(slopes["np"])))
        for part in self._parts:
            here = components[part.system]
            theory[part.rows], gradient = part.points.linearised(part.solver.t_matrix(here))
            jacobian[part.rows] = part.solver.jacobian(
                here, slopes[part.system], gradient, part.points.energy
            )
        errors = self._errors(floor)
        _, z = norms.fit(theory, errors, norms.stiffness)
        along_z = np.append(theory / errors * norms.varies[norms.sets], norms.stiffness)
        sets = np.append(norms.sets, np.arange(z.size))
        along_z /= np.sqrt(np.bincount(sets, along_z**2) + 1e-300)[sets]
        overlaps = np.zeros((z.size, jacobian.shape[1]))
        _project(jacobian, z[norms.sets] / errors, along_z, sets, overlaps)
        prior = _independent(slopes["np"], slopes["pp"]) * self._prior
        jacobian[first_penalty : -_BARRIERS.size] = prior.reshape(len(prior), -1).T
        wells, steepness, worst = self._wells(components["np"])
        for i in np.flatnonzero(wells):
            change = slopes["np"][..., worst[i]].reshape(-1, 20) @ _GUARDED_OPERATORS[i]
            jacobian[i - _BARRIERS.size] = change * steepness[i]
        return jacobian

    def step_size(self, force: Interaction, jacobian: FloatArray) -> FloatArray:
        """The matrix that measures a step by how much it changes V, on the scale of the prior."""
        changes = jacobian[-self._prior.size - _BARRIERS.size : -_BARRIERS.size]
        # Strengths can undo a change of the constants, but only a small one. So that counts too.
        relative = np.zeros(jacobian.shape[1])
        relative[relative.size - len(force.free) :] = 1 / force.parameters[len(force.terms) :]
        return changes.T @ changes + np.diag(relative**2)

    def minimise(
        self, force: T, floor: float = 0.0, tolerance: float = 0.01, rival: float = np.inf
    ) -> tuple[T, float]:
        """Levenberg-Marquardt from `force`: the best force found, and its sum of squares.

        It stops when a round gains less than `tolerance`, or too little to catch up with `rival`.
        """
        best, damping = self._evaluated(force, floor), _FIRST_DAMPING
        for _ in range(_ROUNDS):
            start, jacobian = best, self.jacobian(best.force, floor)
            curvature, size = jacobian.T @ jacobian, self.step_size(best.force, jacobian)
            if not np.isfinite(start.loss + curvature.sum()):
                break
            curvature += np.diag(1e-13 * curvature.diagonal() + 1e-30)  # Outweighs rounding.
            # What the linear model promises for the boldest step.
            downhill = start.residuals @ jacobian
            promise = downhill @ np.linalg.solve(
                curvature + _LEAST_DAMPING * start.loss * size, downhill
            )
            if promise < max(tolerance, start.loss - rival):
                break
            while best is start and damping < _MOST_DAMPING:
                spring = damping * start.loss * size
                reached = self._descend(start, jacobian, curvature, spring, floor, tolerance)
                if reached.loss < start.loss:
                    best, damping = reached, max(damping / 10, _LEAST_DAMPING)
                else:
                    damping *= 10
            if start.loss - best.loss < max(tolerance / 3, (best.loss - rival) / _PATIENCE):
                break
        return best.force, best.loss

    def _evaluated(self, force: Interaction, floor: float) -> _Point:
        residuals = self.residuals(force, floor)
        return _Point(force, residuals, float(np.fmin(residuals @ residuals, np.inf)))

    def _descend(
        self,
        start: _Point,
        jacobian: FloatArray,
        curvature: FloatArray,
        spring: FloatArray,
        floor: float,
        tolerance: float,
    ) -> _Point:
        """The best of a few steps with one Jacobian; the matrix `spring` damps the first.

        The valleys are narrow and curved, so that step runs up a wall. The others are cheap, and
        damped so much more that they only lead back to the floor.
        """
        first, later = lu_factor(curvature + spring), lu_factor(curvature + _STIFFER * spring)
        point, best = start, start._replace(loss=np.inf)
        for _ in range(_STEPS):
            pull = point.residuals @ jacobian
            step = lu_solve(first if point is start else later, pull)
            values = point.force.parameters - step
            enough = max(tolerance, (start.loss - point.loss) / 20)
            if point is not start and step @ pull < enough:
                break
            if (values[len(start.force.terms) :] <= 0).any():  # The constants are all positive.
                break
            point = self._evaluated(start.force.with_parameters(values), floor)
            if not point.loss < best.loss:
                break
            best = point
        return best


@compiled("contract")
def _project(
    jacobian: FloatArray,
    factors: FloatArray,
    along_z: FloatArray,
    sets: IntArray,
    overlaps: FloatArray,
) -> None:
    """Scale the points' rows by `factors`, and remove what refitting each set's Z would undo.

    `along_z` has length 1 within each set. `overlaps`, zero at first, has a row for each.
    """
    columns = jacobian.shape[1]
    for i in range(factors.size):
        for j in range(columns):
            jacobian[i, j] *= factors[i]
            overlaps[sets[i], j] += along_z[i] * jacobian[i, j]
    for i in range(sets.size):
        for j in range(columns):
            jacobian[i, j] -= along_z[i] * overlaps[sets[i], j]
