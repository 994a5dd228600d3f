"""The compiled kernel: sixth-order Magnus steps for u″ = (Q(r) − k²) u.

Across a step of length h, (u, hu′) is multiplied by the exponential of a traceless 2×2 matrix Ω,
built from Q at three Gauss points (Blanes, Casas, Oteo and Ros, Phys. Rep. 470, 151 (2009)).
As Ω² = z·1, the exponential is cosh √z + Ω sinh √z/√z: two short polynomials in z.
"""

import cmath
import math
from typing import Any

import numpy as np
from numba.core.codegen import get_host_cpu_features

from nucbook.arrays import FloatArray
from nucbook.jit import compiled, inlined

#: Where Q is sampled, as fractions of a step.
GAUSS_POINTS = 0.5 + math.sqrt(0.15) * np.array([-1.0, 0.0, 1.0])

# Stands in for an infinite Q, in fm^-2. A wave enters such a wall by 1e-8 fm.
WALL = 1e16

# The polynomials are good to 1e-11 while h²|Q − k²| is below this. A step then turns the wave by
# less than π, so each node shows as a change of sign.
_GENTLE = 4.0
_COSH = tuple(1 / math.factorial(2 * n) for n in range(8, -1, -1))
_SINH = tuple(1 / math.factorial(2 * n + 1) for n in range(8, -1, -1))

#: The vectorised loop takes this many energies at a time.
LANES = 8 if "+avx512f" in get_host_cpu_features() else 4

_kernel, _inline = compiled("contract", "arcp"), inlined("contract", "arcp")

Step = tuple[float, float, float]


@_inline
def _moments(h: float, q1: float, q2: float, q3: float) -> Step:
    """The value, slope and curvature of h²Q over a step."""
    return h * h * q2, math.sqrt(15) / 3 * h * h * (q3 - q1), 10 / 3 * h * h * (q3 - 2 * q2 + q1)


@_inline
def _magnus_step(u: Any, du: Any, h: float, w: Any, b: float, c: float) -> tuple[Any, Any]:
    """Advance (u, u′), real or complex, given the moments w, b, c of h²(Q − k²)."""
    diagonal = b * (c / 7200 - 1 / 12) + w * (b / 180)
    upper = 1 + b * b / 3600 - c / 180
    lower = w * (1 + c / 180 + b * b / 3600) + (c / 12 + c * c / 3600 - b * b / 120)
    z = diagonal * diagonal + upper * lower
    even, odd = _COSH[0] * z + _COSH[1], _SINH[0] * z + _SINH[1]
    for n in range(2, 9):
        even = even * z + _COSH[n]
        odd = odd * z + _SINH[n]
    u_new = even * u + odd * (diagonal * u + upper * h * du)
    return u_new, even * du + odd * (lower * (1 / h) * u - diagonal * du)


@_inline
def _gentle_step(u: float, du: float, h: float, w: float, b: float, c: float) -> Step:
    """A real `_magnus_step`, and the nodes that it passes."""
    u_new, du_new = _magnus_step(u, du, h, w, b, c)
    return u_new, du_new, 1.0 if (u_new < 0) != (u < 0) else 0.0


@_inline
def _stiff_step(u: float, du: float, h: float, w: float) -> Step:
    """The exact step for constant Q, of any length. Under a barrier, cosh √w is divided out."""
    x = math.sqrt(abs(w)) + 1e-300  # Never quite zero, as we divide by it.
    if w >= 0:
        t = math.tanh(x)
        u_new = u + t * h / x * du
        return u_new, du + t * x / h * u, 1.0 if (u_new < 0) != (u < 0) else 0.0
    angle = math.atan2(u, du * h / x)
    nodes = np.floor((angle + x) / math.pi) - np.floor(angle / math.pi)
    cos, sin = math.cos(x), math.sin(x)
    return cos * u + sin * h / x * du, cos * du - sin * x / h * u, nodes


@_inline
def regular_slope(edges: FloatArray, q: FloatArray) -> float:
    """u′/u at the first edge, so near the origin that u is a power of r. NaN if there is none."""
    r = edges[0] + GAUSS_POINTS[0] * (edges[1] - edges[0])
    return (0.5 + np.sqrt(0.25 + r * r * q[0])) / edges[0]


@_kernel
def propagate(edges: FloatArray, q: FloatArray, k2: FloatArray, state: FloatArray) -> None:
    """Carry the regular solution across the mesh, for all energies at once.

    `q` holds Q at the Gauss points, three to a step. The three rows of `state` receive u and u′
    at the last edge, up to a common factor, and the number of nodes, for each of `k2`.
    """
    u, du, nodes = state[0], state[1], state[2]
    slope, k2_min, k2_max = regular_slope(edges, q), k2[0], k2[0]
    for e in range(k2.size):
        u[e], du[e], nodes[e] = 1.0, slope, 0.0
        k2_min, k2_max = min(k2_min, k2[e]), max(k2_max, k2[e])
    for i in range(edges.size - 1):
        h = edges[i + 1] - edges[i]
        a, b, c = _moments(h, q[3 * i], q[3 * i + 1], q[3 * i + 2])
        slow = max(abs(b), abs(c)) <= _GENTLE
        if slow and max(a - h * h * k2_min, h * h * k2_max - a) <= _GENTLE:
            # No branch and no call in this loop, so the compiler vectorises it.
            for e in range(k2.size):
                u[e], du[e], passed = _gentle_step(u[e], du[e], h, a - h * h * k2[e], b, c)
                nodes[e] += passed
        else:
            for e in range(k2.size):
                w = a - h * h * k2[e]
                if slow and abs(w) <= _GENTLE:
                    u[e], du[e], passed = _gentle_step(u[e], du[e], h, w, b, c)
                else:
                    u[e], du[e], passed = _stiff_step(u[e], du[e], h, w + c / 12)
                nodes[e] += passed
        if i % 16 == 15:  # Often enough that nothing overflows.
            for e in range(k2.size):
                shrink = 1 / (abs(u[e]) + abs(du[e]))
                u[e] *= shrink
                du[e] *= shrink


