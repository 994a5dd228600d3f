"""Two spin-triplet waves coupled by a tensor force, such as ³S₁ and ³D₁, and the deuteron.

The potential is V = V_C + V_T S₁₂ + V_LS L·S, each part a function from r in fm to MeV.
"""

from dataclasses import dataclass
from functools import cache, reduce
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Potential
from nucbook.scattering.solver.log_derivative import advance, half_steps
from nucbook.scattering.solver.magnus import WALL
from nucbook.scattering.solver.mesh import Panels, barrier, gauss_points, sample
from nucbook.scattering.solver.observables import bisect_levels
from nucbook.scattering.solver.panels import smooth_panels
from nucbook.scattering.solver.phases import TOLERANCE, Matching, wave_numbers
from nucbook.scattering.systems import NP, System

_NO_WAVE = np.empty((0, 2, 2))


@dataclass(frozen=True)
class CoupledPhases:
    """Phases in the convention of Stapp, Ypsilantis and Metropolis, in degrees.

    Attributes
    ----------
    lower : numpy.ndarray
        The phase shift of the wave with ℓ = J − 1: ³S₁ for J = 1.
    upper : numpy.ndarray
        That of the wave with ℓ = J + 1: ³D₁ for J = 1.
    mixing : numpy.ndarray
        The mixing angle ε.
    """

    lower: FloatArray
    upper: FloatArray
    mixing: FloatArray


@dataclass(frozen=True)
class Deuteron:
    """A bound state of the ³S₁-³D₁ channel.

    Attributes
    ----------
    binding_energy : float
        In MeV.
    d_state_probability : float
        A fraction of one.
    quadrupole_moment : float
        In fm².
    radius : float
        The root-mean-square distance of either nucleon from the midpoint, in fm.
    asymptotic_ratio : float
        The ratio of the D wave to the S wave at infinity.
    r : numpy.ndarray
        Radii in fm.
    u : numpy.ndarray
        The S wave at those radii.
    w : numpy.ndarray
        The D wave. The two are normalised to ∫(u² + w²) dr = 1.
    """

    binding_energy: float
    d_state_probability: float
    quadrupole_moment: float
    radius: float
    asymptotic_ratio: float
    r: FloatArray
    u: FloatArray
    w: FloatArray


@dataclass(frozen=True)
class _Channel:
    central: Potential
    tensor: Potential
    spin_orbit: Potential | None
    system: System
    j: int

    def __post_init__(self) -> None:
        if self.system.spins and 1 not in self.system.total_spins(self.j - 1):
            raise ValueError(f"Triplet waves with j = {self.j} are forbidden for {self.system}.")

    def u(self, r: FloatArray) -> FloatArray:
        """The elements 11, 12 and 22 of the nuclear potential, in fm⁻²."""
        j, parts = self.j, (self.central, self.tensor, self.spin_orbit or np.zeros_like)
        # The size of the charges changes the central part alone.
        bare = self.system.uncharged() if self.system.charge_radius else self.system
        central, tensor, spin_orbit = map(sample, parts, (r, r, r), (self.system, bare, bare))
        # Inside a hard core the other parts do not matter, and may be singular.
        tensor, spin_orbit = np.where(central < WALL, [tensor / (2 * j + 1), spin_orbit], 0.0)
        return np.array(
            [
                central + (j - 1) * (spin_orbit - 2 * tensor),
                6 * np.sqrt(j * (j + 1)) * tensor,
                central - (j + 2) * (spin_orbit + 2 * tensor),
            ]
        )

    def panels(self) -> Panels:
        """Panels on which the potential of the lower wave, the upper and their sum are smooth."""
        mixtures = self.system.hbar2_over_2m * np.array([[1, 0, 0], [0, 0, 1], [0.5, 1, 0.5]])

        @cache  # The three mixtures are mostly probed at the same radii.
        def u(radii: bytes) -> FloatArray:
            return self.u(np.frombuffer(radii).copy())

        def along(weights: FloatArray) -> Panels:
            return smooth_panels(lambda r: weights @ u(r.tobytes()), self.system)

        found = [along(weights) for weights in mixtures]
        edges = reduce(np.union1d, [panels.edges for panels in found])
        edges = edges[edges <= min(panels.edges[-1] for panels in found)]
        bounds = np.array([(p.low, p.high) for p in (panels.split(edges) for panels in found)])
        # Doubled, since an eigenvalue of the matrix can lie beyond all three mixtures.
        return Panels(edges, 2 * bounds.min(axis=(0, 1)), 2 * np.abs(bounds).max(axis=(0, 1)))

    def steps(self, edges: FloatArray) -> FloatArray:
        r = gauss_points(edges)
        q = self.u(r)
        q[0] += barrier(r, self.system, self.j - 1)
        q[2] += barrier(r, self.system, self.j + 1)
        return half_steps(edges, q)

    def start(self, edges: FloatArray) -> tuple[float, float, float]:
        """u′u⁻¹ at the first edge, where each wave goes as r to the power ℓ + 1."""
        return self.j / edges[0], 0.0, (self.j + 2) / edges[0]


