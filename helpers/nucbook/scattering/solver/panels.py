"""Probing an unknown potential, to find panels on which it is smooth."""

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.jit import compiled
from nucbook.scattering.family import Potential
from nucbook.scattering.solver.magnus import WALL
from nucbook.scattering.solver.mesh import (
    PANELS,
    ConvergenceError,
    Panels,
    UndefinedPotentialError,
    evaluate,
)
from nucbook.scattering.systems import System

_MAX_PANELS = 100_000
# U = −1/(4r²) at the first radius, in fm⁻².
_FALLING = -0.25 / float(PANELS[0]) ** 2

# A panel of level n is probed at 16 × 2ⁿ + 1 even points. It is smooth if a polynomial of degree 9
# fits them. A rough one is cut in eight pieces of level 1, which keep all its points, so nothing
# that has been seen is lost again.
_POINTS, _TERMS, _PIECES = 16 * 2 ** np.arange(5) + 1, 10, 8


def _polynomials(points: int) -> FloatArray:
    """Orthonormal rows, padded to the greatest number of points."""
    basis, _ = np.linalg.qr(np.vander(np.linspace(-1, 1, points), _TERMS))
    return np.pad(basis.T, [(0, 0), (0, _POINTS[-1] - points)])


_BASES = np.array([_polynomials(n) for n in _POINTS.tolist()])
# Out to 20 fm, each standard panel gets the lowest level whose probes are 0.01 fm apart.
_LEVELS = np.where(PANELS[:-1] < 20, np.searchsorted(_POINTS[:-1] - 1, np.diff(PANELS) / 0.01), 1)
_RADII = np.concatenate(
    [np.linspace(PANELS[i], PANELS[i + 1], _POINTS[level]) for i, level in enumerate(_LEVELS)]
)


@compiled("contract", "reassoc")
def _roughness(
    r: FloatArray, v: FloatArray, unit: float, levels: np.ndarray, bases: FloatArray
) -> FloatArray:
    """For each panel: its start, the least and greatest U = `v` / `unit`, and 1 if it is rough.

    All but the start are NaN if U is not a number somewhere.
    """
    table, r_u, overlaps = np.empty((4, levels.size)), np.empty(_POINTS[-1]), np.empty(_TERMS)
    end, wall, per_unit = 0, WALL * unit, 1 / unit
    for i in range(levels.size):
        level, n = levels[i], _POINTS[levels[i]]
        first, end = max(end, 0), end + n  # Told that no index is negative, numba can vectorise.
        start, width, total = r[first], r[end - 1] - r[first], 0.0
        for j in range(n):  # r U is smooth even for a Yukawa potential.
            r_u[j] = r[first + j] * per_unit * (wall if v[first + j] > wall else v[first + j])
            total += abs(r_u[j])
        low, high = v[first], v[first]
        for j in range(1, n, 2):  # In pairs, as each comparison waits for the last.
            one, other = v[first + j], v[first + j + 1]
            low, high = min(low, min(one, other)), max(high, max(one, other))
        low, high = min(low * per_unit, WALL), min(high * per_unit, WALL)
        # A residual is harmless if it is too small to move a phase, or is mere rounding.
        harmless = start * max(1e-9 / (width * min(start, 1.0) ** 2), 1e-8 * max(high, -low))
        beyond = 0
        # No residual exceeds that total, which settles the panels of the far tail.
        # Nor is a panel rough that has already pinned an edge down to ten digits.
        if total > harmless and width > 1e-10 * start:
            for term in range(0, _TERMS, 2):
                one, other = 0.0, 0.0
                for j in range(n):
                    one += r_u[j] * bases[level, term, j]
                    other += r_u[j] * bases[level, term + 1, j]
                overlaps[term], overlaps[term + 1] = one, other
            for j in range(n):
                residual = r_u[j]
                for term in range(_TERMS):
                    residual -= overlaps[term] * bases[level, term, j]
                beyond += abs(residual) > harmless
        table[0, i], table[1, i], table[2, i], table[3, i] = start, low, high, beyond > 0
        if not total < np.inf:
            table[1, i] = table[2, i] = table[3, i] = np.nan
    return table


def _undefined(r: FloatArray, v: FloatArray) -> UndefinedPotentialError:
    bad = np.argmin(np.isfinite(r * np.minimum(v, WALL)))
    return UndefinedPotentialError(
        f"The potential is {v[bad]} at r = {r[bad]:.4g} fm. It must be a number at every r > 0; "
        "only a repulsive wall may be infinite."
    )


def smooth_panels(potential: Potential, system: System) -> Panels:
    """Find panels on which any `potential` is smooth, by closing in on its edges and kinks.

    The probes are at most 0.01 fm apart out to 10 fm, 0.1% of the radius out to 20 fm, and 1% out
    to 100 fm. A shell thinner than that can fall between two of them and go unseen.
    """
    v, unit = evaluate(potential, _RADII.copy(), system), system.hbar2_over_2m
    table, edges = _roughness(_RADII, v, unit, _LEVELS, _BASES), PANELS
    if -np.inf < v[0] < _FALLING * unit:
        raise ConvergenceError(
            "The potential is more attractive than -1/(4r²) at the origin, so the particles "
            "fall together and no phase shift exists. Soften it at small r."
        )
    if not np.count_nonzero(table[3]):  # The usual case, and worth a short cut.
        return Panels(edges, table[1], table[2])
    if np.isnan(table[3]).any():
        n = np.argmax(np.isnan(table[3]))
        # A formula such as exp(r)/(1 + exp(r))**2 turns to NaN long after it has died away.
        if edges[n] < 10 or np.abs(table[1:3, n - 1]).max() > 1e-14:
            raise _undefined(_RADII, v)
        table, edges = table[:, :n], edges[: n + 1]

    done, width = [], np.diff(edges)
    while True:
        rough = table[3] > 0
        done.append(table[:3, ~rough])
        if not rough.any():
            break
        piece = width[rough] / _PIECES
        start = (table[0, rough, None] + piece[:, None] * np.arange(_PIECES)).ravel()
        width = np.repeat(piece, _PIECES)
        if start.size + sum(part.shape[1] for part in done) > _MAX_PANELS:
            raise ConvergenceError(
                f"The potential is too rough to follow with {_MAX_PANELS:,} panels. If it comes "
                "from a table, interpolate it with a spline."
            )
        r = (start[:, None] + width[:, None] * np.linspace(0, 1, _POINTS[1])).ravel()
        v = evaluate(potential, r, system)
        table = _roughness(r, v, unit, np.ones(start.size, _LEVELS.dtype), _BASES)
        if np.isnan(table[3]).any():
            raise _undefined(r, v)
    start, low, high = np.concatenate(done, axis=1)
    order = np.argsort(start)
    return Panels(np.append(start[order], edges[-1]), low[order], high[order])
