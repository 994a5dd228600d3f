"""The waves outside the nuclear force. With η = 0 they are the Riccati-Bessel functions.

Under a high barrier F underflows and G overflows. The solvers need neither: only the logarithmic
derivative of the outgoing wave H = G + iF, which is always of modest size.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import loggamma

from nucbook.arrays import FloatArray
from nucbook.jit import compiled, inlined

#: The largest Sommerfeld parameter. Two uranium nuclei reach it at about 0.4 keV.
MAX_ETA = 1e6
# Beyond this η, Im(H′/H) is below the smallest float in the inner quarter of the barrier.
_OPAQUE = 320.0


def coulomb_phase(ell: ArrayLike, eta: ArrayLike) -> FloatArray:
    """The Coulomb phase σ = arg Γ(ℓ + 1 + iη) in degrees, continuous in η and never folded."""
    return np.degrees(loggamma(np.add(ell, 1) + 1j * np.asarray(eta)).imag)


@inlined()
def _continued_fraction(ell: int, eta: Any, rho: Any) -> complex:
    """H′/H beyond the turning point (Barnett et al., Comput. Phys. Commun. 8, 377 (1974))."""
    a, b = 1j * eta - ell, 1j * eta + ell + 1
    d = 1 / (2 * (rho - eta) + 2j)
    term = a * b * d
    total, n = term, 1
    while abs(term) > 1e-16 * abs(rho):
        denominator = 2 * (rho - eta) + 2j * (n + 1)
        d = 1 / (denominator + (a + n) * (b + n) * d)
        term *= denominator * d - 1
        total += term
        n += 1
    return 1j * (rho - eta + total) / rho


@inlined()
def _step_inwards(
    ell: int, strength: float, k2: Any, r: float, h: float, slope: complex
) -> complex:
    """Carry H′/H from r to r + h by the Taylor series of the Coulomb equation."""
    x = h / r
    constant, linear = ell * (ell + 1) + (strength - k2 * r) * r, (strength - 2 * k2 * r) * h
    older, old, now, new = 0j, 0j, 1 + 0j, slope * h
    value, derivative = now + new, new
    for n in range(60):  # With |x| ≤ 1/4 the series ends long before.
        source = (constant - n * (n - 1)) * now + linear * old - k2 * h * h * older
        term = (x * x * source - 2 * x * n * (n + 1) * new) / ((n + 1) * (n + 2))
        value += term
        derivative += (n + 2) * term
        older, old, now, new = old, now, new, term
        if abs(old) + abs(now) + abs(new) < 1e-18:
            break
    # Real and imaginary parts are rounded apart, so the second stays accurate however small.
    return derivative / value / h


@compiled()
def outgoing_slope(ell: int, strength: float, k: np.ndarray, r: float) -> np.ndarray:
    """(dH/dr)/H in fm⁻¹ at the radius `r`, for each wave number. `strength` is 2kη.

    k may be complex: iκ for a bound state, or below the real axis for a resonance.
    """
    slopes = np.empty(k.size, dtype=np.complex128)
    for e in range(k.size):
        size = abs(k[e])
        eta = strength / (2 * size)
        # The continued fraction converges quickly from a little beyond the turning point.
        far = max(r, (eta + math.sqrt(eta * eta + ell * (ell + 1)) + 2) / size)
        if eta > _OPAQUE and r * size < eta / 2:
            # Start from the WKB slope, just so far out that its error dies away by e⁴⁰.
            far = (math.sqrt(r) + 15 / math.sqrt(strength)) ** 2
            slope = -np.sqrt((ell * (ell + 1) / far + strength) / far - k[e] * k[e] + 0j)
        else:
            slope = k[e] * _continued_fraction(ell, strength / (2 * k[e]), k[e] * far)
        # Inwards H is the growing solution, so errors die away.
        while far > r:
            wavelength = 2 / math.sqrt(size**2 + (ell * (ell + 1) / far + abs(strength)) / far)
            inner = max(r, far - min(far / 4, wavelength))
            slope = _step_inwards(ell, strength, k[e] * k[e], far, inner - far, slope)
            far = inner
        slopes[e] = slope
    return slopes
