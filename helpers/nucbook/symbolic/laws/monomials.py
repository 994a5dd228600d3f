"""Listing products of powers of the columns, the simplest first."""

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.laws import prices
from nucbook.symbolic.laws.subsample import Subsample

_EXPONENTS = (0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 3.0, -3.0, 4.0, -4.0)
_PER_COLUMN = 1.2  # In this order, one more column counts about as much as a square.
_SPARE = 5  # With units, this many times as many are listed, since most need awkward exponents.


def _order(powers: FloatArray) -> FloatArray:
    """How late the monomial with each row of exponents comes."""
    values, where = np.unique(powers, return_inverse=True)
    each = np.array([prices.power_price(a) for a in values.tolist()])
    each[values != 0] += _PER_COLUMN - prices.COLUMN
    return each[where].reshape(powers.shape).sum(axis=1)


def simplest_monomials(sample: Subsample, count: int, dimension: FloatArray) -> FloatArray:
    """The exponents of at most `count` monomials of one dimension: (monomials, columns).

    With units, the exponents of some columns follow from those of the others, as in Buckingham's
    theorem. Only the others are enumerated. There may be no such monomial at all.
    """
    bound: list[int] = []
    for i in np.argsort(~sample.positive, kind="stable").tolist() if sample.has_units else ():
        if np.linalg.matrix_rank(sample.dimensions[:, [*bound, i]]) > len(bound):
            bound.append(i)
    powers, ranks = np.zeros((1, sample.width)), np.zeros(1)
    has_roots = bool({"sqrt", "pow"} & sample.operators)
    for i in sorted(set(range(sample.width)) - set(bound)):
        halves = has_roots and not sample.signed[i]
        options = np.array([a for a in _EXPONENTS if halves or a % 1 == 0])
        sums = ranks[:, None] + _order(options[:, None])
        kept = np.argsort(sums, axis=None, kind="stable")[: _SPARE * count if bound else count]
        powers, ranks = powers[kept // len(options)], sums.ravel()[kept]
        powers[:, i] = options[kept % len(options)]
    missing = dimension - powers @ sample.dimensions.T
    powers[:, bound] = prices.to_twelfths(missing @ np.linalg.pinv(sample.dimensions[:, bound]).T)
    sound = np.isclose(powers @ sample.dimensions.T, dimension).all(axis=1)
    powers = powers[sound & ~(powers[:, sample.signed] % 1).any(axis=1)]
    return powers[np.argsort(_order(powers), kind="stable")[:count]]
