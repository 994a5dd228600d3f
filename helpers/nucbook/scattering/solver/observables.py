"""What a potential predicts near and below zero energy, and its wave functions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import i0, i1, k0, k1

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Potential
from nucbook.scattering.solver.coulomb import outgoing_slope
from nucbook.scattering.solver.magnus import propagate, regular_slope, solution
from nucbook.scattering.solver.mesh import (
    PANELS,
    Panels,
    barrier,
    checked_radii,
    gauss_points,
    sample,
)
from nucbook.scattering.solver.panels import smooth_panels
from nucbook.scattering.solver.phases import checked_ell, converged_phases, wave_numbers
from nucbook.scattering.systems import System

# Bound states are sought between these values of κ² = 2mB/ħ², in fm^-2.
_WEAKEST, _DEEPEST = 1e-9, 1e7


@dataclass(frozen=True)
class LowEnergy:
    """The S wave near zero energy, where k cot δ = −1/a + r₀k²/2.

    Attributes
    ----------
    scattering_length : float
        a in fm; for charged particles, its Coulomb-modified value.
    effective_range : float
        r₀ in fm, likewise. It is NaN if a = 0.
    binding_energies : numpy.ndarray
        Of the bound S states, in MeV, positive, the deepest first.
    """

    scattering_length: float
    effective_range: float
    binding_energies: FloatArray


def radial_term(potential: Potential, system: System, ell: int, edges: FloatArray) -> FloatArray:
    """Q in u″ = (Q − k²) u, in fm⁻², at the Gauss points of a mesh."""
    r = gauss_points(edges)
    return sample(potential, r, system) + barrier(r, system, ell)


def _outwards(edges: FloatArray, q: FloatArray) -> FloatArray:
    return solution(edges, q, regular_slope(edges, q))


def _inwards(edges: FloatArray, q: FloatArray, end: FloatArray) -> FloatArray:
    """The solution that has (u, u′) = `end` at the last edge."""
    path = solution(edges[::-1].copy(), q[::-1].copy(), end[1] / end[0])[:, ::-1]
    return path * (end[0] / path[0, -1])


def _square_integrals(edges: FloatArray, path: FloatArray) -> FloatArray:
    """The integral of u² over each step: the trapezium rule, corrected with the end slopes."""
    h, (u, du) = np.diff(edges), path
    return h / 2 * (u[:-1] ** 2 + u[1:] ** 2) - h**2 / 6 * np.diff(u * du)


def bisect_levels(states_below: Callable[[FloatArray], FloatArray]) -> FloatArray:
    """κ² in fm⁻² of all bound states, deepest first, from the count of states below each −κ²."""
    index = np.arange(states_below(np.array([_WEAKEST]))[0])
    weak, deep = np.full(index.size, _WEAKEST), np.full(index.size, _DEEPEST)
    for _ in range(48 if index.size else 0):  # 48 halvings of ln κ² leave 13 digits.
        middle = np.sqrt(weak * deep)
        deeper = states_below(middle) > index
        weak, deep = np.where(deeper, middle, weak), np.where(deeper, deep, middle)
    return weak


def _by_counting_nodes(
    potential: Potential, system: System, ell: int, result: Callable[[Callable], FloatArray]
) -> tuple[FloatArray, FloatArray]:
    """The converged `result` of a function that counts the states below each −κ², and the mesh.

    The solution at −κ² has a node for each deeper state.
    """
    if system.charge_product < 0:
        raise ValueError("Opposite charges have infinitely many bound states; none is computed.")

    def solve(edges: FloatArray) -> FloatArray:
        q = radial_term(potential, system, ell, edges)

        def nodes(kappa2: FloatArray) -> FloatArray:
            state = np.empty((3, kappa2.size))
            propagate(edges, q, -kappa2, state)
            return state[2]

        return result(nodes)

    panels = smooth_panels(potential, system).within_range(1.0, reach=PANELS[-1])
    return panels.converge(system, ell, 0.0, solve, 1e-8)


def _bound_states(potential: Potential, system: System, ell: int) -> tuple[FloatArray, FloatArray]:
    """κ of each bound state, and the mesh."""
    return _by_counting_nodes(potential, system, ell, lambda nodes: np.sqrt(bisect_levels(nodes)))


def count_states(potential: Potential, system: System, ell: int, deeper: float = 0.0) -> int:
    """How many states are bound by more than `deeper`, in MeV."""
    kappa2 = np.array([max(deeper / system.hbar2_over_2m, _WEAKEST)])
    return int(_by_counting_nodes(potential, system, ell, lambda nodes: nodes(kappa2))[0][0])


def binding_energies(potential: Potential, system: System, ell: int = 0) -> FloatArray:
    """The binding energies of all bound states in one wave, found by counting nodes.

    Parameters
    ----------
    potential : callable
        From an array of radii in fm to the nuclear potential in MeV.
    system : System
        The two particles. Their Coulomb force, if any, is added to `potential`.
    ell : int
        The orbital angular momentum.

    Returns
    -------
    numpy.ndarray
        In MeV, positive, the deepest first.

    Examples
    --------
    >>> from nucbook.scattering import NP
    >>> binding_energies(lambda r: np.where(r < 2, -35.0, 0.0), NP).round(2)
    array([1.69])
    """
    kappa, _ = _bound_states(potential, system, checked_ell(ell, system))
    return system.hbar2_over_2m * kappa**2


def zero_energy_waves(r: float, strength: float) -> FloatArray:
    """Columns (u, u′) of the two solutions without a nuclear force that start as 1 and as r."""
    if strength == 0:
        return np.array([[1.0, r], [0.0, 1.0]])
    x = 2 * np.sqrt(strength * r)
    return np.array([[x * k1(x), x * i1(x) / (2 * strength)], [-2 * strength * k0(x), i0(x)]])


def low_energy(potential: Potential, system: System) -> LowEnergy:
    """The scattering length, effective range and bound states of the S wave.

    The effective range is Bethe's integral, r₀ = 2∫(ψ² − u²) dr, where u is the solution at zero
    energy and ψ its outer part continued inwards to ψ(0) = 1.

    Parameters
    ----------
    potential : callable
        From an array of radii in fm to the nuclear potential in MeV.
    system : System
        The two particles. Their Coulomb force, if any, is added to `potential`.

    Returns
    -------
    LowEnergy
        ``scattering_length`` and ``effective_range`` in fm, and ``binding_energies`` in MeV.

    References
    ----------
    H. A. Bethe, Phys. Rev. 76, 38 (1949).

    Examples
    --------
    >>> from nucbook.scattering import NP
    >>> hard_sphere = low_energy(lambda r: np.where(r < 3, np.inf, 0.0), NP)
    >>> round(hard_sphere.scattering_length, 3), round(hard_sphere.effective_range, 3)
    (3.0, 2.0)
    """
    bound, strength = binding_energies(potential, system), system.coulomb_strength

    def solve(edges: FloatArray) -> FloatArray:
        u = _outwards(edges, radial_term(potential, system, 0, edges))
        psi = _inwards(edges, barrier(gauss_points(edges), system, 0), u[:, -1])
        value, slope = np.linalg.solve(zero_energy_waves(edges[-1], strength), u[:, -1])
        integral = np.sum(_square_integrals(edges, psi) - _square_integrals(edges, u))
        integral += edges[0] * value**2
        # a passes through infinity as a state binds, and r0 does where a = 0. These two do not.
        return np.array(
            [np.arctan(-value / slope), np.arcsinh(2 * integral / (value**2 + slope**2))]
        )

    panels = smooth_panels(potential, system)
    r = panels.edges[1:]
    # The tail enters r₀ weighted by r⁴ or less, so the range must be judged with that weight.
    growth = np.exp(np.minimum(4 * np.sqrt(strength * r), 50))  # Of the Coulomb wave's square.
    weight = (1 + r) ** 4 * growth
    weighted = Panels(panels.edges, weight * panels.low, weight * panels.high).within_range(1.0)
    panels = panels.within_range(1.0, reach=weighted.edges[-1])
    (angle, scaled), _ = panels.converge(system, 0, 1.0, solve, 1e-7)
    effective_range = np.sinh(scaled) / np.sin(angle) ** 2 if abs(angle) > 1e-8 else np.nan
    return LowEnergy(float(np.tan(angle)), float(effective_range), bound)


def wave_function(
    potential: Potential, system: System, e_lab: ArrayLike, r: ArrayLike, ell: int = 0
) -> FloatArray:
    """The radial wave u of a scattering state.

    Parameters
    ----------
    potential : callable
        From an array of radii in fm to the nuclear potential in MeV.
    system : System
        The two particles. Their Coulomb force, if any, is added to `potential`.
    e_lab : array_like
        Laboratory energies in MeV.
    r : array_like
        Radii in fm.
    ell : int
        The orbital angular momentum.

    Returns
    -------
    numpy.ndarray
        u, with the axes of `e_lab` and then those of `r`. Beyond the nuclear force it equals
        F cos δ + G sin δ, which is sin(kr + δ) for an uncharged S wave.

    Examples
    --------
    >>> from nucbook.scattering import NP
    >>> wave_function(lambda r: np.where(r < 1, np.inf, 0), NP, [10, 100], [0.5, 2]).round(2)
    array([[0.  , 0.34],
           [0.  , 0.89]])
    """
    radii, ell, k = checked_radii(r), checked_ell(ell, system), wave_numbers(system, e_lab)
    _, edges = converged_phases(potential, system, k, ell, reach=radii.max())
    edges = np.union1d(edges, radii[radii > edges[0]])
    q, waves = radial_term(potential, system, ell, edges), []
    outgoing = outgoing_slope(ell, system.coulomb_strength, k, edges[-1])
    for wave_number, slope in zip(k, outgoing, strict=True):
        u, du = _outwards(edges, q - wave_number**2)
        amplitude = np.sqrt(wave_number * slope.imag) / abs(du[-1] - slope * u[-1])
        waves.append(np.interp(radii, edges, amplitude * u, left=0.0))
    return np.reshape(waves, np.shape(e_lab) + radii.shape)


def bound_wave_function(
    potential: Potential, system: System, r: ArrayLike, ell: int = 0, state: int = 0
) -> FloatArray:
    """The radial wave u of a bound state.

    Parameters
    ----------
    potential : callable
        From an array of radii in fm to the nuclear potential in MeV.
    system : System
        The two particles. Their Coulomb force, if any, is added to `potential`.
    r : array_like
        Radii in fm.
    ell : int
        The orbital angular momentum.
    state : int
        Which state, counted from 0, the deepest.

    Returns
    -------
    numpy.ndarray
        u in fm^(−1/2), with the shape of `r`, normalised to ∫u² dr = 1.
    """
    radii, ell = checked_radii(r), checked_ell(ell, system)
    kappas, edges = _bound_states(potential, system, ell)
    if state not in range(kappas.size):
        raise ValueError(f"There is no state {state}: the potential binds {kappas.size}.")
    kappa = kappas[state]
    allowed = radial_term(potential, system, ell, edges) + kappa**2 < 0
    turning_point = edges[np.flatnonzero(allowed)[-1] // 3]
    end = turning_point + 40 / kappa  # The wave has fallen by e⁴⁰ there.
    fine = np.linspace(0, end, 4001)
    edges = np.unique(np.concatenate([edges[edges < end], fine[1:], radii[radii > edges[0]]]))
    edges = edges[edges <= end]
    # Each half is followed in the direction in which it grows, so that errors die away.
    q = radial_term(potential, system, ell, edges) + kappa**2
    n = np.searchsorted(edges, turning_point)
    inner = _outwards(edges[: n + 1], q[: 3 * n])
    outer = _inwards(edges[n:], q[3 * n :], np.array([1.0, -kappa]))
    path = np.hstack([inner[:, :-1], outer * (inner[0, -1] / outer[0, 0])])
    norm = np.sqrt(_square_integrals(edges, path).sum())
    return np.interp(radii, edges, path[0] / norm, left=0.0, right=0.0)
