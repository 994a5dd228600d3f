"""The columns from which laws are built."""

import numpy as np
from scipy.stats import rankdata

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.expression.trees import Node, apply, feature, number

_MOST_COLUMNS = 10  # Of a wider table, only those that matter most to a random forest are used.
_TREES = 40  # Of that forest, at an effort of 1.
_FAR = 20.0  # A column this many times its range away from zero is also measured from nearby.


def useful_features(
    columns: FloatArray,
    target: FloatArray,
    dimensions: FloatArray,
    effort: float,
    rng: np.random.Generator,
) -> IntArray:
    """The columns that vary, or the most telling of them, and the constants that have a unit."""
    varies = np.ptp(columns, axis=1) > 0
    chosen = np.flatnonzero(varies)
    if len(chosen) > _MOST_COLUMNS:
        from sklearn.ensemble import ExtraTreesRegressor  # Slow to load, and seldom needed.

        trees = int(np.ceil(_TREES * min(effort, 1)))
        forest = ExtraTreesRegressor(trees, random_state=rng.integers(2**31))
        forest.fit(rankdata(columns[chosen], axis=1).T, rankdata(target))
        chosen = chosen[np.argsort(-forest.feature_importances_, kind="stable")[:_MOST_COLUMNS]]
    return np.union1d(
        chosen, np.flatnonzero(~varies & dimensions.any(axis=1) & columns.any(axis=1))
    )


def from_origin(index: int, values: FloatArray) -> Node | None:
    """A column of dates or the like, minus a round number just below it. None for any other.

    All powers of such a column look alike, and an exponential of it overflows.
    """
    span = np.ptp(values)
    if not 0 < _FAR * span < values.min():
        return None
    digit = int(np.floor(np.log10(span)))
    origin = float(f"{np.floor(values.min() / 10.0**digit):.0f}e{digit}")
    return apply("sub", feature(index), number(origin))
