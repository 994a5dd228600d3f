"""Fixing fitted exponents at simple values, the surest first, while the data allow it."""

import math

import numpy as np

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.laws.kernels import (
    Layout,
    Rows,
    condition,
    covariance,
    kernel,
    levenberg_marquardt,
    move,
)
from nucbook.symbolic.laws.program import Program

_LINEAR_REACH = 0.15  # After an exponent has moved by more than this, the form is fitted again.
_REFIT_STEPS = 8  # Enough for a fit that starts from the linear estimate.
_CERTAIN = 1e-14  # The least variance of an exponent, so that one fixed by units is snapped too.


@kernel
def _choice(
    value: float, variance: float, simple: FloatArray, free_price: float
) -> tuple[int, float]:
    """The best row of `simple` for an exponent, or -1 to leave it free; and its lead in nats."""
    choice, best, second = -1, free_price, np.inf
    for k in range(len(simple)):
        price = simple[k, 1] + (value - simple[k, 0]) ** 2 / (2 * max(variance, _CERTAIN))
        if price < best:
            choice, best, second = k, price, best
        elif price < second:
            second = price
    return choice, second - best


@kernel
def _fix_batch(
    layout: Layout,
    numbers: FloatArray,
    free: IntArray,
    waiting: np.ndarray,
    errors: FloatArray,
    simple: FloatArray,
    free_price: float,
) -> tuple[np.ndarray, int, float]:
    """Fix the `waiting` ones among the `free` numbers, for as long as the covariance is a guide.

    Returns which were fixed, the last of them or -1, and the nats that this saves.
    """
    count, stride = len(free), numbers.shape[1]
    fixed, last, saving = np.zeros(count), -1, 0.0
    while True:
        surest, target, lead, shift = -1, -1, -1.0, 0.0
        for j in range(count):
            if waiting[j] and not fixed[j]:
                value = numbers[free[j] // stride, free[j] % stride]
                choice, margin = _choice(value, errors[j, j], simple, free_price)
                if choice >= 0 and margin > lead:
                    surest, target, lead, shift = j, choice, margin, simple[choice, 0] - value
        if surest < 0 or (abs(shift) > _LINEAR_REACH and last >= 0):
            break
        direction = np.zeros(count)
        direction[surest] = 1.0
        moves = condition(errors, direction)
        for j in range(count):
            if not fixed[j]:
                move(layout, numbers, free[j], shift * moves[j])
        numbers[free[surest] // stride, free[surest] % stride] = simple[target, 0]
        fixed[surest], last = 1.0, surest
        saving += free_price - simple[target, 1]
        if abs(shift) > _LINEAR_REACH:
            break
    return fixed, last, saving


def fix_exponents(
    program: Program, rows: Rows, free: IntArray, loss: float, simple: FloatArray, free_price: float
) -> float:
    """Fix the exponents among the `free` numbers in place; return the new loss.

    Each row of `simple` is a value and its price in nats; an exponent left free costs
    `free_price`. Fixing one exponent moves the other numbers and narrows their errors, as the
    covariance says. A batch of such moves is undone if a new fit does not bear it out.
    """
    layout, numbers, n = program.layout, program.numbers, len(rows.target)
    waiting, errors = program.is_exponent.flat[free], None
    while waiting.any():
        freedom, saved = max(n - len(free), n / 4), numbers.copy()
        if errors is None:
            errors = covariance(layout, numbers, rows, free, loss / freedom)
        fixed, last, saving = _fix_batch(
            layout, numbers, free, waiting, errors.copy(), simple, free_price
        )
        if last < 0:
            break
        kept = fixed == 0
        new = levenberg_marquardt(layout, numbers, rows, free[kept], _REFIT_STEPS)
        if freedom / 2 * math.log(new / loss) < saving:
            free, waiting, loss, errors = free[kept], waiting[kept], new, None
        else:
            waiting[last], numbers[:] = False, saved
    return loss
