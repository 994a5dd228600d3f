"""Writing a form in its shortest way, without changing its values."""

import itertools

import numpy as np

from nucbook.symbolic.expression.trees import remembered
from nucbook.symbolic.laws import prices
from nucbook.symbolic.laws.forms import Factor, Product, alone, total
from nucbook.symbolic.laws.subsample import Subsample

_Terms = tuple[Product, ...]
_Exponents = tuple[float, ...]


def signature(node: Product | Factor) -> tuple:
    """A key that is equal for nodes whose numbers agree to about five digits.

    Its last entry is the node's own coefficient or power.
    """
    inside = tuple(map(signature, node.parts))
    if isinstance(node, Product):
        return (tuple(round(a, 5) for a in node.powers), inside, f"{node.coefficient:.4e}")
    return (node.function, inside, round(node.power, 5))


def tidy(form: Factor, sample: Subsample, final: bool = False) -> Factor:
    """The form with like parts merged, idle parts removed and common powers pulled out.

    With units, the search keeps every bracket dimensionless; the `final` form need not.
    """
    return total(*_Tidier(sample, sample.has_units and not final).sum(form.parts))


def _exact(exponent: float) -> float:
    """The exponent without the rounding error that arithmetic on thirds leaves."""
    if exponent % 1 == 0:
        return float(exponent) + 0.0  # The sum turns -0 into 0.
    nearest = round(12 * exponent) / 12 if abs(exponent) < 1e3 else exponent
    return nearest if abs(exponent - nearest) < 1e-7 else exponent


def _in_order(terms: _Terms) -> _Terms:
    return tuple(sorted(terms, key=lambda term: (prices.price(term), term.powers)))


@remembered
def _best_shifts(outside: float, brackets: tuple[tuple[float, _Exponents], ...]) -> _Exponents:
    """The power of one column to pull out of each bracket of a product, to make it shortest.

    The column has the exponent `outside` in front. Each bracket is given by its own power and by
    the column's exponent in each of its terms.
    """

    def price(shifts: _Exponents) -> float:
        front, inside = outside, []
        for shift, (power, exponents) in zip(shifts, brackets, strict=True):
            front += power * shift
            inside += [a - shift for a in exponents]
        return sum(prices.power_price(_exact(a)) for a in (front, *inside))

    options = [sorted({0.0, *exponents}, key=abs) for _, exponents in brackets]
    return min(itertools.product(*options), key=price)


