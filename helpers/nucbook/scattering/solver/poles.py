"""Poles of the S matrix: energies at which the regular solution is purely outgoing.

A resonance is a pole at the complex energy E − iΓ/2, and a bound state one at −B. We follow the
regular solution outwards and the outgoing one inwards, each in the direction in which it grows.
Newton's method then makes their Wronskian vanish where they meet. Real and imaginary parts are
rounded apart, so a width keeps its digits however far below the energy it lies.
"""

from contextlib import suppress
from functools import lru_cache

import numpy as np
import pandas as pd

from nucbook.arrays import FloatArray
from nucbook.jit import compiled, inlined
from nucbook.scattering.family import Potential
from nucbook.scattering.solver.coulomb import outgoing_slope
from nucbook.scattering.solver.magnus import complex_wave, regular_slope
from nucbook.scattering.solver.mesh import Panels, sample, subdivide
from nucbook.scattering.solver.observables import radial_term
from nucbook.scattering.solver.panels import smooth_panels
from nucbook.scattering.solver.phases import Matching, checked_ell
from nucbook.scattering.system_names import find_system
from nucbook.scattering.systems import HBAR_C, System

#: A pole whose width exceeds its energy by more than this factor leaves no mark on the phases.
BROADEST = 4.0

# The search starts at this energy in MeV, or where the Sommerfeld parameter falls to this value.
_LOWEST, _HIGHEST_ETA = 1e-6, 1e3
# It looks closer wherever the phase rises by over this many radians, down to this step in ln E.
_RISE, _FINEST = 0.3, 1e-6
# A pole is near where dδ/d ln E peaks above this. A lone one makes a peak of 2E/Γ.
_PEAK = 0.25
# Newton's method has lost its pole once it strays from the first guess by this factor.
_FARTHEST = 30


class _LostPoleError(Exception):
    """Newton's method left the region in which resonances lie."""


def k_squared(system: System, e_cm: complex) -> complex:
    """k² in fm⁻² at a centre-of-mass energy in MeV, which may be complex."""
    if not system.relativistic:
        return e_cm / system.hbar2_over_2m
    one, other = system.projectile_mass, system.target_mass
    total = e_cm + one + other
    product = e_cm * (e_cm + 2 * one) * (e_cm + 2 * other) * (total + one + other)
    return product / (2 * total * HBAR_C) ** 2


@inlined()
def _meeting_point(edges: FloatArray, q: FloatArray, k2: float) -> int:
    """An edge in the well behind the last barrier; if there is none, the turning point."""
    meet, deepest, depth = 1, 0, 0.0
    for end in range(1, edges.size):
        excess = (q[3 * end - 2] - k2) * (edges[end] * edges[end])
        if excess < depth:
            deepest, depth = end, excess
        elif excess > 0:  # This step is forbidden.
            meet = deepest if deepest else end
    # Too near the origin, both solutions are powers of r whatever the energy.
    while edges[meet] < 0.5 and meet < edges.size - 1:
        meet += 1
    return meet


@compiled()
def _steps_to_zero(
    edges: FloatArray, q: FloatArray, k2: complex, nearby: complex, outgoing: np.ndarray
) -> complex:
    """How many times the way from `k2` to `nearby` the Wronskian needs to vanish."""
    meet, start = _meeting_point(edges, q, k2.real), regular_slope(edges, q) + 0j
    first, last = np.int64(0), edges.size - 1  # For a plain 0, numba would compile a second copy.
    u, du = complex_wave(edges, q, k2, start, first, meet)
    v, dv = complex_wave(edges, q, k2, outgoing[0], last, meet)
    u2, du2 = complex_wave(edges, q, nearby, start, first, meet)
    v2, dv2 = complex_wave(edges, q, nearby, outgoing[1], last, meet)
    # Each wave's scale is arbitrary. Give the nearby ones the same length along the first ones.
    scale = (abs(u) ** 2 + abs(du) ** 2) / (np.conj(u) * u2 + np.conj(du) * du2)
    scale *= (abs(v) ** 2 + abs(dv) ** 2) / (np.conj(v) * v2 + np.conj(dv) * dv2)
    wronskian = u * dv - du * v
    return wronskian / (wronskian - scale * (u2 * dv2 - du2 * v2))


@lru_cache(maxsize=64)  # A fit asks at one measured energy for each of its potentials.
def _outgoing(ell: int, strength: float, k2: complex, nearby: complex, r: float) -> np.ndarray:
    return outgoing_slope(ell, strength, np.sqrt([k2, nearby]), r)


def newton_step(
    edges: FloatArray, q: FloatArray, system: System, ell: int, e_cm: complex
) -> complex:
    """From `e_cm` to the nearest pole, in MeV and to first order. `q` is the `radial_term`."""
    step = 1e-4 * abs(e_cm)  # For the derivative; its error only slows the convergence a little.
    k2, nearby = complex(k_squared(system, e_cm)), complex(k_squared(system, e_cm + step))
    try:
        outgoing = _outgoing(ell, system.coulomb_strength, k2, nearby, edges[-1])
        return step * _steps_to_zero(edges, q, k2, nearby, outgoing)
    except ZeroDivisionError:  # Where a real division gives NaN, numba's complex one raises this.
        return complex(np.nan, np.nan)


