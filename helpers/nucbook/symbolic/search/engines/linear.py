"""The linear search: choose a few terms from a fixed library, and fit only their coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.checks import check_number
from nucbook.symbolic.expression.trees import Node, Terms, evaluate_all, is_regular
from nucbook.symbolic.search import library
from nucbook.symbolic.search.library import Family, Monomial
from nucbook.symbolic.search.problem import Problem
from nucbook.symbolic.search.subsets import Subsets

_SHAKES = 40  # Of a formula, at effort 1.
_SHORT = 4  # Up to this length every formula is shaken: it may be the whole law.
# Each factor of a term must lower the loss by this share, over the number of terms sought. So the
# simpler term wins a near tie, and most of all in a short formula, whose terms gain more.
_PRICE = 0.1
_REWEIGHTINGS = 4  # The weights change the fit, and so the scatter; this many rounds settle both.
_DOMAIN_POINTS = 500  # The sample that stands for the domain.
_DESIGN = 20_000_000  # Numbers in the design matrix: in a long table, a sample picks the terms.
_BLOCK = 64  # The terms that are evaluated at a time, so that they stay in the processor's cache.
_IMITATED = 1e-14  # A term is dropped if the held ones leave less of its squared length than this.
_TETHER = 3e-4  # The weight of the pseudo-data, beside 1 for the data. Tuned on AME2016.


@dataclass(frozen=True)
class Linear:
    """Sparse regression: the best few terms of a library of products of powers.

    No term has a constant inside it, so there is no bump and no odd exponent, and the whole search
    is linear algebra. It seeks whole formulas, so it is not pooled with other engines.

    Parameters
    ----------
    families : list of list of list of dict, optional
        The library. A dict such as ``{"x": 2, "y": -1}`` is a factor, and a family holds every
        product of one factor from each of its lists. By default it is all products of simple
        powers of a few features, up to 5,000. A symmetry joins each product to its mirror images.
    leading : int
        So many terms are chosen first, and then kept. With a limit, they come from the two orders
        that grow fastest in it, as in an expansion. Later terms are corrections. Each pays a
        ridge penalty on its size, so that no large ones cancel, and pseudo-data on the domain tie
        their sum to the first of them. Both only steer the choice of terms: the coefficients are
        fitted to the data alone.
    ridge : float
        What the mean square of a correction costs, beside 1 for that of the residuals.

    Examples
    --------
    >>> import numpy as np
    >>> from nucbook.symbolic import MISR, powers
    >>> r = np.linspace(0.9, 2.5, 40)[:, None]
    >>> engine = Linear([[powers("x0", *range(-14, 3))]])
    >>> print(MISR(engine=engine).fit(r, 4 / r[:, 0] ** 12 - 3 / r[:, 0] ** 6).formula_)
    4 / x0**12 - 3 / x0**6
    """

    families: Sequence[Family] | None = None
    leading: int = 0
    ridge: float = 2e-5

    def terms(self, problem: Problem) -> dict[Monomial, Node]:
        """The terms of the library that are allowed, and have no pole."""
        known = problem.knowledge
        if self.families is None:
            monomials = library.default_monomials(problem.varying.tolist(), known)
        else:
            monomials = library.listed_monomials(self.families, known.names)
        terms = library.symmetric_terms(monomials, known)
        # A power is regular throughout if it is at both ends of a range, and nearest to zero.
        lowest, highest = problem.checked.min(axis=1), problem.checked.max(axis=1)
        extremes = np.column_stack([lowest, highest, np.clip(0, lowest, highest)])
        return {monomial: term for monomial, term in terms.items() if is_regular(term, extremes)}

    def formulas(
        self, problem: Problem, n_terms: int, effort: float, tether: float, rng: np.random.Generator
    ) -> tuple[list[Terms], int]:
        """The best formula found of each length.

        Parameters
        ----------
        problem : Problem
        n_terms : int
            The length to aim at. One more is added, to gauge what that leaves out.
        effort : float
            Scales the work.
        tether : float
            Scales the weight of the pseudo-data.
        rng : numpy.random.Generator

        Returns
        -------
        formulas : list of tuple of Node
            From no term up. The leading terms come first; in each group, the largest.
        n_candidates : int
            The size of the library.
        """
        check_number("leading", self.leading, 0, whole=True)
        check_number("ridge", self.ridge, 0)
        terms, shakes = self.terms(problem), round(_SHAKES * effort)
        domain = problem.checked[:, problem.n :]
        domain = domain[:, rng.permutation(domain.shape[1])[:_DOMAIN_POINTS]]
        intercept = problem.knowledge.intercept

        fastest = _fastest(terms, problem) if self.leading else {}
        first = _Design(problem, intercept, fastest, _PRICE / max(self.leading, 1))
        formulas = first.formulas(first.search(min(self.leading, n_terms), shakes, rng))
        leading = formulas[-1]
        pilot = leading
        if not leading and (np.ptp(problem.errors) or problem.kind.any()):
            # How the rows are weighted depends on the scatter, which a rough formula shows.
            stated = problem.reweighted(0 * problem.target, 0) if problem.errors.all() else problem
            rough = _Design(stated, intercept, terms, _PRICE / n_terms)
            pilot = rough.formulas(rough.search(n_terms, 0, rng))[-1]
        if pilot:
            problem = weighted_for(problem, pilot)

        design = _Design(problem, (*intercept, *leading), terms, _PRICE / n_terms, domain)
        if leading:
            design.penalise_sizes(self.ridge)
            design.tether(tether * _TETHER, rng)
        subsets = design.search(n_terms - len(leading), shakes, rng)
        subsets.grow(n_terms - len(leading) + 1)
        corrections = design.formulas(subsets)
        return formulas + [leading + more for more in corrections[1:]], len(terms)


def weighted_for(problem: Problem, terms: Terms) -> Problem:
    """The problem with its rows weighted for their errors and the scatter that terms leave."""
    terms = (*problem.knowledge.intercept, *terms)
    for _ in range(_REWEIGHTINGS if terms else 0):
        problem = problem.reweighted(problem.solve(terms)[1], len(terms))
    return problem


def _fastest(terms: dict[Monomial, Node], problem: Problem) -> dict[Monomial, Node]:
    """The terms of the two leading orders in the first limit, and those that are exempt from it."""
    if not problem.knowledge.growths:
        return terms
    limit = problem.knowledge.growths[0]
    orders = {
        monomial: round(sum(limit.rates[column] * exponent for column, exponent in monomial), 6)
        for monomial in terms
        if not limit.exempt.intersection(dict(monomial))
    }
    leading = sorted(set(orders.values()))[-2:]
    return {m: term for m, term in terms.items() if m not in orders or orders[m] in leading}


class _Design:
    """The inner products of some terms and the target, less what the held terms can imitate."""

    def __init__(
        self,
        problem: Problem,
        held: Terms,
        terms: dict[Monomial, Node],
        price: float,
        domain: FloatArray | None = None,
    ) -> None:
        trees = list(terms.values())
        rows = problem.weighted_rows
        if (surplus := rows.shape[0] * len(trees) / _DESIGN) > 1:
            sample = np.random.default_rng(0).permutation(rows.shape[0])
            rows = np.sqrt(surplus) * rows[sample[: int(len(sample) / surplus)]]
        points = np.unique(rows.indices)
        rows, columns = rows[:, points], problem.columns[:, points]

        basis, triangle = np.linalg.qr(rows @ evaluate_all(held, columns).T)
        target, design = rows @ problem.target[points], np.empty((rows.shape[0], len(trees)))
        for start in range(0, len(trees), _BLOCK):
            block = slice(start, start + _BLOCK)
            design[:, block] = rows @ evaluate_all(trees[block], columns).T
        shadows = basis.T @ design
        target -= basis @ (basis.T @ target)
        design -= basis @ shadows
        gram, overlaps = design.T @ design, target @ design

        squares = gram.diagonal()
        usable = squares > _IMITATED * (squares + (shadows**2).sum(axis=0))
        scales = np.where(usable, squares, np.inf) ** -0.5
        gram *= scales
        gram *= scales[:, None]
        self._trees, self._gram, self._overlaps = trees, gram, overlaps * scales
        self._total = float(target @ target)
        self._prices = price * np.array([sum(1 + (e != 1) for _, e in m) for m in terms], float)

        # The same terms on the domain, which as a whole weighs as much as the data.
        domain = problem.columns[:, :0] if domain is None else domain
        weight = problem.weights[: problem.n].sum() / max(domain.shape[1], 1)
        imitations = evaluate_all(held, domain).T @ np.linalg.lstsq(triangle, shadows)[0]
        self._far = np.sqrt(weight) * (evaluate_all(trees, domain).T - imitations) * scales

    def penalise_sizes(self, weight: float) -> None:
        """Add a ridge penalty on the size of each term: on the domain, or else on the data."""
        sizes = (self._far**2).sum(axis=0) if len(self._far) else self._gram.diagonal()
        self._gram[np.diag_indices_from(self._gram)] += weight * sizes

    def tether(self, weight: float, rng: np.random.Generator) -> None:
        """Add pseudo-data on the domain: the values there of the best single term."""
        guide = self.search(1, 0, rng)
        first = guide.best[max(guide.best)]
        values = self._far[:, first] @ guide.coefficients(first)
        self._gram += weight * (self._far.T @ self._far)
        self._overlaps += weight * (values @ self._far)
        self._total += weight * float(values @ values)

    def search(self, n_terms: int, shakes: int, rng: np.random.Generator) -> Subsets:
        """Search up to this many terms. Shake there, at half as many, ..., and at the shortest."""
        subsets = Subsets(self._gram, self._overlaps, self._total, self._prices)
        halves = {n_terms >> halvings for halvings in range(n_terms.bit_length())}
        for size in sorted(halves.union(range(min(n_terms, _SHORT) + 1))):
            subsets.grow(size)
            subsets.shake(shakes, rng)
        return subsets

    def formulas(self, subsets: Subsets) -> list[Terms]:
        """The best subset of each size as terms, the largest first."""
        found = []
        for _, subset in sorted(subsets.best.items()):
            order = np.argsort(-np.abs(subsets.coefficients(subset)), kind="stable")
            found.append(tuple(self._trees[subset[i]] for i in order))
        return found
