"""From a form to the expression trees of its terms, in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression import trees
from nucbook.symbolic.expression.simplify import scaled
from nucbook.symbolic.expression.trees import Node, Terms, apply, constant, evaluate, number
from nucbook.symbolic.laws.forms import Factor, Product
from nucbook.symbolic.laws.prices import is_fitted

_Term = tuple[float, Node]  # A coefficient, and what it multiplies.


@dataclass(frozen=True, eq=False)
class Translator:
    """Writes forms as trees. Column i of a form is ``leaves[i]`` divided by ``scales[i]``.

    Attributes
    ----------
    leaves : sequence of Node
    scales : ndarray of shape (leaves,)
    columns : ndarray of shape (features, rows)
        The user's table. Brackets are turned so that they are positive on it.
    tolerance : float
        An inner coefficient that is this close to 1 or -1 is left out.
    """

    leaves: Sequence[Node]
    scales: FloatArray
    columns: FloatArray
    tolerance: float = 0.0

    def terms(self, form: Factor) -> Terms:
        """The form's terms, without their coefficients."""
        return tuple(self._product(product)[1] for product in form.parts)

    def _product(self, product: Product) -> _Term:
        coefficient, bases = product.coefficient, []
        for scale, base, power in zip(self.scales, self.leaves, product.powers, strict=True):
            if scale < 0 and power % 1:
                scale, base = -scale, apply("mul", number(-1), base)
            coefficient *= scale**-power
            bases.append((base, power))
        for function, power, parts in product.parts:
            terms = [self._product(part) for part in parts]
            if function == "sum":
                unit, base = self._bracket(terms, 1)
                if power % 1 == 0 and evaluate(base, self.columns).max() <= 0:
                    unit, base = self._bracket(terms, -1)
                coefficient *= unit**power
            else:
                base = apply(function, self._sum(terms))
            bases.append((base, power))
        return coefficient, trees.product_of_powers(bases, _power)

    def _bracket(self, terms: list[_Term], sign: int) -> _Term:
        """A sum, over the first of its coefficients that has this sign, if any has."""
        unit = sign * abs(min(terms, key=lambda term: sign * term[0] < 0)[0])
        return unit, self._sum([(coefficient / unit, tree) for coefficient, tree in terms])

    def _sum(self, terms: list[_Term]) -> Node:
        def piece(coefficient: float, tree: Node) -> Node:
            if abs(abs(coefficient) - 1) > self.tolerance:
                return scaled(coefficient, tree)
            return tree if coefficient > 0 else apply("mul", number(-1), tree)

        first, *rest = sorted(terms, key=lambda term: term[0] < 0)
        result = piece(*first)
        for coefficient, tree in rest:
            op = "add" if coefficient > 0 else "sub"
            result = apply(op, result, piece(abs(coefficient), tree))
        return result


def _power(base: Node, exponent: float) -> Node:
    is_free = is_fitted(exponent) and exponent % 1
    return apply("pow", base, constant(exponent)) if is_free else trees.power(base, exponent)
