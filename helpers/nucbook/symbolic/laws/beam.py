"""A beam search with a queue for each size of form."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from nucbook.symbolic.laws.fitting import Fit, Fitter, Weighting
from nucbook.symbolic.laws.forms import Factor, count_products, skeleton
from nucbook.symbolic.laws.growth import Growth, Proposal
from nucbook.symbolic.laws.library import Library
from nucbook.symbolic.laws.rearranging import rearrangements
from nucbook.symbolic.laws.subsample import Subsample
from nucbook.symbolic.laws.tidying import tidy

_MOST_PRODUCTS = 11  # The size of the largest form.

# An expansion fits this many additions to a form, and this many replacements for each of its parts.
# Both depend on its size, since small forms are cheap to fit.
_ADDITIONS = (36, 36, 27, 22, 18, 15, 13, 12, 11, 10, 9)
_EXCHANGES = (20, 20, 10, 6, 5, 4, 3, 2, 2, 2, 2, 2)

_NO_WORSE = 1.05  # A larger form that fits about as well may have a shorter one inside it.
_TWINS = 3.0  # Forms of one skeleton within this many nats of an expanded one are not expanded.
_AS_GOOD = 1.2  # Scatters within this factor may differ by overfitting alone.
_WORSE_THAN_NOTHING = 2.0  # The scatter at which a smaller form is dropped.
_SAME = 0.05  # Forms of one skeleton whose lengths are this close, in nats, count as the same.
_PROGRESS = 1.0  # A form shorter than the best by this many nats renews the search's patience.

# While all forms fit badly, a flexible one beats a plain one that is half of the law. So a queue
# is served in turn by length alone, and with the forms' own prices counted several times more.
_AUSTERITIES = (4.0, 30.0, 0.0, 12.0)

# A new best form is expanded at once if it is plain. Otherwise it may be the start of an endless
# chain of corrections, which gets only a share of the work, and ends at some price.
_PLAIN, _ON_BEST, _DEAREST = 60.0, 0.25, 120.0
_MONOMIALS = 5.0  # Monomials are much alike, so the work on them counts this many times.
_REPEAT = 1.0  # Nats per row against a form, for each of its skeleton that was expanded before.


class Beam:
    """All forms fitted to one sample so far.

    Attributes
    ----------
    fits : list of Fit
    best : Fit
        The one with the shortest description.
    improved_at : float
        The work that had been done when the best one last got clearly shorter.
    """

    def __init__(self, sample: Subsample, budget: float) -> None:
        self.sample, self._budget, self._fitter = sample, budget, Fitter(sample)
        self.fits: list[Fit] = []
        self.best = Fit(Factor("sum", 1.0, ()), Weighting.at_first(sample), np.inf, 0.0, np.inf)
        self.improved_at = 0.0
        self._on_best = 0.0  # The work spent on forms that were the best at the time.
        self._baseline = np.inf  # The length of the best monomial. No longer form is expanded.
        self._queues: dict[int, list[tuple[Fit, str]]] = defaultdict(list)
        self._spent: dict[int, list[float]] = defaultdict(list)  # Each expansion's work, by size.
        self._expanded: dict[str, list[float]] = defaultdict(list)  # Lengths, by skeleton.
        self._known: set[tuple[str, int]] = set()

    @property
    def work(self) -> float:
        """The work of all fits so far."""
        return self._fitter.work

    @property
    def is_spent(self) -> bool:
        """Whether the budget of work is used up."""
        return self.work > self._budget

    def offer(self, form: Factor, noise: Weighting | None = None) -> None:
        """Fit a form that is new to this sample, and again if its noise turns out different."""
        form, noise = tidy(form, self.sample), noise or Weighting.at_first(self.sample)
        for freely in (False, True):
            self._fit(form, noise, freely, np.inf)

    def offer_all(self, forms: Iterable[Factor]) -> None:
        """Offer forms for as long as the budget lasts."""
        for form in self._while_affordable(forms):
            self.offer(form)

    def _while_affordable(self, forms: Iterable[Factor]) -> Iterator[Factor]:
        supply = iter(forms)
        while not self.is_spent and (form := next(supply, None)):
            yield form

    def _offer_neighbours(self, forms: Iterable[Factor], noise: Weighting, ceiling: float) -> None:
        """Fit forms, and keep those whose scatter ends below the `ceiling`.

        With free exponents, a form must also gain half as much as the best one before it. That
        spares most of the snapping.
        """
        least = ceiling
        for form in self._while_affordable(forms):
            tidied = tidy(form, self.sample)
            halfway = min(ceiling, max(np.sqrt(least * ceiling), _AS_GOOD * least))
            fits = self._fit(tidied, noise, False, ceiling)
            fits += self._fit(tidied, noise, True, halfway)
            least = min([least, *(fit.scatter for fit in fits)])

    def _fit(self, form: Factor, noise: Weighting, freely: bool, ceiling: float) -> list[Fit]:
        fits = self._fitter.fit(form, noise, freely, ceiling)
        for fit in fits:
            matters = ceiling == np.inf or fit.length < self.best.length
            self._keep(fit)
            if matters and fit.noise != noise:
                for refit in self._fitter.fit(fit.form, fit.noise, freely):
                    self._keep(refit)
        return fits

    def _keep(self, fit: Fit) -> None:
        shape, size = skeleton(fit.form), count_products(fit.form)
        key = (shape, round(fit.length / _SAME))
        if key in self._known or size > _MOST_PRODUCTS:
            return
        self._known.add(key)
        self.fits.append(fit)
        if size == 1:
            self._baseline = min(self._baseline, fit.length)
        is_twin = any(abs(fit.length - length) < _TWINS for length in self._expanded[shape])
        if fit.length <= self._baseline and (fit.price < _DEAREST or fit.is_exact) and not is_twin:
            self._queues[size].append((fit, shape))
        if fit.length < self.best.length - _PROGRESS:
            self.improved_at = self.work
        if fit.length < self.best.length:
            self.best = fit

    def expand(self, fit: Fit, library: Library) -> None:
        """Offer the neighbours of a form."""
        size, shape, before = count_products(fit.form), skeleton(fit.form), self.work
        self._queues[size] = [
            (other, its_shape)
            for other, its_shape in self._queues[size]
            if its_shape != shape or abs(other.length - fit.length) > _TWINS
        ]
        self._expanded[shape].append(fit.length)
        was_best = fit is self.best

        def offer_best(proposals: list[Proposal], count: int, ceiling: float) -> None:
            best = sorted(proposals, key=lambda proposal: -proposal.gain)[:count]
            self._offer_neighbours((proposal.build() for proposal in best), fit.noise, ceiling)

        for form in self._while_affordable(rearrangements(fit.form, self.sample)):
            self._offer_neighbours([form], fit.noise, _WORSE_THAN_NOTHING)
        if self.is_spent:
            return
        growth = Growth(fit, self.sample, library)
        for proposals in growth.exchanges():
            offer_best(proposals, _EXCHANGES[size], 2 * fit.scatter)
        if size < _MOST_PRODUCTS and not fit.is_exact:
            offer_best(list(growth.additions()), _ADDITIONS[size], _NO_WORSE * fit.scatter)
        self._spent[size].append(self.work - before)
        self._on_best += was_best * (self.work - before)

    def next(self) -> Fit | None:
        """The form to expand: the best of all, or else one of the size that has had least work."""
        largest = count_products(self.best.form)
        is_waiting = any(fit is self.best for fit, _ in self._queues[largest])
        is_promising = self.best.price < _PLAIN or self.best.is_exact
        if is_waiting and (is_promising or self._on_best < _ON_BEST * self.work):
            return self.best
        sizes = [size for size in range(1, largest + 2) if self._queues[size]]
        if not sizes:
            return None
        size = min(
            sizes, key=lambda size: sum(self._spent[size]) * (_MONOMIALS if size == 1 else 1)
        )
        austerity = _AUSTERITIES[len(self._spent[size]) % len(_AUSTERITIES)]

        def rank(entry: tuple[Fit, str]) -> float:
            fit, shape = entry
            repeats = _REPEAT * self.sample.n * len(self._expanded[shape])
            return fit.length + austerity * fit.price + repeats

        return min(self._queues[size], key=rank)[0]
