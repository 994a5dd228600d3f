"""The compiled loops: evaluating a form, differentiating it and fitting it.

A form is laid out as a `Layout` and a table ``numbers`` with a row for each node, in the order of
`forms.walk`. A product's row is its coefficient and its exponents; a factor's starts with its
power. ``free`` lists the places in the flattened table that a fit may change.

Each kernel is optimised anew inside every kernel that calls it, which the first fit after an
install waits for. So what merely calls a few of them in turn is left to Python.
"""

import math
from typing import NamedTuple

import numpy as np

from nucbook.arrays import FloatArray, IntArray
from nucbook.jit import compiled

#: The kinds of node: a factor is numbered by its place in `forms.FUNCTIONS`.
PRODUCT, SUM, EXP, LOG, SIN, COS, TANH = range(-1, 6)

#: Residuals below this, for a target of size 1, count as rounding errors.
ROUNDING = 1e-11

_CONVERGED = 0.02  # A fit ends when a step gains less log-likelihood than this.
_FIRST_DAMPING, _MOST_DAMPING = 1e-4, 1e3  # Of Levenberg-Marquardt, relative to the curvature.
_RIDGE = 1e-12  # Keeps the curvature invertible where two numbers do the same job.
_EXPONENT_SPREAD = 4.0  # The standard deviation of a weak prior on each change of an exponent.

kernel = compiled("reassoc", "contract")


class Layout(NamedTuple):
    """The kind of each node, the index of its parent, and whether its coefficient is a scale."""

    kinds: IntArray
    parents: IntArray
    is_scale: np.ndarray


class Rows(NamedTuple):
    """The data. A residual is ``weights * (target - squashed(form, knee))``."""

    logs: FloatArray  # (columns, rows): the logarithms of the absolute values
    signs: FloatArray  # (columns, rows)
    dimensions: FloatArray  # (base units, columns)
    target: FloatArray
    weights: FloatArray
    knee: float


@kernel
def squashed(value: float, knee: float) -> float:
    """asinh(value/knee): linear below the knee, a logarithm above. A knee of 0 means none."""
    if knee == 0:
        return value
    size = abs(value) / knee
    return math.copysign(math.log(size + math.sqrt(size * size + 1)), value)


@kernel
def _raised(base: float, power: float) -> float:
    if power == 1:
        return base
    if power == -1:
        return 1 / base
    return base * base if power == 2 else math.pow(base, power)


@kernel
def evaluate(layout: Layout, numbers: FloatArray, rows: Rows) -> FloatArray:
    """Three tables of shape (nodes, rows): each node's value, and two steps on the way to it.

    For a product these are its monomial and the product of its factors. For a factor they are
    its base, before the power is taken, and the sum inside it.
    """
    width, n = rows.logs.shape
    tables = np.zeros((3, len(numbers), n))
    values, bases, inner = tables[0], tables[1], tables[2]
    for node in range(len(numbers)):
        if layout.kinds[node] == PRODUCT:
            for i in range(n):
                inner[node, i] = 1.0
    for node in range(len(numbers) - 1, -1, -1):
        kind, parent, base = layout.kinds[node], layout.parents[node], bases[node]
        if kind == PRODUCT:
            for j in range(width):
                power = numbers[node, 1 + j]
                if power != 0:
                    for i in range(n):
                        base[i] += power * rows.logs[j, i]
            for i in range(n):
                base[i] = math.exp(base[i]) if base[i] != 0 else 1.0
            for j in range(width):
                if numbers[node, 1 + j] % 2 == 1:
                    for i in range(n):
                        base[i] *= rows.signs[j, i]
            for i in range(n):
                values[node, i] = numbers[node, 0] * base[i] * inner[node, i]
                inner[parent, i] += values[node, i]
            continue
        for i in range(n):
            u = inner[node, i]
            if kind == EXP:
                u = math.exp(u)
            elif kind == LOG:
                u = math.log(u)
            elif kind == SIN:
                u = math.sin(u)
            elif kind == COS:
                u = math.cos(u)
            elif kind == TANH:
                u = math.tanh(u)
            base[i] = u
            values[node, i] = _raised(u, numbers[node, 0])
            if node:
                inner[parent, i] *= values[node, i]
    return tables


