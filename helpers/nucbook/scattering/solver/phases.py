"""Phase shifts of any potential, in one uncoupled partial wave."""

from collections.abc import Callable, Iterator
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.jit import compiled
from nucbook.scattering.family import Potential
from nucbook.scattering.solver.coulomb import MAX_ETA, outgoing_slope
from nucbook.scattering.solver.magnus import wave_angles
from nucbook.scattering.solver.mesh import (
    barrier,
    barrier_at,
    evaluate,
    gauss_points,
    with_charge_size,
)
from nucbook.scattering.solver.panels import smooth_panels
from nucbook.scattering.systems import System

#: Halving the steps must move no phase by more than this, in radians. The method is of sixth
#: order, so the error that remains is about 60 times smaller.
TOLERANCE = 1e-5
MAX_ELL = 500


def checked_ell(ell: int, system: System | None = None) -> int:
    """`ell` as an integer, after checking that it is an angular momentum that `system` allows."""
    if not isinstance(ell, (int, Real)) or not 0 <= ell <= MAX_ELL or ell != int(ell):
        raise ValueError(f"ell is {ell!r}; it must be a whole number from 0 to {MAX_ELL}.")
    if system is not None and system.identical and ell % 2:
        system.check_wave(int(ell))
    return int(ell)


def wave_numbers(system: System, e_lab: ArrayLike) -> FloatArray:
    """A flat array of wave numbers in fm⁻¹, after checking that the solver can reach them."""
    if not isinstance(system, System):
        raise TypeError(f"system is {system!r}; it must be a System, such as scattering.NP.")
    k = system.wave_number(e_lab).ravel()
    if not k.size:
        raise ValueError("e_lab is empty; give at least one energy in MeV.")
    if system.charge_product and abs(system.coulomb_strength) > 2 * k.min() * MAX_ETA:
        raise ValueError(
            f"At {np.min(e_lab):g} MeV the Sommerfeld parameter exceeds {MAX_ETA:g}; "
            "use a higher energy."
        )
    return k


class Matching:
    """All that the phases on one mesh need, apart from the potential at the radii `r`."""

    def __init__(self, edges: FloatArray, system: System, ell: int, k: FloatArray) -> None:
        self.r = gauss_points(edges)
        self.outgoing = outgoing_slope(ell, system.coulomb_strength, k, edges[-1])
        self._edges, self._barrier, self._k2 = edges, barrier(self.r, system, ell), k**2
        self.free = self._angles(np.zeros((1, self.r.size)), 1.0)

    def _angles(self, v: FloatArray, unit: float) -> FloatArray:
        return wave_angles(self._edges, v, unit, self._barrier, self._k2, self.outgoing)

    def phases(self, v: FloatArray, unit: float = 1.0) -> FloatArray:
        """Radians, of shape (potentials, energies), for U = `v` / `unit`: (potentials, radii)."""
        return self._angles(np.ascontiguousarray(v, dtype=float), unit) - self.free


class FixedMesh:
    """One mesh for a search that tries very many potentials. Nothing checks its accuracy.

    Parameters
    ----------
    edges : array_like
        The ends of the steps in fm, increasing from just above zero to beyond the force.

    Attributes
    ----------
    r : numpy.ndarray
        The radii in fm at which a potential must be given.
    """

    def __init__(self, edges: ArrayLike) -> None:
        self._edges = np.array(edges, dtype=float)
        if self._edges.size < 2 or not (np.diff(self._edges, prepend=0) > 0).all():
            raise ValueError("edges must be two or more radii, positive and increasing.")
        self.r = gauss_points(self._edges)

    def solver(
        self, system: System, e_lab: ArrayLike, ell: int = 0
    ) -> Callable[[FloatArray], FloatArray]:
        """A function from MeV, of shape (potentials, radii), to degrees: (potentials, energies)."""
        mesh = Matching(self._edges, system, checked_ell(ell, system), wave_numbers(system, e_lab))

        def solve(v: FloatArray) -> FloatArray:
            rows = with_charge_size(v.reshape(len(v), self.r.size), self.r, system)
            return np.degrees(mesh.phases(rows, system.hbar2_over_2m))

        return solve


