"""First forms, read off the data by linear regression on a transformed target."""

from collections.abc import Iterator

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.laws.fitting import Weighting
from nucbook.symbolic.laws.forms import Factor, Powers, Product, alone, total
from nucbook.symbolic.laws.growth import raised
from nucbook.symbolic.laws.library import Library
from nucbook.symbolic.laws.monomials import simplest_monomials
from nucbook.symbolic.laws.program import values_of
from nucbook.symbolic.laws.pursuit import best_subset
from nucbook.symbolic.laws.shelf import log_size, orthonormal
from nucbook.symbolic.laws.subsample import Subsample

_SMALL = 0.2  # Below this quantile of its size the target may be mostly noise, and counts less.
_NEGLIGIBLE = 0.5  # In a row of less weight than this, the target may really be zero.
_ABSENT = 0.25  # A column that may vanish is left out if its exponent is below this.
_PAIRS = 24  # The pairs of factors that are fitted.
_POWERS = (1.0, -1.0, 0.5, -0.5)  # Of a sum.
_CARRIERS = 500  # With units, the monomials among which the one in front of a sum is chosen.
_NEARLY_WHOLE = 0.15  # An exponent this close to a whole number may belong in front of the sum.
_BRANCHES = (6, 2, 1)  # How many first factors are followed, second ones for each, and so on.


