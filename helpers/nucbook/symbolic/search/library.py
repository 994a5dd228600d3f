"""A library of terms: products of powers of the features, each joined to its mirror images."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from math import comb
from numbers import Real

import numpy as np

from nucbook.symbolic.expression.simplify import simplify
from nucbook.symbolic.expression.trees import Node, apply, feature, number, product_of_powers
from nucbook.symbolic.knowledge import Knowledge, Mirror, find_columns

#: A product of powers, such as ``{"A": 2 / 3, "I": 2}``. The empty one is 1.
Factor = Mapping[str, float]
#: Lists of factors. The family holds every product of one factor from each list.
Family = Sequence[Sequence[Factor]]
#: A product of powers as pairs of a column and its exponent, in the order of the columns.
Monomial = tuple[tuple[int, float], ...]

#: The most terms in a library. Their inner products take 200 MB.
MOST_TERMS = 5000
_HIGHEST_FRACTION = 2  # Of the default powers; only whole ones go on to 3.


def powers(name: str, *exponents: float) -> list[Factor]:
    """Some powers of one feature, as a list of factors for a family of `Linear`.

    Parameters
    ----------
    name : str
        The feature.
    *exponents : float
        With 0 among them, the feature may be absent.

    Returns
    -------
    list of dict

    Examples
    --------
    >>> powers("r", -2, 0, 1)
    [{'r': -2}, {'r': 0}, {'r': 1}]
    """
    return [{name: exponent} for exponent in exponents]


def _monomial(factors: Sequence[Monomial]) -> Monomial:
    """The product of some monomials. Thirds that add up to a whole number give it exactly."""
    total: dict[int, float] = {}
    for column, exponent in (pair for factor in factors for pair in factor):
        total[column] = total.get(column, 0.0) + exponent
    whole = {c: float(round(e)) if abs(e - round(e)) < 1e-9 else e for c, e in total.items()}
    return tuple(sorted(pair for pair in whole.items() if pair[1]))


def listed_monomials(families: Sequence[Family], names: Sequence[str]) -> Iterator[Monomial]:
    """The products that some families hold."""

    def read(factor: Factor) -> Monomial:
        if not isinstance(factor, Mapping) or not all(
            isinstance(exponent, Real) and np.isfinite(float(exponent))
            for exponent in factor.values()
        ):
            raise ValueError(
                f"A family holds {factor!r}; it must be a list of lists of factors such as "
                "{'x': 2}, and families a list of those."
            )
        columns = find_columns("A family", factor, names)
        return tuple(zip(columns, map(float, factor.values()), strict=True))

    for family in families:
        yield from map(_monomial, product(*[list(map(read, factors)) for factors in family]))


def default_monomials(columns: Sequence[int], knowledge: Knowledge) -> Iterator[Monomial]:
    """All products of powers of one feature, of two, and so on, while the library has room."""
    sizes = {1.0, 2.0, 3.0}
    for step in knowledge.steps or (0.5,):
        sizes |= {float(k * step) for k in range(1, int(_HIGHEST_FRACTION / step))}
    exponents = [sign * size for size in sorted(sizes) for sign in (1, -1)]
    room = MOST_TERMS
    for degree in range(1, len(columns) + 1):
        # Where not all the powers fit, the plainest of them may.
        while exponents and comb(len(columns), degree) * len(exponents) ** degree > room:
            exponents.remove(max(exponents, key=lambda e: (e % 1 != 0, abs(e), -e)))
        if not exponents:
            return
        room -= comb(len(columns), degree) * len(exponents) ** degree
        for chosen in combinations(columns, degree):
            for own in product(exponents, repeat=degree):
                yield tuple(zip(chosen, own, strict=True))


def _images(monomial: Monomial, mirrors: Sequence[Mirror]) -> dict[Monomial, int]:
    """A monomial and all its mirror images, with the signs that give their sum the symmetries.

    It is empty if they cancel, or if one is undefined.
    """
    signs, waiting = {monomial: 1}, [monomial]
    for one, mirror in ((one, mirror) for one in waiting for mirror in mirrors):
        if mirror.exempt.intersection(dict(one)):
            continue
        flipped = [exponent for column, exponent in one if mirror.signs[column] < 0]
        if any(exponent % 1 for exponent in flipped):
            return {}
        image = tuple(sorted((mirror.order[column], exponent) for column, exponent in one))
        sign = signs[one] * mirror.parity * (-1 if sum(flipped) % 2 else 1)
        if image not in signs:
            waiting.append(image)
        if signs.setdefault(image, sign) != sign:
            return {}
    return signs


def _product(monomial: Monomial) -> Node:
    return product_of_powers([(feature(column), exponent) for column, exponent in monomial])


def _tree(signs: Mapping[Monomial, int]) -> Node:
    """The sum of these monomials, with their common factors taken out."""
    common = set.intersection(*map(set, signs))
    total = number(0)
    for monomial, sign in signs.items():
        own = _product(tuple(pair for pair in monomial if pair not in common))
        total = apply("add" if sign > 0 else "sub", total, own)
    return simplify(apply("mul", _product(tuple(sorted(common))), total))


def symmetric_terms(monomials: Iterator[Monomial], knowledge: Knowledge) -> dict[Monomial, Node]:
    """The allowed terms made from these monomials, each under the first monomial that gave it."""
    terms: dict[Monomial, Node] = {}
    seen: set[Monomial] = {()}
    for monomial in monomials:
        if monomial not in seen and (signs := _images(monomial, knowledge.mirrors)):
            seen.update(signs)
            if knowledge.allows(term := _tree(signs)):
                terms[monomial] = term
        if len(terms) > MOST_TERMS:
            raise ValueError(f"The families hold over {MOST_TERMS:,} terms; list fewer factors.")
    return terms
