"""The pieces that can be added to a form.

A piece is ``offset + function(rate * argument)``. An argument is a monomial, perhaps times one of
the `arguments`. A piece is only a start: the fit then frees its rate and its exponents.
"""

from collections.abc import Sequence

import numpy as np

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.laws import prices
from nucbook.symbolic.laws.arguments import (
    differences,
    distances,
    functions,
    monomials_in,
    parts_of,
)
from nucbook.symbolic.laws.forms import Factor, Product
from nucbook.symbolic.laws.monomials import simplest_monomials
from nucbook.symbolic.laws.program import values_of
from nucbook.symbolic.laws.shelf import Pieces, Shelf
from nucbook.symbolic.laws.subsample import Subsample

# The sizes in a full library.
_MONOMIALS = 2400  # Each is a piece in its own right.
_COMPOSITES = 600  # So are the arguments that hold a difference, and those that hold a function.
_PER_FAMILY = 1600  # The pieces of one family whose arguments are monomials; others have half.
_REUSED = 120  # The arguments that hold a part of the form itself.

# A family is a function, an offset, and rates in units of the argument's typical size. Terms are
# added to a sum; a power of a factor multiplies a product.
_Family = tuple[str, float, tuple[float, ...]]
_TERMS = (("exp", 0, (-3, -1)), ("log", 0, (1,)), ("tanh", 0, (1,)))
_FACTORS = (
    ("sum", 1, (0.25, 1, 4, -0.1, -0.25, -0.5, -1)),
    ("exp", -1, (-2, -0.6, 0.6, 2)),
    ("exp", 1, (-3, -1, 1, 3)),
    ("exp", 0, (1,)),
    ("log", 0, (0.1, 1, 10)),
    ("tanh", 0, (0.5, 1.5)),
)
# The distance from a point makes peaks and steps, which may be much narrower than the table.
_LOCAL_TERMS = (("exp", 0, (-300, -100, -30, -10, -3, -1)), ("tanh", 0, (1, 3, 10)))
_LOCAL_FACTORS = (
    ("sum", 1, (1, 10, 100)),
    ("exp", -1, (-2, -1, -0.4, 0.4, 1, 2)),
    ("exp", 1, (-10, -3, -1, 1, 3, 10)),
)
_CONSTANT = 1e-9  # An argument that varies by less than this share of its size is a constant.
_FITTED = 6.0  # Nats by which a fitted rate or centre is dearer than a 1 in the user's units.
_SENSIBLE = (0.01, 30.0)  # That 1 is tried where it gives the argument a size in this range.

# A wave of the wrong frequency fits nothing, so that many must be tried: round numbers in the
# user's units, and a grid that is the same in any units.
_ROUND_FREQUENCIES = (1.0, 2.0, 0.5, np.pi, 2 * np.pi, np.pi / 180)
_BULK = 0.9  # The span of an argument is that of this share of the rows.
_LEAST_PHASE = 0.3  # Over fewer radians than this, a wave cannot be told from a parabola.
_PHASE_STEP = 1.5  # Radians by which neighbours on the grid drift apart over the data.