@kernel
def sensitivities(
    layout: Layout, numbers: FloatArray, rows: Rows, tables: FloatArray
) -> FloatArray:
    """The derivative of the weighted prediction by the value of each node: (nodes, rows)."""
    values, bases, inner = tables[0], tables[1], tables[2]
    count, n = values.shape
    outside, inside = np.zeros((count, n)), np.zeros((count, n))
    for i in range(n):
        slope = 1 / math.sqrt(values[0, i] ** 2 + rows.knee**2) if rows.knee else 1.0
        outside[0, i] = inside[0, i] = rows.weights[i] * slope
    for node in range(1, count):
        kind, parent, power = layout.kinds[node], layout.parents[node], numbers[node, 0]
        if kind == PRODUCT:
            for i in range(n):
                outside[node, i] = inside[parent, i]
            continue
        for i in range(n):
            outside[node, i] = outside[parent, i] * numbers[parent, 0] * bases[parent, i]
        for other in range(1, count):
            if other != node and layout.parents[other] == parent:
                for i in range(n):
                    outside[node, i] *= values[other, i]
        for i in range(n):
            u, base, slope = inner[node, i], bases[node, i], 1.0
            if kind == EXP:
                slope = base
            elif kind == LOG:
                slope = 1 / u
            elif kind == SIN:
                slope = math.cos(u)
            elif kind == COS:
                slope = -math.sin(u)
            elif kind == TANH:
                slope = 1 - base * base
            if power != 1:
                slope *= power * values[node, i] / base if base != 0 else 0.0
            inside[node, i] = outside[node, i] * slope
    return outside


@kernel
def jacobian(
    layout: Layout, numbers: FloatArray, rows: Rows, tables: FloatArray, free: IntArray
) -> FloatArray:
    """The derivative of the weighted prediction by each free number: (free, rows)."""
    outside = sensitivities(layout, numbers, rows, tables)
    values, bases, inner = tables[0], tables[1], tables[2]
    n = values.shape[1]
    result = np.zeros((len(free), n))
    for k in range(len(free)):
        node, place = free[k] // numbers.shape[1], free[k] % numbers.shape[1]
        if place:
            for i in range(n):
                result[k, i] = outside[node, i] * values[node, i] * rows.logs[place - 1, i]
        elif layout.kinds[node] == PRODUCT:
            for i in range(n):
                result[k, i] = outside[node, i] * bases[node, i] * inner[node, i]
        else:
            for i in range(n):
                if bases[node, i] > 0:
                    result[k, i] = outside[node, i] * values[node, i] * math.log(bases[node, i])
    return result


@kernel
def _dot(first: FloatArray, second: FloatArray) -> float:
    result = 0.0
    for i in range(len(first)):
        result += first[i] * second[i]
    return result


@kernel
def residuals(rows: Rows, tables: FloatArray) -> FloatArray:
    """The weighted residual of each row."""
    result = np.zeros(len(rows.target))
    for i in range(len(result)):
        result[i] = rows.weights[i] * (rows.target[i] - squashed(tables[0, 0, i], rows.knee))
    return result


@kernel
def _curvature(slopes: FloatArray, free: IntArray, stride: int, variance: float) -> FloatArray:
    """The Gauss-Newton curvature, with the weak prior on the exponents."""
    result = np.zeros((len(free), len(free)))
    for j in range(len(free)):
        for k in range(j + 1):
            result[j, k] = result[k, j] = _dot(slopes[j], slopes[k])
        if result[j, j] == 0:  # The exponent of a constant column: only its unit can fix it.
            result[j, j] = 1.0
        if free[j] % stride:
            result[j, j] += variance / _EXPONENT_SPREAD**2
    return result


@kernel
def condition(covariance: FloatArray, direction: FloatArray) -> FloatArray:
    """Make the numbers certain along `direction`. Returns how all move with a unit step there."""
    count = len(direction)
    pull, moves, scale = np.zeros(count), np.zeros(count), 0.0
    for j in range(count):
        pull[j] = _dot(covariance[j], direction)
        scale += direction[j] ** 2 * covariance[j, j]
    variance = _dot(pull, direction)
    if variance > max(1e-9 * scale, 0.0):  # Otherwise it is certain already, but for rounding.
        for j in range(count):
            moves[j] = pull[j] / variance
            for k in range(count):
                covariance[j, k] -= moves[j] * pull[k]
    return moves


