"""What acts between two nucleons at long range: charges, the polarised vacuum and magnetism.

References
----------
J. R. Bergervoet et al., Phys. Rev. C 38, 15 (1988).
V. G. J. Stoks and J. J. de Swart, Phys. Rev. C 42, 1235 (1990).
"""

import functools
import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline

from nucbook.arrays import ComplexArray, FloatArray
from nucbook.force.waves import channels, pair
from nucbook.jit import compiled
from nucbook.scattering.solver.coulomb import coulomb_phase, outgoing_slope
from nucbook.scattering.solver.electromagnetic import vacuum_polarisation
from nucbook.scattering.systems import (
    E_SQUARED,
    ELECTRON_MASS,
    HBAR_C,
    NEUTRON_MASS,
    PP,
    PROTON_MASS,
)

ALPHA = E_SQUARED / HBAR_C
#: The magnetic moments in nuclear magnetons (CODATA 2018).
PROTON_MOMENT, NEUTRON_MOMENT = 2.79284734463, -1.91304273

_PROTON, _NEUTRON, _ELECTRON = np.array([PROTON_MASS, NEUTRON_MASS, ELECTRON_MASS]) / HBAR_C  # fm⁻¹
# The factors in fm² of S₁₂/r³ and L·S/r³ in the magnetic potential of two protons.
_TENSOR = -ALPHA * PROTON_MOMENT**2 / (4 * _PROTON**2)
_SPIN_ORBIT = -ALPHA * (8 * PROTON_MOMENT - 2) / (4 * _PROTON**2)

_NEGLIGIBLE = 40  # F has died away at an ℓ this far above both ρ and the highest that is wanted.
_UNIT = np.ones(1)  # With this wave number, a radius is ρ.
# The values of ρ = kr at which the vacuum's effect is summed. At the far ones the waves are
# replaced by their averages over one oscillation.
_NEAR = np.concatenate([np.geomspace(1e-4, 2, 150, endpoint=False), np.linspace(2, 60, 300)])
_RHO = np.concatenate([_NEAR, np.geomspace(60.001, 1e4, 100)])


def wave_number(system: str, e_lab: ArrayLike) -> FloatArray:
    """k in fm⁻¹, by relativity. For np the neutron is the beam."""
    return replace(pair(system), relativistic=True).wave_number(e_lab)


def _effective_alpha(k: FloatArray) -> FloatArray:
    """α′, the fine-structure constant with Breit's relativistic correction."""
    return ALPHA * (1 + 2 * (k / _PROTON) ** 2) / np.sqrt(1 + (k / _PROTON) ** 2)


def sommerfeld(system: str, k: FloatArray) -> FloatArray:
    """η at each wave number, with α′ in place of α."""
    return pair(system).charge_product * _effective_alpha(k) * _PROTON / (2 * k)


@compiled()
def _recur(
    eta: float, rho: FloatArray, slopes: ComplexArray, roots: FloatArray, waves: FloatArray
) -> None:
    """Fill `waves`, of shape (2, ℓ, points), from H′/H of the S wave and √(1 + η²/ℓ²)."""
    f, g, top = waves[0], waves[1], waves.shape[1]
    for i in range(rho.size):
        # F(L)/F(L − 1), downwards from an L so high that F is positive and negligible.
        ratio, sign, from_above = 0.0, 1.0, 0.0
        for ell in range(top + int(rho[i]) + _NEGLIGIBLE, 0, -1):
            s = ell / rho[i] + eta / ell
            ratio = roots[ell] / (s + from_above)
            from_above, sign = s - roots[ell] * ratio, -sign if ratio < 0 else sign
            if ell < top:
                f[ell, i] = ratio
        p, q = slopes[i].real, slopes[i].imag
        cotangent = (from_above - p) / q
        f[0, i] = sign / math.sqrt(q * (1 + cotangent * cotangent))
        g[0, i] = cotangent * f[0, i]
        g_slope = p * g[0, i] - q * f[0, i]
        for ell in range(1, top):
            s = ell / rho[i] + eta / ell
            f[ell, i] *= f[ell - 1, i]
            g[ell, i] = (s * g[ell - 1, i] - g_slope) / roots[ell]
            g_slope = roots[ell] * g[ell - 1, i] - s * g[ell, i]


def coulomb_waves(l_max: int, eta: FloatArray, rho: FloatArray) -> FloatArray:
    """F and G, of shape (2, etas, l_max + 1, points), for `rho` of shape (etas, points).

    This is Steed's method (Barnett et al., Comput. Phys. Commun. 8, 377 (1974)).
    """
    waves = np.empty((eta.size, 2, l_max + 1, rho.shape[1]))
    ell = np.arange(l_max + int(rho.max()) + _NEGLIGIBLE + 2).clip(1)
    for one, row, both in zip(eta.tolist(), np.ascontiguousarray(rho, float), waves, strict=True):
        slopes = np.full(row.size, 1j)  # Without charges H is exp(iρ).
        if one:
            slopes[:] = [outgoing_slope(0, 2 * one, _UNIT, x)[0] for x in row.tolist()]
        _recur(one, row, slopes, np.hypot(1, one / ell), both)
    return waves.swapaxes(0, 1)