def _with_potential(
    meshes: Iterator[FloatArray], potential: Potential, system: System
) -> Iterator[tuple[FloatArray, FloatArray, FloatArray]]:
    """Each mesh's edges, its Gauss points, and V there in MeV."""
    # Two meshes are always needed, and a call of the potential costs more than its points do.
    coarse, fine = next(meshes), next(meshes)
    few, many = gauss_points(coarse), gauss_points(fine)
    v = evaluate(potential, np.concatenate((few, many)), system)
    yield coarse, few, v[: few.size]
    yield fine, many, v[few.size :]
    for edges in meshes:
        r = gauss_points(edges)
        yield edges, r, evaluate(potential, r.copy(), system)


@compiled()
def _update_phases(
    phases: FloatArray,
    edges: FloatArray,
    r: FloatArray,
    v: FloatArray,
    unit: float,
    ell: int,
    strength: float,
    k: FloatArray,
    outgoing: np.ndarray,
) -> bool:
    """Replace `phases` by those on this mesh, as `Matching` does. Say if all have settled."""
    # The second row is for no potential. Without a barrier its angle is kr, and needs no steps.
    is_free = ell == 0 and strength == 0
    rows, terms, k2 = np.empty((1 if is_free else 2, r.size)), np.empty(r.size), np.empty(k.size)
    for i in range(r.size):
        rows[-1, i] = 0.0
        rows[0, i], terms[i] = v[i], 0.0 if is_free else barrier_at(r[i], ell, strength)
    for e in range(k.size):
        k2[e] = k[e] * k[e]
    angles, settled = wave_angles(edges, rows, unit, terms, k2, outgoing), True
    for e in range(k.size):
        phase = angles[0, e] - (k[e] * edges[-1] if is_free else angles[1, e])
        settled &= abs(phase - phases[e]) < TOLERANCE
        phases[e] = phase
    return settled


def converged_phases(
    potential: Potential, system: System, k: FloatArray, ell: int, reach: float = 0.0
) -> tuple[FloatArray, FloatArray]:
    """The phases in radians, and the mesh, out to `reach` at least, on which they converged."""
    lowest, highest = k.item(k.argmin()), k.item(k.argmax())  # Far quicker than min and max.
    panels = smooth_panels(potential, system).within_range(1 / lowest, reach)
    unit, strength = system.hbar2_over_2m, system.coulomb_strength
    outgoing = outgoing_slope(ell, strength, k, panels.edges[-1]) if ell or strength else 1j * k
    phases = k * np.nan
    for edges, r, v in _with_potential(panels.meshes(system, ell, highest**2), potential, system):
        if _update_phases(phases, edges, r, v, unit, ell, strength, k, outgoing):
            break
    return phases, edges


def phase_shifts(
    potential: Potential, system: System, e_lab: ArrayLike, ell: int = 0
) -> FloatArray:
    """The phase shifts of a potential, to about 1e-7 rad.

    The solver chooses its own range and mesh. It copes with sharp edges, hard cores (``np.inf``),
    long tails, and shells as thin as 0.01 fm (0.1% of their radius from 10 to 20 fm, and 1% from
    there to 100 fm).

    Parameters
    ----------
    potential : callable
        From an array of radii in fm to the nuclear potential in MeV.
    system : System
        The two particles. Their Coulomb force, if any, is added to `potential`.
    e_lab : array_like
        The projectile's energies in the laboratory, in MeV, in any order and of any shape.
    ell : int
        The orbital angular momentum.

    Returns
    -------
    numpy.ndarray
        Degrees, with the shape of `e_lab`, relative to Coulomb waves if the particles are charged.
        They are continuous in energy, and start from 180° times the number of bound states.

    Raises
    ------
    ConvergenceError
        If the accuracy is out of reach, as for a tail that falls like 1/r.
    ValueError
        If identical particles cannot be in this wave, or an energy needs relativity: see `System`.

    References
    ----------
    S. Blanes, F. Casas, J. A. Oteo and J. Ros, Phys. Rep. 470, 151 (2009), for the Magnus method.

    Examples
    --------
    >>> from nucbook.scattering.systems import NP
    >>> phase_shifts(lambda r: np.where(r < 2, -35.0, 0.0), NP, [1, 100]).round(1).tolist()
    [145.0, 41.8]
    """
    k, ell = wave_numbers(system, e_lab), checked_ell(ell, system)
    phases, _ = converged_phases(potential, system, k, ell)
    return np.degrees(phases).reshape(np.shape(e_lab))
