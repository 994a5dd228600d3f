"""The compiled kernel for two coupled waves, u″ = (Q(r) − k²) u with a symmetric 2×2 matrix Q.

Under a barrier two solutions collapse onto the one that grows faster, so we carry the matrix
Y = u′u⁻¹ instead. Each step is the fourth-order Magnus method without commutators (Blanes and
Moan, Appl. Numer. Math. 56, 1519 (2006)): two half steps, each exact for a constant Q.
"""

import math
from typing import Any

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.jit import compiled, inlined

Symmetric = tuple[Any, Any, Any]  # The elements 11, 12 and 22, as numbers or arrays.


def half_steps(edges: FloatArray, q: FloatArray) -> FloatArray:
    """One row for each half step: its length, the two eigenvalues of its Q, and their axes.

    `q` has the rows Q₁₁, Q₁₂ and Q₂₂ at the Gauss points, three to a step.
    """
    points = q.reshape(3, -1, 3)
    mean = points @ np.array([5, 8, 5]) / 18  # The weights of the Gauss points.
    tilt = math.sqrt(15) / 9 * (points[..., 2] - points[..., 0])
    a, b, d = np.stack([mean - tilt, mean + tilt], axis=-1).reshape(3, -1)
    angle = np.arctan2(2 * b, a - d) / 2
    cos, sin = np.cos(angle), np.sin(angle)
    first, _, second = _rotate((a, b, d), cos, sin)
    return np.column_stack([np.repeat(np.diff(edges) / 2, 2), first, second, cos, sin])


@inlined()
def _rotate(y: Symmetric, cos: Any, sin: Any) -> Symmetric:
    a, b, d = y
    return (
        a * cos * cos + 2 * b * cos * sin + d * sin * sin,
        b * (cos * cos - sin * sin) + (d - a) * cos * sin,
        a * sin * sin - 2 * b * cos * sin + d * cos * cos,
    )


@inlined()
def _tanh_and_sech(w: float, h: float) -> tuple[float, float]:
    """tanh(ph)/p and 1/cosh(ph), where p² = w may be negative."""
    p = math.sqrt(abs(w)) + 1e-100  # Never quite zero, as we divide by it.
    if w >= 0:
        return math.tanh(p * h) / p, 1 / math.cosh(p * h)
    return math.tan(p * h) / p, 1 / math.cos(p * h)


@compiled()
def advance(steps: FloatArray, k2: float, y: Symmetric, back: FloatArray) -> tuple[Symmetric, int]:
    """Carry Y across the half steps. Also count the nodes, which are the zeros of det u.

    Unless `back` is empty, it receives for each half step the matrix that takes u back across it.
    """
    nodes = 0
    for i in range(steps.shape[0]):
        h, cos, sin = steps[i, 0], steps[i, 3], steps[i, 4]
        w1, w2 = steps[i, 1] - k2, steps[i, 2] - k2
        (t1, s1), (t2, s2) = _tanh_and_sech(w1, h), _tanh_and_sech(w2, h)
        a, b, d = _rotate(y, cos, sin)
        # Along the axes of Q, u is multiplied by cosh(ph) M, with M = 1 + Y tanh(ph)/p.
        m11, m12, m21, m22 = 1 + t1 * a, t1 * b, t2 * b, 1 + t2 * d
        det = m11 * m22 - m12 * m21
        nodes += 1 if det < 0 else 2 * (m11 + m22 < 0)  # One for each negative eigenvalue of M.
        new = (
            w1 * t1 + s1 * s1 * (a * m22 - b * m21) / det,
            s1 * s2 * b / det,
            w2 * t2 + s2 * s2 * (d * m11 - b * m12) / det,
        )
        y = _rotate(new, cos, -sin)
        if back.size:
            n11, n12, n21, n22 = m22 * s1 / det, -m12 * s2 / det, -m21 * s1 / det, m11 * s2 / det
            twist = (n12 - n21) / 2  # The antisymmetric part is the same along any axes.
            p, q, r = _rotate((n11, (n12 + n21) / 2, n22), cos, -sin)
            back[i, 0, 0], back[i, 0, 1], back[i, 1, 0], back[i, 1, 1] = p, q + twist, q - twist, r
    return y, nodes