class _Tidier:
    def __init__(self, sample: Subsample, dimensionless: bool) -> None:
        self.sample, self.dimensionless = sample, dimensionless

    def sum(self, products: _Terms) -> _Terms:
        """The terms in order, with like ones merged and needless brackets opened."""
        merged: dict[tuple, Product] = {}
        for product in map(self.product, products):
            terms = [product]
            if [part[:2] for part in product.parts] == [("sum", 1)]:
                front = Product(product.coefficient, product.powers)
                opened = [front.times(term) for term in product.parts[0].parts]
                if sum(map(prices.price, opened)) <= prices.price(product):
                    terms = list(map(self.product, opened))
            for term in terms:
                key = signature(term)[:-1]
                before = merged[key].coefficient if key in merged else 0.0
                merged[key] = Product(before + term.coefficient, term.powers, term.parts)
        return _in_order(tuple(term for term in merged.values() if term.coefficient != 0))

    def product(self, product: Product) -> Product:
        """The product with its factors tidied, in order, and like ones merged."""
        if not product.parts:
            return Product(product.coefficient, tuple(map(_exact, product.powers)))
        result = Product(product.coefficient, product.powers)
        for factor in product.parts:
            if factor.power != 0:
                result = result.times(self.factor(factor))
        result = self.with_common_powers_out(result)
        merged: dict[tuple, Factor] = {}
        for part in result.parts:
            if part.function != "exp":
                key = signature(part)[:-1]
                before = merged[key].power if key in merged else 0.0
                merged[key] = Factor(part.function, _exact(before + part.power), part.parts)
        parts = [merged[key] for key in sorted(merged) if merged[key].power != 0]
        exponents = [part.parts for part in result.parts if part.function == "exp"]
        if exponents and (inner := self.sum(sum(exponents, ())) if exponents[1:] else exponents[0]):
            parts.append(Factor("exp", 1.0, inner))
        return Product(result.coefficient, tuple(map(_exact, result.powers)), tuple(parts))

    def factor(self, factor: Factor) -> Product:
        """The factor as a product, with the numbers that can be pulled out of it in front."""
        function, power, terms = factor.function, factor.power, self.sum(factor.parts)
        offset = sum(term.coefficient for term in terms if term.is_constant)
        varying = [term for term in terms if not term.is_constant]
        whole = power % 1 == 0
        if not varying:
            base = offset if function == "sum" else getattr(np, function)(offset)
            return self.sample.one.scaled(np.power(float(base), power))
        if function == "exp":
            exponential = alone("exp", 1.0, *(term.scaled(power) for term in varying))
            return exponential.scaled(np.exp(power * offset))
        if function == "sum" and len(terms) == 1 and (whole or self.is_positive(terms[0])):
            coefficient, powers, parts = terms[0]
            parts = tuple(part._replace(power=part.power * power) for part in parts)
            powers = tuple(a * power for a in powers)
            return self.product(Product(np.power(coefficient, power), powers, parts))
        if function == "log" and len(terms) == 1 and whole and not terms[0].parts:
            return self.logarithm(terms[0], power)
        sign = 1.0
        if function in ("sin", "cos", "tanh") and varying[0].coefficient < 0 and whole:
            terms = tuple(term.scaled(-1) for term in terms)
            sign = 1.0 if function == "cos" else (-1.0) ** power
        return alone(function, power, *terms).scaled(sign)

    def logarithm(self, monomial: Product, power: float) -> Product:
        """A whole power of ln(monomial), with the monomial raised to its plainest power."""

        def raised(k: float) -> Product:
            powers = tuple(_exact(k * a) for a in monomial.powers)
            return Product(np.power(monomial.coefficient, k), powers)

        options = (
            [1.0, *(1 / a for a in monomial.powers if a)] if self.is_positive(monomial) else [1.0]
        )
        k = min(options, key=lambda k: round(prices.price(raised(k)), 6))
        return alone("log", power, raised(k)).scaled(np.power(k, -power))

    def is_positive(self, product: Product) -> bool:
        """Whether the product, and each thing in it, is sure not to be negative."""
        signed = any(a and s for a, s in zip(product.powers, self.sample.signed, strict=True))
        rooted = all(part.power % 1 or part.function == "exp" for part in product.parts)
        return product.coefficient > 0 and rooted and not signed

    def with_common_powers_out(self, product: Product) -> Product:
        """The product with a monomial pulled out of each bracket, which then starts with ±1."""
        brackets = [part for part in product.parts if part.function == "sum"]
        if not brackets:
            return product
        result = product._replace(parts=tuple(p for p in product.parts if p.function != "sum"))
        if self.dimensionless:
            commons = [self.best_divisor(bracket) for bracket in brackets]
        else:
            by_column = [self.shifts(i, a, brackets) for i, a in enumerate(product.powers)]
            commons = list(zip(*by_column, strict=True))
        for (_, power, terms), common in zip(brackets, commons, strict=True):
            terms = _in_order(tuple(self.divided(term, common) for term in terms))
            unit = abs(terms[0].coefficient) if power % 1 else terms[0].coefficient
            terms = tuple(Product(c / unit, powers, parts) for c, powers, parts in terms)
            front = Product(np.power(unit, power), tuple(a * power for a in common))
            result = result.times(front.with_factor(Factor("sum", power, terms)))
        return result

    @staticmethod
    def divided(term: Product, powers: _Exponents) -> Product:
        """The term over a monomial."""
        if not any(powers):
            return term
        pairs = zip(term.powers, powers, strict=True)
        return term._replace(powers=tuple(_exact(a - b) if b else a for a, b in pairs))

    def shifts(self, i: int, outside: float, brackets: list[Factor]) -> _Exponents:
        """The power of column i to pull out of each bracket."""
        inside = tuple((b.power, tuple(term.powers[i] for term in b.parts)) for b in brackets)
        if self.sample.positive[i]:
            return _best_shifts(outside, inside)
        # A column that may vanish stays out of denominators, and one with two signs under roots.
        signed = self.sample.signed[i]
        return tuple(0.0 if signed and power % 1 else min(exponents) for power, exponents in inside)

    def best_divisor(self, bracket: Factor) -> _Exponents:
        """The monomial of one of the terms: dividing by it leaves the bracket dimensionless."""

        def is_positive(powers: _Exponents) -> bool:
            return bool(self.sample.positive[np.flatnonzero(powers)].all())

        def price(powers: _Exponents) -> tuple[float, _Exponents]:
            return sum(prices.price(self.divided(term, powers)) for term in bracket.parts), powers

        options = [term.powers for term in bracket.parts if is_positive(term.powers)]
        return min(options, key=price, default=self.sample.one.powers)
