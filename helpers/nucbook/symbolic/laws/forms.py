"""The normal form in which laws are sought: sums of products of powers and of factors.

A *product* is ``c * x1**a1 * x2**a2 * ...`` times any number of factors. A *factor* is
``f(sum of products)**b``. A law is one factor at the root: a plain sum, to the power 1. Which
columns enter where is thus a matter of exponents, which least squares can find.
"""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

Powers = tuple[float, ...]

#: What a factor can apply to its sum. ``"sum"`` leaves it as it is, like a pair of brackets.
FUNCTIONS = ("sum", "exp", "log", "sin", "cos", "tanh")


class Product(NamedTuple):
    """`coefficient`, times each column to its entry of `powers`, times the factors `parts`."""

    coefficient: float
    powers: Powers
    parts: tuple["Factor", ...] = ()

    def times(self, other: "Product") -> "Product":
        """The product of both."""
        powers = tuple(map(operator.add, self.powers, other.powers))
        return Product(self.coefficient * other.coefficient, powers, self.parts + other.parts)

    def scaled(self, factor: float) -> "Product":
        """The product multiplied by a number."""
        return Product(factor * self.coefficient, self.powers, self.parts)

    def with_factor(self, factor: "Factor") -> "Product":
        """The product with one more factor."""
        return Product(self.coefficient, self.powers, (*self.parts, factor))

    def without(self, index: int) -> "Product":
        """The product with one of its factors left out."""
        return Product(self.coefficient, self.powers, self.parts[:index] + self.parts[index + 1 :])

    @property
    def is_constant(self) -> bool:
        """Whether it is just its coefficient."""
        return not self.parts and not any(self.powers)


class Factor(NamedTuple):
    """`function` of the sum of the products `parts`, raised to `power`."""

    function: str
    power: float
    parts: tuple[Product, ...]


#: The way from the root to a product or a factor: the index among the `parts` at each step.
Path = tuple[int, ...]


def total(*products: Product) -> Factor:
    """The plain sum of these products."""
    return Factor("sum", 1.0, products)


def constant(value: float, width: int) -> Product:
    """A number, as a product of `width` columns to the power zero."""
    return Product(value, (0.0,) * width)


def alone(function: str, power: float, *terms: Product) -> Product:
    """A product that is just one factor."""
    return Product(1.0, (0.0,) * len(terms[0].powers), (Factor(function, power, terms),))


def column(index: int, width: int, power: float = 1.0) -> Product:
    """A power of one of `width` columns."""
    return Product(1.0, tuple(power if i == index else 0.0 for i in range(width)))


def walk(node: Product | Factor, path: Path = ()) -> Iterator[tuple[Path, Product | Factor]]:
    """Every product and factor with its path, each before its parts."""
    yield path, node
    parts: tuple[Product | Factor, ...] = node.parts
    for i, part in enumerate(parts):
        yield from walk(part, (*path, i))


def replaced(form: Factor, path: Path, *new: Product | Factor) -> Factor:
    """The form with any number of `new` nodes in place of the one at `path`."""

    def rebuild(node: Any, rest: Path) -> tuple[Any, ...]:
        if not rest:
            return new
        i = rest[0]
        parts = (*node.parts[:i], *rebuild(node.parts[i], rest[1:]), *node.parts[i + 1 :])
        return (node._replace(parts=parts),)

    return rebuild(form, path)[0]


def skeleton(node: Product | Factor) -> str:
    """A key that is equal for forms which differ only in their numbers, exponents included."""
    name = node.function if isinstance(node, Factor) else ""
    return f"{name}({''.join(sorted(map(skeleton, node.parts)))})"


def count_products(form: Factor) -> int:
    """The products at all depths, which measure the size of a form."""
    return sum(1 + sum(map(count_products, product.parts)) for product in form.parts)
