"""Fitting a form to a sample, and scoring it by its description length."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.laws import kernels, prices
from nucbook.symbolic.laws.exponents import fix_exponents
from nucbook.symbolic.laws.forms import Factor, skeleton
from nucbook.symbolic.laws.kernels import Rows
from nucbook.symbolic.laws.program import Program
from nucbook.symbolic.laws.roundness import round_prices
from nucbook.symbolic.laws.subsample import Subsample
from nucbook.symbolic.laws.tidying import tidy

_STEPS = 25  # Of Levenberg-Marquardt. A fit that needs more is carried on by its descendants.
_BAD_SHARE = 0.02  # The share of the rows that a form may set aside, rounded up,
_FEWEST_FOR_BAD = 8  # in a table with at least this many rows.
_BAD_ROW = 5.0  # Nats for setting a row aside, besides saying which it is and how far off.
_POLE = 10.0  # Nats for a denominator that changes sign: a pole between two rows fits anything.
_CONSTANT = 8.0  # What a constant that is not round adds to `Fit.price`; an exponent, twice.
_EXACT = 100 * kernels.ROUNDING  # The scatter of a form that leaves only rounding errors.

# While a form is wrong its residuals are not noise, and its exponents are less certain than they
# seem. Snapping as if there were this many times fewer rows often uncovers a part of the law.
_BOLDNESS = 8.0
_HIGHEST_EXPONENT = 30.0  # A higher power is an exponential in disguise.
_FORBIDDEN = 1e6  # The price of a fitted exponent where the operators have no "pow".


class Weighting(NamedTuple):
    """An index into `Subsample.noises`, and the rows that are set aside."""

    kind: int
    bad: tuple[int, ...] = ()

    @classmethod
    def at_first(cls, sample: Subsample) -> "Weighting":
        """For a first fit: relative noise, except for the smaller half of the target or so."""
        return cls(len(sample.noises) - 3)

    def rows(self, sample: Subsample) -> Rows:
        """The rows with these weights."""
        rows = sample.noises[self.kind]
        weights = rows.weights.copy()
        weights[list(self.bad)] = 0
        return rows._replace(weights=weights)


@dataclass(frozen=True)
class Fit:
    """A fitted form.

    Attributes
    ----------
    form : Factor
    noise : Weighting
        The noise that describes its residuals best.
    length : float
        The description length of the form and its residuals, in nats.
    price : float
        The length of the form alone, with a flat rate for its constants.
    scatter : float
        The size of the residuals, as a share of the target's.
    """

    form: Factor
    noise: Weighting
    length: float
    price: float
    scatter: float

    @property
    def is_exact(self) -> bool:
        """Whether only rounding errors are left."""
        return self.scatter < _EXACT


class Fitter:
    """Fits forms to one sample, and counts the work."""

    def __init__(self, sample: Subsample) -> None:
        self.sample, self.work = sample, 0.0
        self._simple = prices.priced_exponents(sample.operators)
        self._optima: set[tuple[str, int, str]] = set()
        self._most_bad = int(np.ceil(_BAD_SHARE * sample.n)) if sample.n >= _FEWEST_FOR_BAD else 0
        y, noises = sample.target, sample.noises
        self._knees = np.array([[rows.knee] for rows in noises if rows.knee])
        self._targets = np.array([rows.target for rows in noises])
        self._weights = np.array([rows.weights for rows in noises])
        slopes = np.array([r.weights / (np.hypot(y, r.knee) if r.knee else 1) for r in noises])
        self._log_slopes = np.log(slopes)
        self._effects = np.linalg.norm(slopes * y, axis=1)[:, None]

    def fit(
        self, form: Factor, noise: Weighting, freely: bool, ceiling: float = np.inf
    ) -> list[Fit]:
        """Fit a form's constants, or `freely` all its numbers, and then snap the exponents.

        If awkward exponents remain, they are snapped again, more boldly, for a second result.
        There is none if the form is undefined or not allowed, if its scatter is above the
        `ceiling`, or if it ends where an earlier fit did.
        """
        if not form.parts:
            return []
        program, rows = Program(form, self.sample), noise.rows(self.sample)
        layout, numbers = program.layout, program.numbers
        free = program.everything() if freely else program.constants()
        loss = kernels.levenberg_marquardt(layout, numbers, rows, free, _STEPS)
        self.work += self._work_of(program)
        optimum = (skeleton(form), len(free), f"{loss:.4e}")
        scatter = np.sqrt(loss) / self._effects[noise.kind, 0]
        if not scatter < ceiling or (optimum in self._optima and scatter > _EXACT):
            return []
        self._optima.add(optimum)
        free_price = prices.COLUMN + prices.OTHER_EXPONENT + self._digits(scatter)
        if "pow" not in self.sample.operators:
            free_price = _FORBIDDEN
        fits, fitted = [], numbers.copy()
        scored = cache(self._scored)  # The bolder snap often ends where the first did.
        for boldness in (1.0, _BOLDNESS):
            numbers[:] = fitted
            simple = self._simple * [1, boldness]
            snapped = fix_exponents(program, rows, free, loss, simple, boldness * free_price)
            program.drop_idle(rows, np.sqrt(snapped / self.sample.n))
            self.work += 2 * self._work_of(program)
            if np.isfinite(numbers).all():
                fits.append(scored(tidy(program.form(), self.sample)))
            if not (numbers[program.is_exponent] % 1).any():
                break
        return [fit for fit in fits if fit]

    def _work_of(self, program: Program) -> float:
        """The cost of a fit, as timed: about the nodes of a short form of five columns."""
        nodes = len(program.numbers)
        return nodes * (self.sample.width + 3) / 8 * (nodes + 16) / 24

    def _digits(self, scatter: float) -> float:
        """The length of a constant: that of its significant digits."""
        return np.log1p(np.sqrt(self.sample.n) / scatter)

    def _scored(self, form: Factor) -> Fit | None:
        program = Program(form, self.sample)
        values, bases, inner = program.tables()
        if not form.parts or not np.isfinite(values).all() or not self._is_allowed(program):
            return None
        free = program.constants()
        noise, length, sigma, scatter = self._best_noise(values[0], len(free))
        if not np.isfinite(length):
            return None
        denominators = bases[~program.is_product & (program.numbers[:, 0] < 0)]
        poles = np.sum((denominators.min(axis=1) < 0) & (denominators.max(axis=1) > 0))
        price, kinds = prices.price(form) + _POLE * poles, program.layout.kinds
        phases = inner[(kinds == kernels.SIN) | (kinds == kernels.COS)]
        price += prices.of_phases(np.ptp(phases, axis=1)).sum() if len(phases) else 0
        rows, digits = noise.rows(self.sample), self._digits(scatter)
        covariance = kernels.covariance(program.layout, program.numbers, rows, free, sigma**2)
        rounded = round_prices(form, program, covariance, digits)
        length += price + sum(rounded) - digits * len(rounded)
        exponents = np.count_nonzero(program.is_exponent.flat[free])
        price += _CONSTANT * (len(free) - len(rounded) - 1 + exponents)
        return Fit(form, noise, length, price, scatter)

    def _is_allowed(self, program: Program) -> bool:
        """Whether the operators can write the exponents, and the dimensions are sound."""
        sample, numbers = self.sample, program.numbers
        too_high = np.abs(numbers[program.is_exponent]).max() > _HIGHEST_EXPONENT
        if too_high or (numbers[:, 1:][:, sample.signed] % 1).any():
            return False
        step = 0.5 if "sqrt" in sample.operators else 1.0
        if "pow" not in sample.operators and (numbers[program.is_exponent] % step).any():
            return False
        if not sample.has_units:
            return True
        outermost = program.is_product & (program.layout.parents == 0)
        wanted = np.outer(outermost, sample.target_dimension)
        return bool(np.abs(numbers[:, 1:] @ sample.dimensions.T - wanted).max() < 1e-6)

    def _best_noise(
        self, values: FloatArray, constants: int
    ) -> tuple[Weighting, float, float, float]:
        """The noise with which residuals and constants are described most briefly.

        With it come that length, the size of one weighted residual, and the scatter.
        The tables have a row for each kind of noise, and a column for each count of bad rows.
        """
        n, most = self.sample.n, self._most_bad
        predicted = np.tile(values, (len(self._targets), 1))
        predicted[-len(self._knees) :] = np.arcsinh(values / self._knees)
        squares = (self._weights * (self._targets - predicted)) ** 2
        order = np.argsort(squares, axis=1)
        each = np.arange(len(order))[:, None]
        losses = np.cumsum(squares[each, order], axis=1)[:, ::-1][:, : most + 1]
        log_slopes = np.cumsum(self._log_slopes[each, order], axis=1)[:, ::-1][:, : most + 1]
        worst = order[:, ::-1][:, :most]
        bad_rows = np.zeros(losses.shape)
        offsets = np.abs(self.sample.target - values)[worst] + kernels.ROUNDING
        bad_rows[:, 1:] = np.cumsum(np.log(n * offsets) + _BAD_ROW, axis=1)
        kept = n - np.arange(most + 1)
        sigma = np.maximum(np.sqrt(losses / (kept - constants)), kernels.ROUNDING)
        lengths = kept * np.log(sigma) - log_slopes + bad_rows
        lengths += constants * np.log1p(self._effects / sigma)
        lengths[np.isnan(lengths) | (kept <= constants)] = np.inf
        kind, count = divmod(int(lengths.argmin()), most + 1)
        scatter = sigma[kind, count] * np.sqrt(n - count - constants) / self._effects[kind, 0]
        noise = Weighting(kind, tuple(worst[kind, :count].tolist()))
        return noise, lengths[kind, count], sigma[kind, count], scatter