class Library:
    """The pieces that can be built from some arguments, which come simplest first.

    The `local` arguments are distances from a point, and have families of their own.

    Attributes
    ----------
    arguments : list of Product
    values : ndarray of shape (arguments, rows)
    costs : ndarray of shape (arguments,)
        Their prices.
    terms : Shelf
        Pieces by their values, to be added.
    factors : Shelf
        Pieces by their logarithms, to be multiplied by.
    """

    def __init__(
        self,
        sample: Subsample,
        arguments: list[Product],
        values: FloatArray,
        per_family: int,
        local: Sequence[Product] = (),
    ) -> None:
        usable = np.flatnonzero(np.isfinite(values).all(axis=1) & values.any(axis=1))
        self.arguments = [arguments[i] for i in usable]
        is_composite = np.array([bool(argument.parts) for argument in self.arguments], bool)
        self.arguments += local
        self.values = np.vstack([values[usable], *(values_of(one, sample) for one in local)])
        self.costs = np.array([prices.price(argument) for argument in self.arguments])
        self.costs[len(is_composite) :] += _FITTED
        self.terms = Shelf(self.arguments, self.values)
        logs = np.vstack([np.ones(sample.n), sample.group_logs])
        self.factors = Shelf(self.arguments, self.values, logs)

        self._sample, self._count = sample, per_family
        median = np.median(np.abs(self.values), axis=1)
        self._typical = np.where(median > 0, median, np.abs(self.values).mean(axis=1))
        self._units = np.array([sample.unit_of(argument) for argument in self.arguments])
        plain, composite = np.flatnonzero(~is_composite), np.flatnonzero(is_composite)
        located = np.arange(len(is_composite), len(self.arguments))
        self._add_family(self.terms, ("sum", 0, (1,)), plain, extra=0)
        for shelf in (self.terms, self.factors):
            self._add_family(shelf, ("sum", 0, (1,)), np.append(composite, located), extra=0)
        for shelf, families in ((self.terms, _LOCAL_TERMS), (self.factors, _LOCAL_FACTORS)):
            for family in families:
                self._add_family(shelf, family, located)
        varies = np.ptp(self.values, axis=1) > _CONSTANT * self._typical
        plain, composite = plain[varies[plain]], composite[varies[composite]]
        composite = composite[np.argsort(self.costs[composite], kind="stable")]
        self._add_families(plain, composite)
        self._add_waves(plain, composite)

    def _pieces(
        self, function: str, offset: float, which: IntArray, rates: FloatArray, extra: float = 0.0
    ) -> Pieces:
        """The pieces with a row of `rates` for each of the arguments `which`, but for NaNs."""
        is_allowed = function == "sum" or function in self._sample.operators
        rows, places = np.nonzero(np.isfinite(rates) & is_allowed)
        own = prices.FUNCTIONS[function] * (function != "sum") + prices.PRODUCT * abs(offset)
        costs = self.costs[which[rows]] + own + extra
        return Pieces(function, offset, which[rows], rates[rows, places], costs)

    def _add_family(
        self, shelf: Shelf, family: _Family, which: IntArray, extra: float = _FITTED
    ) -> None:
        function, offset, rates = family
        grid = np.outer(1 / self._typical[which], rates)
        shelf.add(self._pieces(function, offset, which, grid, extra))

    def _add_families(self, plain: IntArray, composite: IntArray) -> None:
        for shelf, families in ((self.terms, _TERMS), (self.factors, _FACTORS)):
            for function, offset, rates in families:
                # A factor exp(argument) is common, and needs one rate only: it takes them all.
                is_exponential = (function, rates) == ("exp", (1,))
                count = _MONOMIALS if is_exponential else self._count // len(rates)
                which = np.append(plain[:count], composite[: count // 2])
                self._add_family(shelf, (function, offset, rates), which)
                if shelf is self.factors and not is_exponential:
                    size = self._units[which] * self._typical[which]
                    which = which[(size > _SENSIBLE[0]) & (size < _SENSIBLE[1])]
                    ones = np.outer(self._units[which], np.unique(np.sign(rates)))
                    shelf.add(self._pieces(function, offset, which, ones))

    def _add_waves(self, plain: IntArray, composite: IntArray) -> None:
        n, count = self._sample.n, self._count
        spans = np.subtract(*np.quantile(self.values, [(1 + _BULK) / 2, (1 - _BULK) / 2], axis=1))
        is_bracket = [self.arguments[i].parts[0].function == "sum" for i in composite]
        which = np.append(plain[: count // 2], composite[np.array(is_bracket, bool)])
        round_rates = np.outer(self._units[which], _ROUND_FREQUENCIES)
        phases = round_rates * spans[which, None]
        round_rates[(phases < _LEAST_PHASE) | (phases > n / 2)] = np.nan
        # The grid reaches further for simpler arguments, but a period takes at least two rows.
        plain = plain[: count // 5]
        shares = 1 / np.arange(1, len(plain) + 1)
        reaches = np.minimum(_PHASE_STEP * count * shares / shares.sum(), np.pi * _BULK * (n - 1))
        phases = np.arange(_PHASE_STEP, np.pi * n, _PHASE_STEP)
        # The size of a wave, which is all that a logarithm sees, has half the period.
        for shelf, reach in ((self.terms, reaches), (self.factors, reaches / 2)):
            grid = np.where(phases < reach[:, None], phases / spans[plain, None], np.nan)
            for function in ("sin", "cos"):
                shelf.add(self._pieces(function, 0, which, round_rates))
                fitted = self._pieces(function, 0, plain, grid, _FITTED)
                aliases = prices.of_phases(fitted.rates * spans[fitted.arguments])
                shelf.add(fitted._replace(costs=fitted.costs + aliases))

    @classmethod
    def of(cls, sample: Subsample, size: float) -> "Library":
        """The library for a sample. Its `size` is 1 for a full search."""
        pure_number = np.zeros(len(sample.dimensions))
        powers = simplest_monomials(sample, max(int(size * _MONOMIALS), 1), pure_number)
        monomials = [Product(1.0, tuple(row)) for row in powers.tolist()]
        values = sample.monomials(powers)
        arguments, tables = list(monomials), [values]
        for parts in (differences(sample), functions(sample, monomials, values)):
            more, table = _times(parts, monomials, values, size * _COMPOSITES, sample)
            arguments += more
            tables.append(table)
        per_family = int(size * _PER_FAMILY)
        return cls(sample, arguments, np.vstack(tables), per_family, distances(sample))

    def reusing(self, form: Factor) -> "Library":
        """A small library whose arguments hold the parts of a form."""
        sample = self._sample
        arguments, values = _times(parts_of(form), self.arguments, self.values, _REUSED, sample)
        monomials = monomials_in(form, sample)
        values = np.vstack([*(values_of(monomial, sample) for monomial in monomials), values])
        return Library(sample, monomials + arguments, values, self._count // 3)


def _times(
    parts: list[Product],
    monomials: list[Product],
    values: FloatArray,
    count: float,
    sample: Subsample,
) -> tuple[list[Product], FloatArray]:
    """About `count` products of the `parts` with the first `monomials`, and their values."""
    plain = sum(not monomial.parts for monomial in monomials)
    each = min(max(int(count) // max(len(parts), 1), 1), plain)
    own = np.reshape([values_of(part, sample) for part in parts], (-1, sample.n))
    products = [monomial.times(part) for monomial in monomials[:each] for part in parts]
    return products, (values[:each, None] * own).reshape(-1, sample.n)
