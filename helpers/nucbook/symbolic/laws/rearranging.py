"""The forms that have one part less than a given one, or the same parts in another order."""

from collections.abc import Iterator

import numpy as np

from nucbook.symbolic.laws.forms import Factor, Product, alone, replaced, skeleton, total, walk
from nucbook.symbolic.laws.program import values_of
from nucbook.symbolic.laws.subsample import Subsample

_NEARLY_ONE = 0.98  # An exponent times this is no longer simple, and so is fitted.


def rearrangements(form: Factor, sample: Subsample) -> Iterator[Factor]:
    """Each of those forms, with constants from which a fit can start."""
    for path, node in walk(form):
        if isinstance(node, Product):
            yield from (replaced(form, path, *new) for new in _of_product(node, sample))
        elif len(node.parts) > 1:
            yield from (replaced(form, (*path, i)) for i in range(len(node.parts)))
            if not path or node.function != "sum":
                yield replaced(form, path, node._replace(parts=(_bracketed(node.parts, sample),)))
            for terms in _factorised(node.parts, sample):
                yield replaced(form, path, node._replace(parts=terms))


def _bracketed(terms: tuple[Product, ...], sample: Subsample) -> Product:
    """A sum in brackets, whose power the fit can then change."""
    sign = float(np.copysign(1, np.median(values_of(alone("sum", 1.0, *terms), sample))))
    return alone("sum", _NEARLY_ONE, *(term.scaled(sign) for term in terms)).scaled(sign)


def _factorised(terms: tuple[Product, ...], sample: Subsample) -> Iterator[tuple[Product, ...]]:
    """The sum with a factor of one term put in front of all, in place of those like it."""
    for i, term in enumerate(terms):
        for j, factor in enumerate(term.parts):
            size = np.median(values_of(sample.one.with_factor(factor), sample))
            inside = [term.without(j)]
            for other in terms[:i] + terms[i + 1 :]:
                alike = [k for k, f in enumerate(other.parts) if skeleton(f) == skeleton(factor)]
                inside.append(other.without(alike[0]) if alike else other.scaled(1 / size))
            yield (sample.one.with_factor(factor).with_factor(total(*inside)),)


def _of_product(product: Product, sample: Subsample) -> Iterator[tuple[Product, ...]]:
    """The sums that can stand for a product in which one factor is dropped or made plainer."""
    values = values_of(product, sample)

    def rescaled(new: Product) -> tuple[Product]:
        return (new.scaled(float(np.median(np.nan_to_num(values / values_of(new, sample))))),)

    inside = [node.powers for path, node in walk(product) if path and isinstance(node, Product)]
    repeated = np.any(inside, axis=0) & (np.array(product.powers) != 0)
    if repeated.any():  # A power in front may only be making up for a wrong one inside.
        powers = tuple(np.where(repeated, 0, product.powers).tolist())
        parts = tuple(_loosened(part, sample) for part in product.parts)
        yield rescaled(Product(1.0, powers, parts))
    for i, factor in enumerate(product.parts):
        rest = product.without(i)
        yield rescaled(rest)
        if (factor.function, factor.power) == ("sum", 1):
            yield tuple(rest.times(term) for term in factor.parts)
        for j, other in enumerate(rest.parts):
            if skeleton(other) == skeleton(factor):
                merged = other._replace(power=other.power + factor.power)
                yield rescaled(rest.without(j).with_factor(merged))
        for plainer in _plainer(factor, sample):
            yield rescaled(rest.with_factor(plainer))


def _loosened(factor: Factor, sample: Subsample) -> Factor:
    """The factor with the exponents in its terms just off their values, so that they are fitted."""
    nudges = np.where(sample.signed, 1, _NEARLY_ONE)
    terms = [term._replace(powers=tuple((nudges * term.powers).tolist())) for term in factor.parts]
    return factor._replace(parts=tuple(terms))


def _plainer(factor: Factor, sample: Subsample) -> Iterator[Factor]:
    """A function by its Taylor series, (1 + u)**b as exp(b u), and a wave without its phase."""
    function, power, terms = factor
    if function in ("sin", "tanh"):
        yield Factor("sum", power, terms)
    if function == "cos":
        yield Factor("sum", power, (sample.one, alone("sum", 2.0, *terms).scaled(-0.5)))
    varying = tuple(term for term in terms if not term.is_constant)
    if function == "sum" and terms[0].is_constant and "exp" in sample.operators:
        rate = power / terms[0].coefficient
        yield Factor("exp", 1.0, tuple(term.scaled(rate) for term in varying))
    if function in ("sin", "cos") and len(varying) < len(terms):
        phase = sum(term.coefficient for term in terms if term.is_constant)
        is_cosine = (round(phase / (np.pi / 2)) + (function == "cos")) % 2
        if (nearest := "cos" if is_cosine else "sin") in sample.operators:
            yield Factor(nearest, power, varying)