@kernel
def _inverse(curvature: FloatArray, damping: float, free: IntArray, rows: Rows) -> FloatArray:
    """The inverse of the damped curvature, among the steps that change no product's dimension."""
    count, stride = len(free), len(rows.logs) + 1
    result, pivot_row = curvature.copy(), np.zeros(count)
    for j in range(count):
        result[j, j] *= 1 + damping + _RIDGE
    for j in range(count):  # Gauss-Jordan elimination in place.
        pivot = 1 / result[j, j]
        result[j, j] = 1.0
        for k in range(count):
            pivot_row[k] = result[j, k] * pivot
        for i in range(count):
            factor = result[i, j]
            result[i, j] = 0.0
            for k in range(count):
                result[i, k] -= factor * pivot_row[k]
        for k in range(count):
            result[j, k] = pivot_row[k]
    for first in range(count):
        node = free[first] // stride
        if first and free[first - 1] // stride == node:
            continue
        for unit in range(len(rows.dimensions)):
            direction = np.zeros(count)
            for j in range(first, count):
                if free[j] // stride == node and free[j] % stride:
                    direction[j] = rows.dimensions[unit, free[j] % stride - 1]
            if _dot(direction, direction):
                condition(result, direction)
    return result


def covariance(
    layout: Layout, numbers: FloatArray, rows: Rows, free: IntArray, variance: float
) -> FloatArray:
    """The covariance of the free numbers, if each weighted residual has this `variance`."""
    slopes = jacobian(layout, numbers, rows, evaluate(layout, numbers, rows), free)
    return variance * _inverse(
        _curvature(slopes, free, numbers.shape[1], variance), 0.0, free, rows
    )


@kernel
def move(layout: Layout, numbers: FloatArray, place: int, step: float) -> None:
    """Change one number. A scale changes by a factor, which is the same to first order.

    A scale makes up for changes inside the factors behind it. That takes many small steps if it
    is added to, and one if it is multiplied.
    """
    node, column = place // numbers.shape[1], place % numbers.shape[1]
    if column == 0 and layout.is_scale[node] and numbers[node, 0] != 0:
        numbers[node, 0] *= math.exp(step / numbers[node, 0])
    else:
        numbers[node, column] += step


@kernel
def levenberg_marquardt(
    layout: Layout, numbers: FloatArray, rows: Rows, free: IntArray, steps: int
) -> float:
    """Improve `numbers` in place by Levenberg-Marquardt; return the sum of squared residuals."""
    n, stride = len(rows.target), numbers.shape[1]
    tables = evaluate(layout, numbers, rows)
    residual = residuals(rows, tables)
    loss, damping, floor = _dot(residual, residual), _FIRST_DAMPING, n * ROUNDING**2
    if not loss < np.inf:
        return np.inf
    gradient = np.zeros(len(free))
    for _ in range(steps):
        slopes = jacobian(layout, numbers, rows, tables, free)
        curvature = _curvature(slopes, free, stride, loss / n)
        for j in range(len(free)):
            gradient[j] = _dot(slopes[j], residual)
        before = loss
        while loss == before and damping < _MOST_DAMPING:
            inverse, trial = _inverse(curvature, damping, free, rows), numbers.copy()
            for j in range(len(free)):
                move(layout, trial, free[j], _dot(inverse[j], gradient))
            tables = evaluate(layout, trial, rows)
            residual = residuals(rows, tables)
            new = _dot(residual, residual)
            if new < loss:
                loss, damping = new, damping / 10
                for j in free:
                    numbers[j // stride, j % stride] = trial[j // stride, j % stride]
            elif new < loss * (1 + _CONVERGED / n):
                break
            else:
                damping = max(10 * damping, _RIDGE)
        if loss < floor or n / 2 * math.log(before / loss) < _CONVERGED:
            break
    return max(loss, floor)