def _matrix(elements: ArrayLike) -> FloatArray:
    return np.asarray(elements)[..., [[0, 1], [1, 2]]]


def coupled_phase_shifts(
    central: Potential,
    tensor: Potential,
    system: System,
    e_lab: ArrayLike,
    spin_orbit: Potential | None = None,
    j: int = 1,
) -> CoupledPhases:
    """The Stapp phases and mixing angle of two coupled waves, to about 1e-6 rad.

    Parameters
    ----------
    central : callable
        V_C, from radii in fm to MeV.
    tensor : callable
        V_T, likewise.
    system : System
        The two particles. Their Coulomb force, if any, is added.
    e_lab : array_like
        Laboratory energies in MeV.
    spin_orbit : callable, optional
        V_LS, likewise.
    j : int
        The total angular momentum: 1 for ³S₁-³D₁, 2 for ³P₂-³F₂, and so on.

    Returns
    -------
    CoupledPhases
        ``lower``, ``upper`` and ``mixing``, in degrees, with the shape of `e_lab`. The sum of the
        two phase shifts is continuous in energy and starts from 180° for each bound state.

    References
    ----------
    H. P. Stapp, T. J. Ypsilantis and N. Metropolis, Phys. Rev. 105, 302 (1957).
    """
    if j not in range(1, 100):
        raise ValueError(f"j is {j!r}; coupled waves have a whole j from 1 to 99.")
    j = int(j)
    k, channel = wave_numbers(system, e_lab), _Channel(central, tensor, spin_orbit, system, j)

    def solve(edges: FloatArray) -> FloatArray:
        steps, start = channel.steps(edges), channel.start(edges)
        y, nodes = zip(*(advance(steps, k2, start, _NO_WAVE) for k2 in k**2), strict=True)
        waves = [Matching(edges, system, ell, k) for ell in (j - 1, j + 1)]
        slope = np.column_stack([wave.outgoing for wave in waves])
        free = np.column_stack([wave.free[0] for wave in waves])
        # As for one wave, u′/u = p + q cot φ; now cot φ is a matrix.
        root = np.sqrt(slope.imag)
        cot = (_matrix(y) - slope.real[:, None] * np.eye(2)) / (root[:, None] * root[:, :, None])
        values, axes = np.linalg.eigh(cot)
        phi = np.arctan2(1, values)
        s = (axes * np.exp(2j * phi)[:, None]) @ axes.transpose(0, 2, 1)
        s *= np.exp(-1j * (free[:, None] + free[:, :, None]))
        total = np.pi * np.array(nodes) + phi.sum(axis=1) - free.sum(axis=1)
        # S gives the upper phase modulo π. Take the value nearest to that of the wave alone.
        alone = waves[1].phases(channel.u(waves[1].r)[2:])[0]
        upper = alone + np.angle(s[:, 1, 1] * np.exp(-2j * alone)) / 2
        mixing = np.arctan2((s[:, 0, 1] * np.exp(-1j * total)).imag, np.abs(s[:, 0, 0])) / 2
        return np.array([total - upper, upper, mixing])

    panels = channel.panels().within_range(1 / k.min())
    phases, _ = panels.converge(system, j + 1, k.max() ** 2, solve, TOLERANCE)
    return CoupledPhases(*np.degrees(phases).reshape(3, *np.shape(e_lab)))