class LogRegression:
    """Fits ln|y| by the logarithms of the columns and of some factors.

    With units, the exponents are `start`, which has the target's dimension, plus any mixture of
    the dimensionless `groups`.
    """

    def __init__(self, sample: Subsample) -> None:
        self.sample, y = sample, sample.target
        self.weights = np.abs(y) / np.hypot(y, np.quantile(np.abs(y[y != 0]), _SMALL))
        # A column that is zero where the target is not cannot be one of its factors.
        usable = ((sample.columns != 0) | (self.weights < _NEGLIGIBLE)).all(axis=1)
        self.weights *= (sample.columns[usable] != 0).all(axis=0)
        self.groups = sample.groups(usable)
        self.start = np.linalg.pinv(sample.dimensions) @ sample.target_dimension
        self.design = np.vstack([np.ones(sample.n), self.groups @ sample.logs]) * self.weights
        self.target = np.log(np.abs(y), where=y != 0, out=np.zeros(sample.n))
        self.target = (self.target - self.start @ sample.logs) * self.weights

    def logs(self, pieces: list[Product]) -> FloatArray:
        """The weighted logarithms of the pieces, below those of the columns."""
        values = [values_of(piece, self.sample) for piece in pieces]
        logs = [log_size(row) * self.weights for row in values]
        return np.nan_to_num(np.vstack([self.design, *logs]), posinf=0, neginf=0)

    def left_by(self, pieces: list[Product]) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The weights, a basis of the fit with these pieces, and its residual."""
        basis = orthonormal(self.logs(pieces), self.sample.n)
        return self.weights, basis, self.target - (basis @ self.target) @ basis

    def product(self, pieces: list[Product]) -> Product:
        """The best monomial times powers of these pieces."""
        sample, result = self.sample, self.sample.one
        powers = np.linalg.lstsq(self.logs(pieces).T, self.target)[0][len(self.design) :]
        for piece, power in zip(pieces, powers, strict=True):
            result = result.times(raised(piece, power, sample))
        rest = self.target - self.logs([result])[-1]
        exponents = self.start + np.linalg.lstsq(self.design.T, rest)[0][1:] @ self.groups
        exponents[sample.signed] = np.round(exponents[sample.signed])
        exponents[~sample.positive & (exponents < _ABSENT)] = 0
        if sample.has_units:
            imbalance = sample.target_dimension - sample.dimensions @ exponents
            exponents += np.linalg.pinv(sample.dimensions * sample.positive) @ imbalance
        result = result.times(Product(1.0, tuple(exponents.tolist())))
        ratios = sample.target / values_of(result, sample)
        ratios = ratios[np.isfinite(ratios)]
        if not len(ratios):
            return result
        return result.scaled(float(np.copysign(np.median(np.abs(ratios)), np.median(ratios))))


def monomial(sample: Subsample) -> Factor:
    """The best product of powers."""
    return total(LogRegression(sample).product([]))


def products(sample: Subsample, library: Library) -> Iterator[Factor]:
    """Monomials times a few factors, chosen one by one to explain ln|y|."""
    regression = LogRegression(sample)

    def extend(pieces: list[Product]) -> Iterator[Factor]:
        matches = library.factors.best(*regression.left_by(pieces))
        followed = _BRANCHES[len(pieces)]
        for rank, match in enumerate(sorted(matches, key=lambda match: -match.gain)):
            more = [*pieces, match.piece]
            if rank < followed or not pieces:
                yield total(regression.product(more))
            if rank < followed and len(more) < len(_BRANCHES):
                yield from extend(more)

    yield from extend([])


def pairs(sample: Subsample, library: Library) -> Iterator[Factor]:
    """Monomials times two factors that are chosen together."""
    regression = LogRegression(sample)
    for pair in library.factors.best_pairs(*regression.left_by([]), _PAIRS):
        yield total(regression.product(pair))


def sums(sample: Subsample, library: Library, noise: Weighting) -> Iterator[Factor]:
    """A monomial times a power of a sum, or times its exponential.

    Such a law is a plain sum once the target is divided by the monomial and transformed. The
    errors of the target are carried through the transformation.
    """
    y, rows, regression = sample.target, noise.rows(sample), LogRegression(sample)
    weights = rows.weights / (np.hypot(y, rows.knee) if rows.knee else 1)
    for carrier in _carriers(sample, regression.product([]).powers):
        values = values_of(carrier, sample)
        sign = float(np.copysign(1, np.median(np.nan_to_num(y / values))))
        ratio = sign * y / values
        for power in _POWERS:
            if power % 1 and not {"sqrt", "pow"} & sample.operators:
                continue
            slopes = np.abs(values) * np.abs(ratio) ** (1 - 1 / power)  # Of y, by the sum.
            if terms := _sparse_sum(library, ratio ** (1 / power), weights * slopes):
                yield total(carrier.scaled(sign).with_factor(Factor("sum", power, terms)))
    if "exp" in sample.operators:
        logarithm = np.log(np.abs(y)) - regression.start @ sample.logs
        given = np.vstack([np.ones(sample.n), sample.group_logs])
        if terms := _sparse_sum(library, logarithm, weights * np.abs(y), given):
            yield total(regression.product([alone("exp", 1.0, *terms)]))


def _sparse_sum(
    library: Library, target: FloatArray, weights: FloatArray, given: FloatArray | None = None
) -> tuple[Product, ...]:
    """The few arguments of the library that, with the rows of `given`, add up to the target."""
    usable = np.isfinite(target * weights)
    weights = np.where(usable, weights, 0)
    target = np.where(usable, target, 0) * weights
    given = np.zeros((0, len(target))) if given is None else given * weights
    vectors = library.values * weights
    lengths = np.linalg.norm(vectors, axis=1)
    if not 0 < np.linalg.norm(target) < np.inf or not np.isfinite(lengths).all():
        return ()
    lengths[lengths == 0] = 1
    vectors /= lengths[:, None]
    subset = best_subset(vectors, library.costs, target / np.linalg.norm(target), given)
    solution = np.linalg.lstsq(np.vstack([vectors[subset], given]).T, target)[0]
    return tuple(
        library.arguments[i].scaled(solution[k] / lengths[i]) for k, i in enumerate(subset)
    )


def _carriers(sample: Subsample, exponents: Powers) -> list[Product]:
    """The monomials to divide by: the simplest, and that of the `exponents` that look whole."""
    powers = simplest_monomials(sample, _CARRIERS, sample.target_dimension)
    whole = np.round(exponents)
    whole[np.abs(exponents - whole) > _NEARLY_WHOLE] = 0
    if sample.has_units and len(powers):
        whole = powers[np.abs(powers - whole).sum(axis=1).argmin()]
    return [
        Product(1.0, tuple(row)) for row in np.unique([*powers[:1], whole + 0.0], axis=0).tolist()
    ]
