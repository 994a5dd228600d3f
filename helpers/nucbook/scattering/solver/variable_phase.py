"""The phase function method, also called the variable phase approach."""

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Potential
from nucbook.scattering.solver.coulomb import outgoing_slope
from nucbook.scattering.solver.magnus import regular_slope, wave_angle, wave_path
from nucbook.scattering.solver.mesh import barrier, checked_radii, gauss_points, sample
from nucbook.scattering.solver.panels import smooth_panels
from nucbook.scattering.solver.phases import TOLERANCE, checked_ell, wave_numbers
from nucbook.scattering.systems import System


def phase_function(
    potential: Potential, system: System, e_lab: ArrayLike, r: ArrayLike, ell: int = 0
) -> FloatArray:
    """The phase function δ(r): the phase shift of the potential if it were cut off at r.

    It solves the phase equation, δ′ = −(U/k)(F cos δ + G sin δ)² with δ(0) = 0, where F and G are
    the free or Coulomb waves. That is a Riccati equation for tan δ, and stiff in a deep well or a
    strong core. So each step is taken in its linear form, the radial equation, by the Magnus
    method, and turned back into an angle. Steps are halved until no δ(r) moves by 1e-5 rad.

    Parameters
    ----------
    potential : callable
        From an array of radii in fm to the nuclear potential in MeV. A tail like 1/r is allowed.
    system : System
        The two particles. Their Coulomb force is part of F and G, and is never cut off.
    e_lab : array_like
        Laboratory energies in MeV.
    r : array_like
        Radii in fm, in any order. Their spacing does not affect the accuracy.
    ell : int
        The orbital angular momentum.

    Returns
    -------
    numpy.ndarray
        Degrees, with the axes of `e_lab` and then those of `r`. They are never folded, and
        beyond the force they equal `phase_shifts`.

    References
    ----------
    F. Calogero, *Variable Phase Approach to Potential Scattering* (Academic Press, 1967).

    Examples
    --------
    >>> from nucbook.scattering import NP
    >>> phase_function(lambda r: np.where(r < 2, -35.0, 0.0), NP, 100, [0, 1, 2, 3]).round(1)
    array([ 0. , 16.7, 41.8, 41.8])
    """
    k, ell = wave_numbers(system, e_lab), checked_ell(ell, system)
    radii, panels = checked_radii(r), smooth_panels(potential, system)
    stops = np.clip(radii.ravel(), panels.edges[1], panels.edges[-1])
    outgoing = np.array([outgoing_slope(ell, system.coulomb_strength, k, x) for x in stops]).T

    def angles(edges: FloatArray, q: FloatArray) -> FloatArray:
        at_stops = np.searchsorted(edges, stops)
        paths = [wave_path(edges, q - k2, regular_slope(edges, q))[:3, at_stops] for k2 in k**2]
        return wave_angle(*np.stack(paths, axis=1), outgoing)

    def solve(edges: FloatArray) -> FloatArray:
        points = gauss_points(edges)
        free = barrier(points, system, ell)
        return angles(edges, free + sample(potential, points, system)) - angles(edges, free)

    panels = panels.split(np.union1d(panels.edges[panels.edges < stops.max()], stops))
    delta, _ = panels.converge(system, ell, k.max() ** 2, solve, TOLERANCE)
    return np.degrees(delta * (radii.ravel() > 0)).reshape(np.shape(e_lab) + radii.shape)