def _kappa(channel: _Channel, edges: FloatArray) -> FloatArray:
    """κ in fm⁻¹ of each bound state, the deepest first."""
    steps, start = channel.steps(edges), channel.start(edges)

    def nodes(kappa2: FloatArray) -> FloatArray:
        return np.array([advance(steps, -x, start, _NO_WAVE)[1] for x in kappa2])

    return np.sqrt(bisect_levels(nodes))


def _bound_wave(channel: _Channel, edges: FloatArray, kappa: float) -> FloatArray:
    """Rows u and w at the edges, not normalised: an outward and an inward solution, joined."""
    steps = channel.steps(edges)
    n = 2 * int(np.argmin(steps[::2, 2] * edges[1:] ** 2))  # Where the well counts for most.
    inward = steps[n:][::-1] * [-1, 1, 1, 1, 1]
    back_in, back_out = np.empty((n, 2, 2)), np.empty((len(inward), 2, 2))
    inside, _ = advance(steps[:n], -(kappa**2), channel.start(edges), back_in)
    outside, _ = advance(inward, -(kappa**2), (-kappa, 0.0, -kappa), back_out)
    # The two slopes agree for just one mixture of the waves.
    mixture = np.linalg.svd(_matrix(inside) - _matrix(outside))[2][-1]
    inner, outer = (
        list(accumulate(back[::-1], lambda u, matrix: matrix @ u, initial=mixture))[::2]
        for back in (back_in, back_out)
    )
    return np.array(inner[:0:-1] + outer).T * np.sign(outer[-2][0])


def deuteron(
    central: Potential, tensor: Potential, spin_orbit: Potential | None = None, system: System = NP
) -> Deuteron:
    """The least bound state of the ³S₁-³D₁ channel, with its moments and wave functions.

    Parameters
    ----------
    central : callable
        V_C, from radii in fm to MeV.
    tensor : callable
        V_T, likewise.
    spin_orbit : callable, optional
        V_LS, likewise.
    system : System
        The two particles, uncharged.

    Returns
    -------
    Deuteron
        ``binding_energy`` in MeV, ``d_state_probability``, ``quadrupole_moment`` in fm²,
        ``radius`` in fm, ``asymptotic_ratio``, and the waves ``u`` and ``w`` at the radii ``r``.

    Examples
    --------
    >>> state = deuteron(lambda r: -25 * np.exp(-r**2 / 4), lambda r: -25 * np.exp(-r**2 / 4))
    >>> bool(state.quadrupole_moment > 0)  # An attractive tensor force stretches it.
    True
    """
    from scipy.integrate import simpson  # Slow to import, and needed only here.

    if system.charge_product:
        raise ValueError("deuteron needs an uncharged system, such as NP.")
    channel = _Channel(central, tensor, spin_orbit, system, 1)
    everywhere = channel.panels()
    kappas, _ = everywhere.within_range(1.0, np.inf).converge(
        system, 2, 0.0, lambda edges: _kappa(channel, edges), 1e-7
    )
    if not kappas.size:
        raise ValueError("This potential binds no state in ³S₁-³D₁; it needs more attraction.")
    kappa, outside = kappas[-1], everywhere.within_range(1.0).edges[-1]

    def normalised(r: FloatArray) -> FloatArray:
        waves = _bound_wave(channel, r, kappa)
        return waves / np.sqrt(simpson(np.sum(waves**2, axis=0), x=r))

    def moments(r: FloatArray) -> FloatArray:
        u, w = normalised(r)
        n, x = np.searchsorted(r, outside), kappa * outside
        return np.array(
            [
                simpson(w**2, x=r),
                simpson(r**2 * w * (np.sqrt(8) * u - w), x=r) / 20,
                np.log(simpson(r**2 * (u**2 + w**2), x=r) / 4) / 2,
                w[n] / u[n] / (1 + 3 / x + 3 / x**2),
            ]
        )

    panels = everywhere.within_range(1.0, reach=outside + 15 / kappa)  # u² falls by e³⁰.
    (p_d, quadrupole, log_radius, ratio), r = panels.converge(system, 2, kappa**2, moments, 1e-5)
    binding = system.hbar2_over_2m * kappa**2
    return Deuteron(binding, p_d, quadrupole, np.exp(log_radius), ratio, r, *normalised(r))