def _first_guesses(
    potential: Potential, system: System, ell: int, panels: Panels, e_max: float
) -> list[complex]:
    """E − iΓ/2 at each peak of dδ/dE, which is 2/Γ high."""
    edges = subdivide(panels.edges, panels.steps(system, ell, k_squared(system, e_max).real), 2)

    def phases(log_e: FloatArray) -> FloatArray:
        k = np.sqrt([k_squared(system, energy).real for energy in np.exp(log_e).tolist()])
        matching = Matching(edges, system, ell, k)
        return matching.phases(sample(potential, matching.r, system)[None])[0]

    coulomb = system.hbar2_over_2m * (system.coulomb_strength / (2 * _HIGHEST_ETA)) ** 2
    lowest = np.log(max(_LOWEST, coulomb))
    # Low energies are costly under a Coulomb barrier, and hold only narrow resonances, whose
    # jumps no grid can miss. So the points crowd towards the top.
    log_e = np.log(e_max) - abs(np.log(e_max) - lowest) * np.linspace(1, 0, 160) ** 2
    delta = phases(log_e)
    while (steep := np.flatnonzero((np.diff(delta) > _RISE) & (np.diff(log_e) > _FINEST))).size:
        more = np.linspace(log_e[steep], log_e[steep + 1], 9)[1:-1].T.ravel()
        where = np.searchsorted(log_e, more)
        log_e, delta = np.insert(log_e, where, more), np.insert(delta, where, phases(more))
    slope, middle = np.diff(delta) / np.diff(log_e), np.exp((log_e[1:] + log_e[:-1]) / 2)
    around = np.pad(slope, 1)
    peaks = (slope > _PEAK) & (slope >= around[:-2]) & (slope > around[2:])
    return (middle * (1 - 1j / np.maximum(slope, 2 / BROADEST)))[peaks].tolist()


def _pole(
    potential: Potential, system: System, ell: int, panels: Panels, guess: complex
) -> complex:
    def solve(edges: FloatArray) -> FloatArray:
        q, pole = radial_term(potential, system, ell, edges), guess
        for _ in range(60):
            step = newton_step(edges, q, system, ell, pole)
            pole += step / max(1, 4 * abs(step / pole))  # No leaps: at most a quarter of itself.
            is_near = 1 / _FARTHEST < abs(pole / guess) < _FARTHEST
            if not (is_near and abs(pole.imag) < 2 * BROADEST * pole.real):
                break
            if abs(step) < 1e-8 * abs(pole) and abs(step.imag) <= 1e-7 * abs(pole.imag):
                return np.log([pole.real, max(-pole.imag, np.finfo(float).tiny)])
        raise _LostPoleError

    k2 = 2 * abs(k_squared(system, guess))
    energy, half_width = np.exp(panels.converge(system, ell, k2, solve, 1e-4)[0])
    return complex(energy, -half_width)


def resonances(
    potential: Potential, system: System | str, ell: int = 0, *, e_max: float = 100.0
) -> pd.DataFrame:
    """The resonances of a potential in one wave: the poles of the S matrix at E − iΓ/2.

    A narrow resonance is where the phase rises by 180° within a few Γ. For a broad one, the pole
    lies below the energy at which the phase passes 90°, and other definitions give other numbers.

    Parameters
    ----------
    potential : callable
        From an array of radii in fm to the nuclear potential in MeV.
    system : System or str
        The two particles. Their Coulomb force, if any, is added to `potential`.
    ell : int
        The orbital angular momentum.
    e_max : float
        The highest centre-of-mass energy to search, in MeV. The lowest is 1 eV.

    Returns
    -------
    pandas.DataFrame
        ``e_cm`` and the full ``width`` Γ, both in MeV and good to about five digits, in order of
        energy. Only poles that make the phase rise are listed, with Γ below 4E. One so broad that
        it depends on where a long tail is cut off is left out.

    References
    ----------
    A. J. F. Siegert, Phys. Rev. 56, 750 (1939).

    Examples
    --------
    >>> found = resonances(lambda r: -53.175 * np.exp(-((r / 2.3) ** 2)), "n-4He", 1)
    >>> found.round(2).to_dict("records")
    [{'e_cm': 0.81, 'width': 0.74}]
    """
    system = find_system(system)
    ell = checked_ell(ell, system)
    if not _LOWEST < e_max < np.inf:
        raise ValueError(f"e_max is {e_max}; give a finite energy above 1 eV, in MeV.")
    everywhere = smooth_panels(potential, system)
    panels = everywhere.within_range(1.0)
    longer = everywhere.within_range(1.0, reach=1.2 * panels.edges[-1])
    poles: list[complex] = []
    for guess in _first_guesses(potential, system, ell, panels, e_max):
        with suppress(_LostPoleError):
            pole = _pole(potential, system, ell, panels, guess)
            # Cutting a tail off makes poles of its own, which move with the cut.
            check = _pole(potential, system, ell, longer, pole)
            is_new = all(abs(check - other) > 1e-4 * abs(check) for other in poles)
            if is_new and abs(check - pole) < 1e-2 * abs(pole):
                poles.append(check)
    table = pd.DataFrame({"e_cm": np.real(poles), "width": -2 * np.imag(poles)})
    listed = (table["e_cm"] <= e_max) & (table["width"] < BROADEST * table["e_cm"])
    return table[listed].sort_values("e_cm", ignore_index=True)
