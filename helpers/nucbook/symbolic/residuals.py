"""Tests of a formula's residuals: chi-squared, structure and outliers."""

from collections.abc import Mapping

import numpy as np
from scipy import stats
from scipy.spatial import KDTree

from nucbook.arrays import FloatArray
from nucbook.symbolic.result import Estimate
from nucbook.symbolic.uncertainty import expected_residuals
from nucbook.symbolic.verdict import FALSE_ALARM, Verdict

#: Residuals below this share of the largest value are rounding errors.
EXACT = 1e-11
#: The median size of a normal variable, in standard deviations.
MEDIAN_SIZE = 0.6745
_FEWEST_ROWS = 20  # With fewer, not even a perfect trend could be told from noise.
_MOST_ROWS = 2000  # Neighbours in many dimensions are slow to find, so we sample the rows.
_MAD_EFFICIENCY = 0.37  # A median deviation is as precise as the rms of this share of the rows.


def noise_spread(predicted: FloatArray, y: FloatArray, power: float) -> FloatArray:
    """The size of each prediction to a power; none counts as smaller than every value of `y`."""
    sizes = np.abs(y[y != 0])
    return np.maximum(np.abs(predicted), sizes.min() if len(sizes) else 1.0) ** power


def _neighbour_test(scores: FloatArray, first: np.ndarray, second: np.ndarray) -> float:
    """The p-value for the scores of these pairs of rows being alike.

    For noise, each product is as likely to be negative as positive. We measure their sum against
    their own sizes, so it does no harm if the noise is larger in some places than in others.
    """
    products = scores[first] * scores[second]
    return float(stats.norm.sf(products.sum() / (np.linalg.norm(products) or 1)))


def _trend_test(scores: FloatArray, x: FloatArray) -> float:
    """The p-value for the mean score differing between six equally filled ranges of `x`."""
    ranges = np.searchsorted(np.quantile(x, np.arange(1, 6) / 6), x)
    sums, squares = np.bincount(ranges, scores), np.bincount(ranges, scores**2)
    filled = squares > 0
    return float(stats.chi2.sf(np.sum(sums[filled] ** 2 / squares[filled]), max(filled.sum(), 1)))


def structure(pulls: FloatArray, axes: Mapping[str, FloatArray]) -> tuple[float, str]:
    """Test residuals for any pattern in the `axes`; return the p-value and where it is clearest.

    The tests use ranks, so an outlier neither makes a pattern nor hides one. The lowest p-value is
    multiplied by the number of tests (Bonferroni's correction).
    """
    # The rows are shuffled so that their order in the table breaks no ties.
    rows = np.random.default_rng(0).permutation(len(pulls))
    scores = stats.rankdata(pulls[rows]) - (len(rows) + 1) / 2
    varying = {where: x[rows] for where, x in axes.items() if np.ptp(x) > 0}
    tests = []
    for where, x in varying.items():
        order = np.argsort(x, kind="stable")
        tests.append((_neighbour_test(scores, order[:-1], order[1:]), where))
        tests.append((_trend_test(scores, x), where))
    if len(varying) > 2:  # With the prediction, two features or more: they may act together.
        places = stats.rankdata([x[:_MOST_ROWS] for x in varying.values()], axis=1).T
        pairs = np.unique(np.sort(KDTree(places).query(places, k=2)[1]), axis=0)
        tests.append((_neighbour_test(scores, *pairs.T), "between rows with similar features"))
    lowest, where = min(tests, key=lambda test: test[0], default=(1.0, ""))
    return min(1.0, lowest * max(len(tests), 1)), where


def _outliers(
    residuals: FloatArray,
    predicted: FloatArray,
    errors: FloatArray,
    sigma: FloatArray,
    freedom: int,
) -> np.ndarray:
    """The rows that lie far beyond both their stated error and the spread of the others."""
    distances = np.abs(residuals - sigma * np.median(residuals / sigma))
    # Without stated errors, the noise may as well be a share of the value as the same everywhere.
    shapes = [sigma] if errors.any() else [sigma, np.abs(predicted) + EXACT * sigma]
    typical = np.max([shape * np.median(distances / shape) for shape in shapes], axis=0)
    spread = typical / MEDIAN_SIZE * np.sqrt(len(residuals) / freedom)  # The fit has shrunk them.
    tail = FALSE_ALARM / 2 / len(residuals)
    limits = np.maximum(
        stats.t.isf(tail, _MAD_EFFICIENCY * freedom) * spread, stats.norm.isf(tail) * errors
    )
    rounding = 2 * EXACT * (np.abs(predicted + residuals).max() or 1)
    excess = distances / np.maximum(limits, rounding)
    return np.argsort(-excess, kind="stable")[: np.sum(excess > 1)]


def judge(
    estimate: Estimate,
    X: FloatArray,
    y: FloatArray,
    errors: FloatArray,
    labels: list[int | str],
    weights: FloatArray | float = 1.0,
) -> Verdict:
    """Test a formula on its training rows. `errors` are zero where none is stated.

    The `weights`, of mean 1, divide the variances.
    """
    formula, stated = estimate.formula, errors > 0
    predicted, errors = formula.predict(X), errors / np.sqrt(weights)
    spread = noise_spread(predicted, y, estimate.noise_power) / np.sqrt(weights)
    sigma = expected_residuals(y, errors, estimate.scatter, spread)
    residuals = y - predicted
    freedom = max(int(stated.sum() or len(y)) - len(formula.constants), 1)
    with np.errstate(over="ignore"):  # The cap keeps it a number that JSON can hold.
        chi2 = min(float(np.sum((residuals[stated] / errors[stated]) ** 2)), 1e300)
    rounding = EXACT * np.abs(y / spread).max()
    # Any steep enough curve passes through rows that are zero, so those vouch for no term.
    vouched = not formula.terms or np.sum(np.abs(y / spread) > rounding) > len(formula.constants)
    exact = bool(vouched and np.abs(residuals / spread).max() <= rounding)
    p_value, where = None, ""
    if not exact and len(y) >= _FEWEST_ROWS:
        axes = {f"along {name!r}": x for name, x in zip(formula.names, X.T, strict=True)}
        p_value, where = structure(residuals / sigma, {**axes, "along the prediction": predicted})
    rms = float(np.hypot.reduce(np.abs(residuals)) / np.sqrt(len(y)))
    outliers = tuple(labels[row] for row in _outliers(residuals, predicted, errors, sigma, freedom))
    return Verdict(
        len(y), freedom, rms, exact, chi2 if stated.any() else None, p_value, where, outliers
    )
