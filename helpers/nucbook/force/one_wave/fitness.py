"""The χ² of a formula against phase shifts: its value, its minimum, and its linearisation."""

import copy
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import leastsq

from nucbook.arrays import FloatArray
from nucbook.force.one_wave.formula import ForceFormula, Term
from nucbook.force.one_wave.shapes import has_constant, inverse, shapes
from nucbook.scattering.solver.phases import FixedMesh
from nucbook.scattering.systems import System
from nucbook.symbolic.expression.trees import Node, size

# One mesh, good to about 0.001° for nucleons up to 350 MeV, serves every formula. Those that the
# search returns are solved again with full accuracy.
_EDGES = np.concatenate(
    [
        np.geomspace(1e-4, 0.02, 4, endpoint=False),
        np.geomspace(0.02, 0.5, 12, endpoint=False),
        np.arange(0.5, 2, 0.125),
        np.geomspace(2, 7, 12, endpoint=False),
        np.linspace(7, 25, 21),
    ]
)
_mesh = functools.cache(lambda: FixedMesh(_EDGES))  # On first use, since it runs compiled code.
# The ranges in fm and the values of b at which a new term is first tried.
_RADII, _CONSTANTS = np.geomspace(0.1, 6, 50), np.geomspace(0.03, 1000, 7)

# The optimiser moves asinh(strength / 1 MeV) and the logarithms of the others, within these limits.
_STRONGEST, _RADIUS_LIMITS, _B_LIMITS = 1e6, (0.05, 8.0), (1e-4, 1e6)
_STEP = 1e-6  # of the finite differences in those variables
_POTENTIAL_STEP = 1e-3  # MeV, of those in V at one radius
_SHORT_SHAPE = 4  # nodes: the exponential, Gaussian, Yukawa and Woods-Saxon shapes


