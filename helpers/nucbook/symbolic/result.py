"""What a search leaves behind: all that predictions and their errors need, and no training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.symbolic.formula import Formula, unit_factors
from nucbook.symbolic.verdict import Verdict

_TAME = 0.9  # The share of the rivals' weight that is not drawn in.


@dataclass(frozen=True, eq=False)
class Estimate:
    """A formula with what is needed for its error bars.

    Attributes
    ----------
    formula : Formula
    jackknife : ndarray of shape (constants, any)
        F, where ``F @ F.T`` is the jackknife's covariance of the constants.
    experimental : ndarray of shape (constants, any)
        The same for the covariance that the stated errors cause.
    scatter : float
        The rms residual to expect on new data, beyond their stated errors, where the formula is 1.
    noise_power : float
        The scatter grows as the size of the formula to this power.
    """

    formula: Formula
    jackknife: FloatArray
    experimental: FloatArray
    scatter: float
    noise_power: float = 0.0

    def times(self, factor: float) -> "Estimate":
        """The same in another unit. Constants inside the terms stay as they are."""
        rows = unit_factors(self.formula, factor)[:, None]
        jackknife, experimental = rows * self.jackknife, rows * self.experimental
        scatter = factor ** (1 - self.noise_power) * self.scatter
        return Estimate(
            self.formula.times(factor), jackknife, experimental, scatter, self.noise_power
        )


class FrontRow(NamedTuple):
    """A formula of the front, with its rms residual and its description length in nats."""

    formula: Formula
    rms: float
    length: float
    chosen: bool


class Rival(NamedTuple):
    """Another formula that fits the data, and its share in the error of a prediction."""

    formula: Formula
    weight: float


def disagreement(formula: Formula, rivals: Sequence[Rival], X: ArrayLike) -> FloatArray:
    """F of shape (rows, rivals), where ``F @ F.T`` is the covariance that the rivals cause.

    At each row the wildest rivals are drawn in, so that one which blows up cannot set the error.
    A rival has no say where it is undefined.
    """
    values = formula.predict(X)
    if not rivals:
        return np.zeros((len(values), 1))
    steps = np.nan_to_num([rival.formula.predict(X) - values for rival in rivals])
    weights = np.array([rival.weight for rival in rivals])
    reach = np.quantile(np.abs(steps), _TAME, axis=0, weights=weights, method="inverted_cdf")
    return steps.clip(-reach, reach).T * np.sqrt(weights)


class Result(NamedTuple):
    """The outcome of a fit.

    Attributes
    ----------
    estimates : list of Estimate
        One for each number of terms from 0. The last is the answer.
    beyond : Formula
        The answer with one term more, or as it is if none was sought.
    named : bool
        Whether the features came with names.
    stop_reason : str
    verdict : Verdict or None
    front : tuple of FrontRow
    rivals : tuple of Rival, or None
        None if whole laws were not sought.
    """

    estimates: list[Estimate]
    beyond: Formula
    named: bool
    stop_reason: str
    verdict: Verdict | None = None
    front: tuple[FrontRow, ...] = ()
    rivals: tuple[Rival, ...] | None = None
