"""Model discrepancy: how far the true potential may lie from the formula that was fitted.

The difference is a Gaussian process whose size and range follow the fitted potential, so none of
its constants has a unit. They were set on the first half of the shapes in ``benchmarks/band.py``,
and on simulated α-α and neutron-nucleus phases.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.polynomial.chebyshev import chebvander
from scipy.special import chdtri

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Family, Potential
from nucbook.scattering.fitting.fit import Fit
from nucbook.scattering.fitting.likelihood import Pulls, quick_pulls

#: The median amplitude of a change, as a share of the potential's size. We do not know how wrong
#: a formula is, so the amplitude is itself random, with the second number as its spread in ln.
AMPLITUDE, AMPLITUDE_SPREAD = 0.4, 0.9
#: A change is smooth over this distance in ln r: a factor of 1.5 in r.
CORRELATION = 0.4
#: The true potential may reach this much further out than the fitted one.
STRETCH = 1.2

# A change is a sum of cosines in x = ln(1 + r/core). Half their period is 400 cores, beyond any
# force. The weights are the square root of the spectrum of Matérn's kernel of order 3/2.
_FREQUENCIES = np.arange(28) * 2 * np.pi / 12
_WEIGHTS = 1 / (1 + (CORRELATION * _FREQUENCIES) ** 2 / 3)
_WEIGHTS[0] /= np.sqrt(2)  # The constant's mean square is twice that of a cosine.
_WEIGHTS /= np.sqrt(np.sum(_WEIGHTS**2) / 2)

_RADII = np.geomspace(0.02, 100, 400)
_X = np.arange(0, 20, 0.05)
# A Gauss-Newton step changes V by at most about this share of its size.
_LONGEST_STEP, _MAX_STEPS = 0.5, 15
# The step of the finite differences.
_STEP = 1e-6


def _change(core: float, log_size: Callable, r: FloatArray, *amounts: FloatArray) -> FloatArray:
    x = np.minimum(np.log1p(r / core), _X[-1])
    # Chebyshev's polynomials turn one cosine into those of all multiples of its angle.
    cosines = chebvander(np.cos(_FREQUENCIES[1] * x), _WEIGHTS.size - 1).T
    return (np.hstack(amounts) * _WEIGHTS) @ (np.exp(log_size(x)) * cosines)


def smooth_changes(potential: Potential) -> Family:
    """Smooth changes of `potential`. Standard Gaussian parameters make them as large as it is.

    The size at r is the largest magnitude of V from r/`STRETCH` outwards, so it has no zero
    where V changes sign. It levels off in the core, a quarter of the potential's mean radius.
    """
    from scipy.interpolate import CubicSpline  # Slow to load.
    from scipy.ndimage import gaussian_filter1d

    magnitude = np.abs(np.nan_to_num(potential(_RADII), posinf=0)) + 1e-30
    size = np.maximum.accumulate(magnitude[::-1])[::-1]
    core = np.average(_RADII, weights=size * _RADII**3) / 4  # The volume element is r³ d ln r.
    r = np.hypot(core * np.expm1(_X) / STRETCH, core)
    # Beyond the last radius it dies away, to far less than any solver can notice.
    log_size = np.interp(r, _RADII, np.log(size)) - np.clip(r - _RADII[-1], 0, 300)
    # The solver is fast only if the corners of the size are rounded.
    rounded = CubicSpline(_X, gaussian_filter1d(log_size, 1.5, mode="nearest"))
    names = [f"change_{j}" for j in range(_WEIGHTS.size)]
    bounds = [(-100, 100)] * len(names)
    return Family("a smooth change", names, bounds, partial(_change, core, rounded), smooth=True)


def _slopes(pulls: Pulls, values: FloatArray, now: FloatArray) -> FloatArray:
    """The derivatives of the pulls by the parameters of the change: (rows, data, shapes)."""
    steps = _STEP * np.eye(values.shape[1])[-_WEIGHTS.size :]
    return np.nan_to_num(pulls(values[:, None] + steps) - now[:, None]).mT / _STEP


def _with_prior(slopes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Q and R, where RᵀR = slopesᵀ slopes + 1 is the precision. QR avoids the squaring."""
    prior = np.tile(np.eye(_WEIGHTS.size), (len(slopes), 1, 1))
    return np.linalg.qr(np.concatenate([slopes, prior], axis=1))


def refit_with_changes(pulls: Pulls, starts: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Potentials of free form that fit the data, by randomised maximum likelihood.

    For each of the `starts` we draw a change from the prior and noise for the data, and find the
    change that best reconciles the two. That samples the posterior exactly if the data are linear
    in V, and roughly otherwise (Bardsley et al., SIAM J. Sci. Comput. 36, A1895 (2014)).

    Parameters
    ----------
    pulls : callable
        The residuals of a family plus its `smooth_changes`.
    starts : numpy.ndarray
        Parameters of that family which fit the data, one set to a row. They are held fixed.
    rng : numpy.random.Generator
        The source of the changes and the noise.

    Returns
    -------
    numpy.ndarray
        The `starts`, each followed by the parameters of its change. A row that has not come back
        to the data is left out.
    """
    n, shapes = len(starts), _WEIGHTS.size
    values = np.hstack([starts, np.zeros((n, shapes))])
    change, now = values[:, -shapes:], pulls(values)
    amplitude = AMPLITUDE * np.exp(AMPLITUDE_SPREAD * rng.standard_normal((n, 1)))
    anchor, noise = rng.standard_normal(change.shape), rng.standard_normal(now.shape)
    # The noise adds to χ², but only once in 10,000 times by more than this.
    allowed = np.sum(now**2, axis=1) + chdtri(now.shape[1], 1e-4)

    def residuals() -> FloatArray:
        return np.hstack([now + noise, change / amplitude - anchor])

    # The valley is thin and curved. Steps that may leave it, and return, are far faster than
    # those of Levenberg and Marquardt, which must always go down.
    moving = np.isfinite(allowed)
    for _ in range(_MAX_STEPS):
        if not moving.any():
            break
        before = residuals()[moving]
        q, r = _with_prior(_slopes(pulls, values[moving], now[moving]) * amplitude[moving, None])
        step = -np.linalg.solve(r, q.mT @ before[..., None])[..., 0] * amplitude[moving]
        excess = np.linalg.norm(step * _WEIGHTS, axis=1) / _LONGEST_STEP
        change[moving] += step / np.maximum(excess, 1)[:, None]
        now[moving] = pulls(values[moving])
        gain = np.sum(before**2 - residuals()[moving] ** 2, axis=1)
        moving[moving] = np.isfinite(gain) & ((excess > 1) | (np.abs(gain) > 1))
    return values[np.sum(now**2, axis=1) < allowed]


def free_form_spread(fit: Fit) -> pd.DataFrame:
    """How much of a smooth change of V the data would notice, to first order in the change.

    Returns
    -------
    pandas.DataFrame
        ``r`` in fm. ``size``, the standard deviation of `smooth_changes` before the data, and
        ``spread``, that which the data leave. Both are in MeV.
    """
    changes = smooth_changes(fit.potential)
    pulls = quick_pulls(fit, fit.family.plus(changes))
    values = np.append(fit.values, np.zeros(_WEIGHTS.size))[None]
    _, [factor] = _with_prior(_slopes(pulls, values, pulls(values)))
    shapes = changes.evaluate(_RADII, np.eye(_WEIGHTS.size))
    size, spread = np.linalg.norm([shapes, np.linalg.solve(factor.T, shapes)], axis=1)
    return pd.DataFrame({"r": _RADII, "size": size, "spread": spread})
