"""Exact inversion: an S-wave potential from its phases at all energies and its bound states."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline, make_interp_spline
from scipy.special import erfc

from nucbook.arrays import FloatArray
from nucbook.scattering.fitting.measurements import fold, unfold
from nucbook.scattering.solver.phases import phase_shifts
from nucbook.scattering.systems import System

#: The highest wave number that is used, in fm⁻¹. It resolves V(r) to about 0.02 fm.
K_MAX = 150.0

# The phase is asked for at these wave numbers, crowded near zero where a shallow state acts.
_SAMPLED_K = np.concatenate(
    [np.geomspace(1e-5, 4, 600, endpoint=False), np.linspace(4, K_MAX, 400)]
)
# F(x) repeats every 2π/_K_STEP = 3,000 fm, so a virtual state must die away within that.
_K_STEP, _FFT_SIZE = 0.002, 2**20
_LONGEST_RANGE = 200.0  # fm, in x
_NODES, _RADII = 80, 200
_MOST_RESIDUAL = 0.5  # degrees by which the result may miss the phases that it was made from


def marchenko(
    delta: Callable[[FloatArray], ArrayLike],
    system: System,
    bound_states: Sequence[tuple[float, float]] = (),
) -> Callable[[ArrayLike], FloatArray]:
    r"""The one local S-wave potential that has these phase shifts and these bound states.

    No formula for V(r) is assumed. In return, the phase must be given at all energies.

    Parameters
    ----------
    delta : callable
        From an array of laboratory energies in MeV to phase shifts in degrees, modulo 180°. It is
        called once, with wave numbers up to 150 fm⁻¹, and must fall to zero at high energy.
    system : System
        Two particles with no Coulomb force between them.
    bound_states : sequence of (float, float)
        For each bound state its binding energy in MeV, and its asymptotic normalisation C in
        1/√fm: the normalised wave tends to C exp(−κr). Levinson's theorem fixes their number.

    Returns
    -------
    callable
        From r in fm to V in MeV. Detail finer than about 0.02 fm is smoothed away.

    Raises
    ------
    ValueError
        If the phases and the bound states break Levinson's theorem, or if the potential, solved
        again, misses the phases by half a degree, as it does for a hard core.

    Notes
    -----
    With :math:`S = e^{2i\delta}`, it solves the Marchenko equation

    .. math::

        K(r, t) + F(r + t) + \int_r^\infty K(r, s) F(s + t)\,ds = 0,

    .. math::

        F(x) = \frac{1}{2\pi}\int (1 - S) e^{ikx} dk + \sum C^2 e^{-\kappa x},

    and returns :math:`V = -(\hbar^2/m)\,dK(r, r)/dr`, where m is the reduced mass.

    References
    ----------
    K. Chadan and P. C. Sabatier, *Inverse Problems in Quantum Scattering Theory* (Springer, 1989).

    Examples
    --------
    >>> from nucbook.scattering import NP, phase_shifts
    >>> well = lambda r: -30 * np.exp(-((r / 1.5) ** 2))
    >>> found = marchenko(lambda e_lab: phase_shifts(well, NP, e_lab), NP)
    >>> found([0.5, 1.5]).round(2).tolist()
    [-26.85, -11.04]
    """
    if system.charge_product or system.relativistic:
        raise ValueError(
            "marchenko needs a system with no charge and non-relativistic kinematics; "
            "use invert for any other."
        )
    states = np.array(bound_states, dtype=float) if len(bound_states) else np.empty((0, 2))
    if states.shape[1:] != (2,) or not (np.isfinite(states) & (states > 0)).all():
        raise ValueError("Give each bound state as two positive numbers: (binding energy, C).")
    e_lab = (_SAMPLED_K / system.wave_number(1.0)) ** 2
    degrees = np.asarray(delta(e_lab), dtype=float)
    if degrees.shape != e_lab.shape or not np.isfinite(degrees).all():
        raise ValueError(
            f"delta must give one finite phase for each energy, from {e_lab[0]:.0e} to "
            f"{e_lab[-1]:.0e} MeV. Continue a table with a curve that falls to zero."
        )
    degrees = unfold(degrees)
    if not -10 < degrees[0] - 180 * len(states) < 100:  # A state at zero energy adds 90°.
        raise ValueError(
            f"The phase falls by {degrees[0]:.0f}° from zero to infinite energy, but "
            f"bound_states has {len(states)}. By Levinson's theorem each one gives 180°."
        )

    x, kernel = _scattering_kernel(np.radians(degrees))
    for energy, normalisation in states:
        kernel += normalisation**2 * np.exp(-np.sqrt(energy / system.hbar2_over_2m) * x)
    potential = _potential(x, kernel, system)

    checked = slice(0, 600, 10)  # up to 4 fm⁻¹
    solved = phase_shifts(potential, system, e_lab[checked])
    residual = np.abs(fold(degrees[checked] - solved)).max()
    if not residual < _MOST_RESIDUAL:
        raise ValueError(
            f"The potential misses the given phases by {residual:.1f}°. They need a core that is "
            "too hard, or too long a range: let the phase fall smoothly to zero, and sooner."
        )
    return potential


def _scattering_kernel(phases: FloatArray) -> tuple[FloatArray, FloatArray]:
    """x in fm, and the Fourier transform of 1 − S there, from the phases at `_SAMPLED_K`."""
    k = np.arange(_K_STEP / 2, K_MAX, _K_STEP)
    integrand = 1 - np.exp(2j * make_interp_spline(_SAMPLED_K, phases, k=5)(k))

    # 1 − S falls only as 1/k, and cutting it off would ring. But powers of 1/(β − ik) have no pole
    # in the upper half plane, so they add nothing at x > 0: take away those that match the tail.
    powers = np.vander(1 / (1 - 1j * k / (K_MAX / 10)), 5, increasing=True)[:, 1:]
    tail = k > K_MAX / 2
    matrix, wanted = powers[tail][::100], integrand[tail][::100]
    fit = np.linalg.lstsq(np.vstack([matrix.real, matrix.imag]), np.r_[wanted.real, wanted.imag])
    integrand -= powers @ fit[0]
    integrand *= erfc((k / K_MAX - 0.6) / 0.1) / 2  # What is left of the tail fades smoothly.

    x_step = 2 * np.pi / (_K_STEP * _FFT_SIZE)
    x = np.arange(0, _LONGEST_RANGE, x_step)
    sums = np.fft.ifft(integrand, _FFT_SIZE, norm="forward")[: x.size]
    return x, (sums * np.exp(1j * k[0] * x)).real * _K_STEP / np.pi


def _potential(
    x: FloatArray, kernel: FloatArray, system: System
) -> Callable[[ArrayLike], FloatArray]:
    """Solve the Marchenko equation at many radii by Gauss's rule, and differentiate K(r, r)."""
    reach = x[np.flatnonzero(np.abs(kernel) > 1e-8).max(initial=1000)]
    spline = CubicSpline(x, kernel)

    def f(argument: FloatArray) -> FloatArray:
        return np.where(argument < x[-1], spline(argument), 0)

    # The nodes lie at s = r + u. The cube crowds them near r, where K changes fastest.
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    fraction = (nodes + 1) / 2
    u, weights = reach * fraction**3, reach * 1.5 * fraction**2 * weights
    radii = 0.3 * np.sinh(np.linspace(0, np.arcsinh(reach / 2 / 0.3), _RADII))
    driving = f(2 * radii[:, None] + u)
    matrices = np.eye(_NODES) + f(2 * radii[:, None, None] + u + u[:, None]) * weights
    k_of_s = np.linalg.solve(matrices, -driving[..., None])[..., 0]
    diagonal = -f(2 * radii) - (k_of_s * driving) @ weights
    slope = make_interp_spline(radii, diagonal, k=5).derivative()

    def potential(r: ArrayLike) -> FloatArray:
        inside = np.asarray(r, dtype=float) < radii[-1]
        return np.where(inside, -2 * system.hbar2_over_2m * slope(np.minimum(r, radii[-1])), 0)

    return potential
