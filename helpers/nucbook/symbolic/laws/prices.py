"""What the structure of a form costs to describe, in nats.

These prices only steer the search; `symbolic.description` makes the final choice. They are close to
its two nats a node, but charge more for what is rare in laws, so that the common is tried first.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.symbolic.laws.forms import Factor, Product

COLUMN = 3.5  # A column and the operator that joins it to the rest.
PRODUCT = 2.0  # A plus sign. The coefficient is charged by its precision.
FUNCTIONS = {"sum": 1.0, "exp": 2.0, "log": 2.5, "sin": 3.0, "cos": 3.0, "tanh": 3.5}

#: The exponents that need no fitting, and what each costs beyond an exponent of 1.
EXPONENTS = {
    **{1.0: 0.0, 2.0: 0.9, 3.0: 1.8, 4.0: 2.6, 5.0: 3.4, 6.0: 3.6},
    **{-1.0: 0.2, -2.0: 1.2, -3.0: 2.1, -4.0: 2.9, -5.0: 3.6, -6.0: 3.8},
    **{0.5: 1.4, 1.5: 2.8, 2.5: 4.2, -0.5: 1.5, -1.5: 2.9, -2.5: 4.3},
    **{1 / 3: 4.4, 2 / 3: 4.6, -1 / 3: 4.5, -2 / 3: 4.7, 0.25: 4.8, -0.25: 4.9},
}
_FIXED = np.array([0.0, *EXPONENTS])
OTHER_EXPONENT = 5.0  # Any other; if it is fitted, its precision is charged as well.
NESTED = 2.5  # For a function inside another, or under a power that is not whole: both are rare.


def priced_exponents(operators: Collection[str]) -> FloatArray:
    """Rows of an exponent that the `operators` can write, and its price. Zero costs nothing."""
    step = 1 / 12 if "pow" in operators else 0.5 if "sqrt" in operators else 1.0
    allowed = [a for a in EXPONENTS if np.isclose(a / step, round(a / step))]
    return np.array([(0.0, 0.0), *[(a, COLUMN + EXPONENTS[a]) for a in allowed]])


def to_twelfths(exponents: FloatArray) -> FloatArray:
    """The nearest whole numbers of twelfths, which all simple exponents are."""
    return np.round(12 * exponents) / 12 + 0.0


def of_phases(spans: FloatArray) -> FloatArray:
    """The further price of waves that run through so many radians: of aliases, the slowest wins."""
    return np.log1p(spans / (2 * np.pi))


def is_fitted(exponents: ArrayLike) -> np.ndarray:
    """Which exponents count among the fitted constants."""
    return np.not_equal.outer(exponents, _FIXED).all(axis=-1)


def power_price(exponent: float) -> float:
    """The price of a column to this power."""
    return COLUMN + EXPONENTS.get(exponent, OTHER_EXPONENT) if exponent else 0.0


def price(node: Product | Factor, inside_function: bool = False) -> float:
    """The price of a product or a factor, with everything inside it."""
    if isinstance(node, Product):
        own = PRODUCT + sum(map(power_price, node.powers))
    else:
        own = FUNCTIONS[node.function] + EXPONENTS.get(node.power, OTHER_EXPONENT)
        if node.function != "sum":
            own += NESTED * (inside_function + (node.power % 1 != 0))
            inside_function = True
    for part in node.parts:
        own += price(part, inside_function)
    return own
