"""Choosing where to step: how far a potential reaches, and where it changes quickly.

The radius is cut into panels, on each of which the potential is smooth. A mesh cuts every panel
into equal steps. The solvers halve the steps until the answer stops changing.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.jit import compiled, inlined
from nucbook.scattering.family import Potential
from nucbook.scattering.solver.magnus import GAUSS_POINTS, WALL
from nucbook.scattering.systems import E_SQUARED, System

#: The edges of the standard panels in fm. They shrink towards the origin, where V may go as 1/r.
PANELS = np.concatenate(
    [
        [1e-6, 1e-5, 1e-4],
        np.geomspace(1e-3, 0.2, 7, endpoint=False),
        np.geomspace(0.2, 100, 28, endpoint=False),
        np.geomspace(100, 1e5, 11),
    ]
)
MAX_STEPS = 2_000_000

_WRONG_UNITS = "Check that the potential and the energies are in MeV, and r in fm."
_ON_A_RESONANCE = (
    "Rounding errors decide it, as on a resonance too narrow to resolve or for a state just at "
    "threshold. Change the energy or the potential by a part in 100,000."
)


class ConvergenceError(RuntimeError):
    """The solver could not reach its accuracy, and gives no answer rather than a wrong one."""


class UndefinedPotentialError(ValueError):
    """The potential is not a number at some radius."""


def checked_radii(r: ArrayLike) -> FloatArray:
    """`r` as an array, after checking that a mesh can reach those radii in fm."""
    radii = np.asarray(r, dtype=float)
    if not radii.size or not ((radii >= 0) & (radii <= 1e4)).all():
        raise ValueError("r must hold one or more radii, each from 0 to 10,000 fm.")
    return radii


def with_charge_size(v: FloatArray, r: FloatArray, system: System) -> FloatArray:
    """`v` in MeV, plus what the Coulomb force lacks at the radii `r` because charges have a size.

    That part has a short range, so it is solved with the nuclear force.
    """
    if not (system.charge_radius and system.charge_product):
        return v
    return v + (system.coulomb_potential(r) - system.charge_product * E_SQUARED / r)


@np.errstate(all="ignore")  # Far out, exponentials overflow harmlessly.
def evaluate(potential: Potential, r: FloatArray, system: System) -> FloatArray:
    """V in MeV at a row of radii, for all but the Coulomb force of point charges."""
    try:
        v = np.asarray(potential(r))
        if v.shape != r.shape:
            v = np.broadcast_to(v, r.size)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The potential failed on an array of radii from {r.min():g} to {r.max():g} fm "
            f"({error}). It must return one value in MeV for each radius: use numpy's "
            "functions, and np.where in place of `if`."
        ) from error
    if v.dtype.kind not in "fiub":
        raise ValueError(f"The potential returns {v.dtype} values; it must be real, in MeV.")
    return with_charge_size(np.ascontiguousarray(v, float), r, system)


def sample(potential: Potential, r: FloatArray, system: System) -> FloatArray:
    """U = 2mV/ħ² in fm⁻², of the V of `evaluate`. An infinite wall is made finite."""
    v = evaluate(potential, r.ravel(), system)
    return np.minimum(v / system.hbar2_over_2m, WALL).reshape(r.shape)


def barrier(r: FloatArray, system: System, ell: int) -> FloatArray:
    """The centrifugal and Coulomb terms of the radial equation, in fm⁻²."""
    return barrier_at(r, ell, system.coulomb_strength)


@inlined()
def barrier_at(r: Any, ell: int, strength: float) -> Any:
    """The `barrier` in compiled code, where `strength` is 2kη."""
    return (ell * (ell + 1) / r + strength) / r


# Compiled, because on arrays this short numpy's overhead would cost more than the solving.
@compiled()
def gauss_points(edges: FloatArray) -> FloatArray:
    """The radii at which the kernel needs the potential: three to a step, in order."""
    r = np.empty(3 * (edges.size - 1))
    for i in range(edges.size - 1):
        for j in range(3):
            r[3 * i + j] = edges[i] + (edges[i + 1] - edges[i]) * GAUSS_POINTS[j]
    return r


@compiled()
def subdivide(edges: FloatArray, steps: FloatArray, factor: int) -> FloatArray:
    """Cut each panel into `factor` times its number of equal steps."""
    total = 0
    for i in range(steps.size):
        total += factor * int(steps[i])
    mesh, n = np.empty(total + 1), 0
    for i in range(steps.size):
        count = factor * int(steps[i])
        for j in range(count):
            mesh[n] = edges[i] + (edges[i + 1] - edges[i]) * j / count
            n += 1
    mesh[n] = edges[-1]
    return mesh


@compiled()
def panels_in_range(edges: FloatArray, one: FloatArray, other: FloatArray, weight: float) -> int:
    """How many panels to keep, if a fm of each adds up to `weight` × `one` or `other` to a result.

    What is left out adds under 1e-9, or under 1e-7 beyond 100 fm, where steps grow costly.
    The count is the number of panels itself if even the last one matters.
    """
    n, beyond = one.size, 0.0
    while edges[n - 1] > 1:
        size = np.maximum(abs(one[n - 1]), abs(other[n - 1]))  # Unlike max, this keeps a NaN.
        beyond += size * weight * (edges[n] - edges[n - 1])
        if not beyond < (1e-9 if edges[n - 1] < 100 else 1e-7):
            break
        n -= 1
    return n


@compiled()
def _first_steps(
    edges: FloatArray, low: FloatArray, high: FloatArray, ell: int, strength: float, k2: float
) -> tuple[FloatArray, float]:
    """The steps in each panel, and their sum: a first guess, which halving makes accurate."""
    steps, total = np.empty(low.size), 0.0
    for i in range(steps.size):
        inner, outer, width = edges[i], edges[i + 1], edges[i + 1] - edges[i]
        near, far = barrier_at(inner, ell, strength), barrier_at(outer, ell, strength)
        # A step turns the wave by at most 1.6 rad, safely within the kernel's limit of 2.
        turning = width * math.sqrt(max(k2 - min(low[i], 0.0) - min(near, far), 0.0)) / 1.6
        # Under a high barrier errors die away, and a few steps are enough.
        growing = min(width * math.sqrt(max(max(high[i], 0.0) + max(near, far), 0.0)), 8.0)
        # A nuclear force has most of its shape inside 6 fm, and a 1/r core changes with log r.
        shape = math.log(outer / inner) * min(14 * math.sqrt(outer), 8) if inner < 6 else 0.0
        steps[i] = np.ceil(max(turning, growing, shape - 0.3, 1.0))
        total += steps[i]
    return steps, total


class Panels(NamedTuple):
    """Edges in fm, and the lowest and highest U in fm⁻² between each pair of them."""

    edges: FloatArray
    low: FloatArray
    high: FloatArray

    def split(self, edges: FloatArray) -> "Panels":
        """The panels between finer `edges`, each with the bounds of the one that it lies in."""
        parent = np.searchsorted(self.edges, edges[:-1], "right") - 1
        return Panels(edges, self.low[parent], self.high[parent])

    def within_range(self, weight: float, reach: float = 0.0) -> "Panels":
        """Drop the panels beyond `reach` in which `weight` × abs(U) has a negligible integral."""
        n = panels_in_range(self.edges, self.low, self.high, weight)
        if n == self.low.size:
            raise ConvergenceError(
                f"The potential still matters at {self.edges[-1]:g} fm: its tail falls too slowly. "
                "Give the nuclear part alone, which must vanish far out; the Coulomb force comes "
                "from the system's charge_product."
            )
        if reach:
            n = max(n, self.edges.searchsorted(reach))
        return Panels(self.edges[: n + 1], self.low[:n], self.high[:n])

    def steps(self, system: System, ell: int, k2: float) -> FloatArray:
        """The steps in each panel of the coarsest mesh, for energies up to `k2` in fm⁻²."""
        return _first_steps(self.edges, self.low, self.high, ell, system.coulomb_strength, k2)[0]

    def meshes(self, system: System, ell: int, k2: float) -> Iterator[FloatArray]:
        """The edges of ever finer meshes, each with twice the steps, until they are too many."""
        steps, total = _first_steps(*self, ell, system.coulomb_strength, k2)
        factor = 1
        while factor * total <= MAX_STEPS:
            yield subdivide(self.edges, steps, factor)
            factor *= 2
        # If the last mesh had steps to spare, what is left is rounding error, hugely magnified.
        spare = factor > 2**8
        raise ConvergenceError(
            f"The solution did not converge within {MAX_STEPS:,} steps out to "
            f"{self.edges[-1]:.3g} fm. {_ON_A_RESONANCE if spare else _WRONG_UNITS}"
        )

    def converge(
        self,
        system: System,
        ell: int,
        k2: float,
        solve: Callable[[FloatArray], FloatArray],
        tolerance: float,
    ) -> tuple[FloatArray, FloatArray]:
        """Halve the steps until ``solve(edges)`` moves by under `tolerance`. Return it and them."""
        previous = np.array(np.nan)
        for edges in self.meshes(system, ell, k2):
            result = solve(edges)
            if previous.shape == result.shape and (np.abs(result - previous) < tolerance).all():
                break
            previous = result
        return result, edges