class _Packing:
    """The free constants of some terms, as the vector that the optimiser moves."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._terms, start, limits = terms, [], []
        for term in terms:
            start.append(np.arcsinh(term.strength))
            limits.append((-_STRONGEST, _STRONGEST))
            if not term.ratio:  # A tied radius is not a free parameter.
                start.append(np.log(term.radius))
                limits.append(_RADIUS_LIMITS)
            if has_constant(term.shape):
                start.append(np.log(term.b))
                limits.append(_B_LIMITS)
        self.start, (self._low, self._high) = np.array(start), np.array(limits).T
        self._is_strength = self._low < 0
        self._steps = _STEP * np.eye(len(start) + 1, len(start), -1)

    def _constants(self, values: FloatArray) -> FloatArray:
        constants = np.where(self._is_strength, np.sinh(values), np.exp(values))
        return np.minimum(np.maximum(constants, self._low), self._high)

    def _filled(self, constants: Iterable[Any]) -> Iterator[Term]:
        supply, radius = iter(constants), 1.0
        for shape, _, _, _, ratio in self._terms:
            strength = next(supply)
            radius = radius / ratio if ratio else next(supply)
            yield Term(shape, strength, radius, next(supply) if has_constant(shape) else 1.0, ratio)

    def formula(self, values: FloatArray) -> ForceFormula:
        return ForceFormula(tuple(self._filled(self._constants(values).tolist())))

    def _potentials(self, constants: Iterable[Any]) -> FloatArray:
        first, *others = (term(_mesh().r) for term in self._filled(constants))
        return sum(others, first)

    def potential(self, values: FloatArray) -> FloatArray:
        """V on the mesh."""
        return self._potentials(self._constants(values).tolist())

    def nudged(self, values: FloatArray) -> FloatArray:
        """V at `values`, then with each constant moved by a small step."""
        return self._potentials(self._constants(values + self._steps).T[:, :, None])


@functools.cache
def _trials() -> tuple[list[Term], FloatArray]:
    """Every shape, for a few b, and its values on the mesh, of shape (trials, radii, points)."""
    trials = [
        Term(shape, 1.0, 1.0, b)
        for shape in shapes()
        for b in (_CONSTANTS if has_constant(shape) else [1.0])
    ]
    values = np.array([inverse(t.shape, _mesh().r / _RADII[:, None], t.b) for t in trials])
    return trials, np.where(values > 1e-30, values, 0)  # Denormal numbers are slow to multiply.


class Fitness:
    """Phase shifts to be fitted: for each ℓ, a table of ``e_lab``, ``delta`` and ``sigma``."""

    def __init__(self, waves: Mapping[int, pd.DataFrame], system: System) -> None:
        self._solvers = [_mesh().solver(system, wave["e_lab"], ell) for ell, wave in waves.items()]
        points = pd.concat(waves.values())
        self._delta, self._sigma = points[["delta", "sigma"]].to_numpy(float).T

    def _phases(self, v: FloatArray) -> FloatArray:
        return np.concatenate([solve(v) for solve in self._solvers], axis=1)

    def _residuals(self, v: FloatArray) -> FloatArray:
        """(model − data)/error, for each row of potentials on the mesh. It is never NaN."""
        return np.fmax(np.fmin((self._phases(v) - self._delta) / self._sigma, 1e9), -1e9)

    def other_branches(self, count: int) -> list["Fitness"]:
        """The same data with 180° added to or taken from some phases, which no experiment sees.

        Each Gaussian well on a grid names a branch: the one nearest to its own phases. This gives
        the `count` branches that a well fits best, of those that beat the branch as written.
        """
        depths, radii = np.linspace(-300, 0, 76), np.geomspace(0.8, 5, 32)  # MeV and fm
        wells = depths[:, None, None] * np.exp(-((_mesh().r / radii[:, None]) ** 2))
        differences = self._phases(wells.reshape(-1, _mesh().r.size)) - self._delta
        turns = np.round(differences / 180)
        chi2 = (((differences - 180 * turns) / self._sigma) ** 2).sum(axis=1)
        branches = []
        for branch in list(dict.fromkeys(map(tuple, turns[np.argsort(chi2)])))[:count]:
            if not any(branch):
                break
            branches.append(copy.copy(self))
            branches[-1]._delta = self._delta + 180 * np.array(branch)
        return branches

    def refit(self, terms: Sequence[Term], steps: int) -> tuple[ForceFormula, float]:
        """Fit all constants, with the solver in the loop. Also return χ²."""
        packing = _Packing(terms)

        # The optimiser asks for both at its start twice, once to learn their shapes.
        @functools.lru_cache(maxsize=1)
        def residuals(values: bytes) -> FloatArray:
            return self._residuals(packing.potential(np.frombuffer(values))[None])[0]

        @functools.lru_cache(maxsize=1)
        def slopes(values: bytes) -> FloatArray:
            rows = self._residuals(packing.nudged(np.frombuffer(values)))
            return (rows[1:] - rows[0]).T / _STEP

        with np.errstate(all="ignore"):
            best, _, report, *_ = leastsq(
                lambda values: residuals(values.tobytes()).copy(),
                packing.start,
                Dfun=lambda values: slopes(values.tobytes()),
                full_output=True,
                ftol=1e-4,
                maxfev=steps,
            )
            return packing.formula(best), float(report["fvec"] @ report["fvec"])

    def linearised(self, parent: ForceFormula) -> "Linearisation":
        """The residuals to first order, for potentials near `parent`."""
        v = parent(_mesh().r)
        rows = self._residuals(v + _POTENTIAL_STEP * np.eye(v.size + 1, v.size, -1))
        response = (rows[1:] - rows[0]) / _POTENTIAL_STEP
        trials, values = _trials()
        effects = (values.reshape(-1, _mesh().r.size) @ response).reshape(
            len(trials), _RADII.size, -1
        )
        return Linearisation(response, v @ response - rows[0], effects)


@dataclass(frozen=True)
class Linearisation:
    """Residuals that are linear in the potential: ``V @ response - wanted``.

    `effects` holds ``V @ response`` for every trial term and radius, so all are scored at once.
    """

    response: FloatArray
    wanted: FloatArray
    effects: FloatArray

    def terms(self, kept: Sequence[Term], count: int) -> list[Term]:
        """The `count` shapes of each size that promise most if joined to `kept`, and refitted."""
        wanted = self.wanted - ForceFormula(tuple(kept))(_mesh().r) @ self.response
        effects = self.effects
        if kept:
            packing = _Packing(kept)
            nudged = packing.nudged(packing.start)
            basis = np.linalg.qr(((nudged[1:] - nudged[0]) @ self.response).T)[0]
            effects = effects - effects @ basis @ basis.T
        overlap = effects @ wanted
        strengths = overlap / (np.einsum("trp,trp->tr", effects, effects) + 1e-12)
        gains = np.where(np.abs(strengths) < _STRONGEST, strengths * overlap, 0)
        by_size: dict[int, dict[Node, Term]] = {}
        for i in np.argsort(-gains.max(axis=1)):
            trial, j = _trials()[0][i], gains[i].argmax()
            term = trial._replace(strength=strengths[i, j], radius=_RADII[j])
            by_size.setdefault(size(trial.shape), {}).setdefault(trial.shape, term)
        return [term for best in by_size.values() for term in list(best.values())[:count]]

    def pairs(self, count: int) -> list[list[Term]]:
        """The `count` pairs of short shapes that promise most, with nothing kept."""
        short = [
            (t, e)
            for t, e in zip(_trials()[0], self.effects, strict=True)
            if size(t.shape) <= _SHORT_SHAPE
        ]
        found = []
        for (one, a), (other, b) in itertools.combinations_with_replacement(short, 2):
            # Least squares for two strengths, by Cramer's rule, at every pair of radii.
            aa, ab, bb = (a * a).sum(axis=1)[:, None], a @ b.T, (b * b).sum(axis=1)
            ay, by = (a @ self.wanted)[:, None], b @ self.wanted
            determinant = aa * bb * (1 + 1e-9) - ab**2 + 1e-30
            strengths = np.array([bb * ay - ab * by, aa * by - ab * ay]) / determinant
            gains = strengths[0] * ay + strengths[1] * by
            gains[np.abs(strengths).max(axis=0) > _STRONGEST] = 0
            i, j = np.unravel_index(gains.argmax(), gains.shape)
            first = one._replace(strength=strengths[0, i, j], radius=_RADII.item(i))
            second = other._replace(strength=strengths[1, i, j], radius=_RADII.item(j))
            found.append((-gains[i, j], [first, second]))
        best: dict[tuple[Node, Node], list[Term]] = {}
        for _, pair in sorted(found):
            best.setdefault((pair[0].shape, pair[1].shape), pair)
        return list(best.values())[:count]