@_inline
def wave_angle(u: Any, du: Any, nodes: Any, outgoing: Any) -> Any:
    """The continuous angle φ in u = A sin φ, for numbers or arrays.

    `outgoing` is H′/H = p + iq for the outgoing wave H = G + iF without the nuclear force, and
    A = `|H|`, so that u′/u = p + q cot φ. Each node that u has passed adds π.
    """
    sign = 1.0 - 2.0 * (u < 0)
    return np.pi * nodes + np.arctan2(outgoing.imag * np.abs(u), sign * (du - outgoing.real * u))


@_kernel
def wave_angles(
    edges: FloatArray,
    v: FloatArray,
    unit: float,
    barrier: FloatArray,
    k2: FloatArray,
    outgoing: np.ndarray,
) -> FloatArray:
    """The `wave_angle` at the last edge, for each potential and energy.

    Q is `v` / `unit` + `barrier`, with one potential to a row of `v`.
    """
    angles = np.empty((v.shape[0], k2.size))
    # A remainder would be stepped one energy at a time, which costs more than padding.
    padded = np.empty(math.ceil(k2.size / LANES) * LANES)
    for e in range(padded.size):
        padded[e] = k2[e] if e < k2.size else k2[-1]
    state = np.empty((3, padded.size))
    q = np.empty(barrier.size)
    for row in range(v.shape[0]):
        for i in range(q.size):
            total = v[row, i] / unit + barrier[i]
            q[i] = WALL if total > WALL else total
        propagate(edges, q, padded, state)
        for e in range(k2.size):
            angles[row, e] = wave_angle(state[0, e], state[1, e], state[2, e], outgoing[e])
    return angles


@_kernel
def wave_path(edges: FloatArray, q: FloatArray, slope: float) -> FloatArray:
    """Follow one solution of u″ = qu, outwards or inwards, from u′/u = `slope`.

    The four rows hold, at every edge: u and u′, scaled to be of order one; the nodes so far; and
    the factor by which the step to that edge has scaled them.
    """
    path = np.empty((4, edges.size))
    u, du, nodes = 1.0, slope, 0.0
    path[0, 0], path[1, 0], path[2, 0], path[3, 0] = u, du, nodes, 1.0
    for i in range(1, edges.size):
        h = edges[i] - edges[i - 1]
        w, b, c = _moments(h, q[3 * i - 3], q[3 * i - 2], q[3 * i - 1])
        if max(abs(w), abs(b), abs(c)) <= _GENTLE:
            u, du, passed = _gentle_step(u, du, h, w, b, c)
            growth = 1.0
        else:
            u, du, passed = _stiff_step(u, du, h, w + c / 12)
            growth = math.cosh(math.sqrt(max(w + c / 12, 0.0)))
        size = abs(u) + abs(du)
        u, du, nodes = u / size, du / size, nodes + passed
        path[0, i], path[1, i], path[2, i], path[3, i] = u, du, nodes, 1 / (size * growth)
    return path


def solution(edges: FloatArray, q: FloatArray, slope: float) -> FloatArray:
    """The rows u and u′ of `wave_path` on one scale, which is of order one at the last edge."""
    path = wave_path(edges, q, slope)
    path[:2, :-1] *= np.cumprod(path[3, :0:-1])[::-1]
    return path[:2]


@_kernel
def complex_wave(
    edges: FloatArray, q: FloatArray, k2: complex, slope: complex, start: int, stop: int
) -> tuple[complex, complex]:
    """(u, u′) at the edge `stop`, up to a factor, from u′/u = `slope` at the edge `start`."""
    u, du, way = 1 + 0j, slope + 0j, 1 if stop > start else -1
    for i in range(start, stop, way):
        h, middle = edges[i + way] - edges[i], 3 * min(i, i + way) + 1
        a, b, c = _moments(h, q[middle - way], q[middle], q[middle + way])
        w = a - h * h * k2
        if max(abs(w.real), abs(w.imag), abs(b), abs(c)) <= _GENTLE:
            u, du = _magnus_step(u, du, h, w, b, c)
        else:  # As in `_stiff_step`.
            x = cmath.sqrt(w + c / 12)
            t = cmath.tanh(x)
            u, du = u + t * h / x * du, du + t * x / h * u
        # A common complex factor would drown a tiny imaginary part of u′/u in its rounding.
        if abs(u.real) + abs(u.imag) > abs(du.real) + abs(du.imag):
            u, du = 1 + 0j, du / u
        else:
            u, du = u / du, 1 + 0j
    return u, du
