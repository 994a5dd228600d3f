"""The noise of a table: whether it is absolute or relative, and which rows are plain wrong.

Both are decided by description length, like the formula itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.expression.trees import Terms, evaluate_all
from nucbook.symbolic.front import Candidate, form_of
from nucbook.symbolic.residuals import EXACT, MEDIAN_SIZE, noise_spread
from nucbook.symbolic.sample import Sample
from nucbook.symbolic.search.problem import Problem

# The scatter grows as the value to one of these powers: absolute noise, that of counts, and
# relative noise. Each has its length in nats, so that the data must speak for the rarer ones.
_POWERS = {0.0: 0.0, 1.0: 1.0, 0.5: 3.0}
_SUBSETS = 12  # Tried for a fit that no bad row has bent.
_SUSPECT = 4  # A row is suspect at this many robust standard deviations, ...
_GAP = 2.5  # ... if it also lies this many times further out than all the good rows.
_BAD_SHARE = 0.1  # Of the rows, at most this share is set aside, but one from `_FEWEST_ROWS` on.
_FEWEST_ROWS = 8


@dataclass(frozen=True, eq=False)
class Noise:
    """A model of the noise, and the formula by which it was judged.

    Attributes
    ----------
    power : float
        The scatter is in proportion to the size of the formula to this power.
    sample : Sample
        The good points.
    witness : Candidate
        The formula, fitted to those.
    length : float
        The description length of all points, the bad ones too.
    """

    power: float
    sample: Sample
    witness: Candidate
    length: float

    @property
    def problem(self) -> Problem:
        """The problem that this noise poses."""
        return self.witness.problem

    def is_like(self, other: "Noise") -> bool:
        """Whether two models have the same power and the same bad rows."""
        return self.power == other.power and np.array_equal(self.sample.points, other.sample.points)


def _robust_fit(values: FloatArray, y: FloatArray, sigma: FloatArray) -> FloatArray:
    """The prediction of the sum of the columns `values` with the least median of squares.

    It is chosen from fits to small subsets of the rows, and then refitted to the rows near it.
    """
    design, target = values / sigma[:, None], y / sigma
    (n, count), rng = design.shape, np.random.default_rng(0)

    def distances(rows: np.ndarray) -> tuple[FloatArray, FloatArray]:
        sizes = np.abs(design[rows]).max(axis=0) + 1e-300
        coefficients = np.linalg.lstsq(design[rows] / sizes, target[rows])[0] / sizes
        return np.abs(target - design @ coefficients), coefficients

    size = min(max(n // 2, count + 1), 4 * count + 4)
    subsets = (rng.permutation(n)[:size] for _ in range(_SUBSETS))
    apart = min((distances(rows)[0] for rows in subsets), key=lambda d: np.quantile(d, 0.75))
    for _ in range(2):
        apart, coefficients = distances(apart <= _SUSPECT * np.quantile(apart, 0.75))
    return values @ coefficients


def _suspects(pulls: FloatArray) -> IntArray:
    """The few rows that stand clear of all others. A poor formula's worst rows trail off."""
    n = len(pulls)
    most = max(int(_BAD_SHARE * n), 1) if n >= _FEWEST_ROWS else 0
    order = np.argsort(-np.abs(pulls), kind="stable")
    sizes = np.abs(pulls[order])
    limits = np.maximum(_GAP * sizes[1 : most + 1], _SUSPECT * np.median(sizes) / MEDIAN_SIZE)
    return order[: np.flatnonzero(sizes[:most] > limits).max(initial=-1) + 1]


def _fitted(sample: Sample, form: Terms, power: float, guess: FloatArray, bad: IntArray) -> Noise:
    """Fit without the `bad` points. The spread follows the `guess`, and then that first fit."""
    good, guess = sample.without(bad), np.delete(guess, bad)
    for _ in range(2 if power else 1):
        problem = good.problem(power, guess).reweighted(good.y - guess, 1)
        witness = Candidate.fit(form, problem, good.names, good.unit)
        form, guess = form_of(witness.formula), witness.predicted
    # A bad row is described by its place in the table, and its value as one of a wide range.
    widths = np.abs(sample.y[bad]) + np.abs(good.y).max() + EXACT
    bad_rows = np.sum(np.log(len(sample.y) * widths * sample.unit))
    return Noise(power, good, witness, witness.length + bad_rows + _POWERS[power])


def likeliest_noise(sample: Sample, forms: Sequence[Terms]) -> Noise:
    """The model of the noise under which one of these forms has the shortest description."""
    y, root, models = sample.y, np.sqrt(sample.weights), []
    for form in forms:
        values = evaluate_all(form, sample.X.T).T
        for power in _POWERS:
            stated = sample.errors.all() and not power
            sigma = sample.errors if stated else noise_spread(y, y, power)
            guess = _robust_fit(values, y, sigma / root)
            sigma = sample.errors if stated else noise_spread(guess, y, power)
            rounding = EXACT * np.abs(y).max()
            bad = _suspects((np.abs(y - guess) + rounding) * root / sigma)
            for aside in [bad[:0], bad] if len(bad) else [bad]:
                models.append(_fitted(sample, form, power, guess, aside))
    return min(models, key=lambda model: round(model.length, 6))