@functools.cache
def _uehling() -> CubicSpline:
    """r² times the vacuum's potential, in MeV fm², against ln r. It is nil at the far end."""
    r = np.geomspace(1e-6, 1e8, 600)
    return CubicSpline(np.log(r), r**2 * vacuum_polarisation(r))


@functools.lru_cache(maxsize=2000)  # The same energies come back in every fit to a database.
def _vacuum_integrals(k: float) -> FloatArray:
    """∫U/k × (F², FG, G²) dr from each `_RHO` outwards, for two protons' S wave."""
    ks = np.array([k])
    f, g = coulomb_waves(0, sommerfeld("pp", ks), _NEAR[None])[:, 0, 0]
    products = np.tile([[0.5], [0], [0.5]], _RHO.size)
    products[:, : _NEAR.size] = f * f, f * g, g * g
    u = _effective_alpha(ks) / ALPHA / PP.hbar2_over_2m * _uehling()(np.log(_RHO / k)) / _RHO**2
    inside = cumulative_trapezoid(u * products, _RHO, initial=0)
    return inside[:, -1:] - inside


def outer_waves(system: str, l_max: int, k: FloatArray, r: FloatArray) -> FloatArray:
    """F and G, of shape (2, energies, l_max + 1, radii), to which the nuclear phases refer.

    The S wave of two protons feels the polarised vacuum too, to first order.
    """
    waves = coulomb_waves(l_max, sommerfeld(system, k), k[:, None] * r)
    if system == "pp":
        for e, (f, g) in enumerate(waves[:, :, 0].swapaxes(0, 1)):
            integrals = _vacuum_integrals(k[e])
            ff, fg, gg = (np.interp(k[e] * r, _RHO, values) for values in integrals)
            tau = -integrals[0, 0]
            waves[:, e, 0] = f * (1 - fg) + g * (tau + ff), g * (1 + fg) - f * (tau + gg)
    return waves


def phase_factors(k: FloatArray, full: bool) -> ComplexArray:
    """exp i(σ_L + σ_L′ − 2σ₀) for each energy and wave of pp; if `full`, with the small terms."""
    eta, columns = sommerfeld("pp", k)[:, None], []
    for channel in channels("pp"):
        ell = np.array(channel.ells)
        sigma = np.radians(coulomb_phase(ell, eta) - coulomb_phase(0, eta))
        if full and channel.spin:
            _, _, tensor, spin_orbit, _ = channel.operators
            magnetic = (_TENSOR * tensor + _SPIN_ORBIT * spin_orbit).diagonal()
            sigma -= _PROTON * k[:, None] * magnetic / (2 * ell * (ell + 1))
        if full and channel.ells == (0,):
            sigma -= [_vacuum_integrals(one)[0, :1] for one in k]
        columns += [2 * sigma, sigma.sum(axis=1, keepdims=True)][: ell.size]
    return np.exp(1j * np.hstack(columns))


def vacuum_amplitude(k: FloatArray, x: FloatArray) -> ComplexArray:
    """The amplitude in fm that the polarised vacuum adds to Coulomb's, at x = cos θ."""
    eta, nu = sommerfeld("pp", k), 2 * (_ELECTRON / k) ** 2
    y, w = nu / (1 - x), np.sqrt((1 + x) / (1 - x))
    q = np.sqrt(1 + y)
    first = 5 / 3 - y - q * (1 - y / 2) * np.log((q + 1) ** 2 / y)
    real = 4 * eta / w * (np.arctan(w) - np.arctan(w * np.sqrt(nu / 2)))
    imaginary = -eta * np.log(y) * (np.log(k / _ELECTRON) - 1.5 * np.log(2 / (1 - x)))
    return ALPHA * eta / (3 * np.pi * k * (1 - x)) * (first + real + 1j * imaginary)


def long_range_amplitudes(
    system: str, k: FloatArray, theta: FloatArray, full: bool
) -> ComplexArray:
    """The Saclay amplitudes (points, 5) in fm, at angles in radians; Coulomb's unless `full`."""
    amplitudes = np.zeros((5, k.size), dtype=complex)
    if system == "np" and full:
        amplitudes[4] = 1j * ALPHA * NEUTRON_MOMENT / (2 * _NEUTRON * np.tan(theta / 2))
    if system == "pp":
        # The detector cannot tell the beam's proton, at θ, from the target's, at 180° − θ.
        eta, x = sommerfeld(system, k), np.cos(theta) * [[1], [-1]]
        phase = np.exp(-1j * eta * np.log((1 - x) / 2))
        direct, exchanged = -eta * phase / (k * (1 - x)) + full * vacuum_amplitude(k, x)
        amplitudes[:3] = direct - exchanged, direct, -exchanged
        if full:
            amplitudes[3] = 2 * _PROTON * _TENSOR
            amplitudes[4] = -1j * _PROTON * _SPIN_ORBIT * (phase.sum(axis=0) - 1) / np.sin(theta)
    return amplitudes.T
