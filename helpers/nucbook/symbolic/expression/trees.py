"""Expression trees: building them, evaluating them and differentiating them.

Every operator is the ordinary one. Nothing is "protected", so a tree means what it looks like.
Data are passed as ``columns``, of shape (features, points).
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray


class Node(NamedTuple):
    """One node of an expression, with everything below it.

    A leaf is a ``"feature"`` (`value` is its column), a fitted ``"constant"`` or a fixed
    ``"number"``. Any other `op` is a key of ``OPERATORS``, applied to `args`.
    """

    op: str
    args: tuple["Node", ...] = ()
    value: float = 0.0


#: The terms of a formula, without their coefficients.
Terms = tuple[Node, ...]

OPERATORS: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "square": np.square,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
}

#: A search asks the same of the same branches again and again, so the latest answers are kept.
remembered = lru_cache(maxsize=4096)

#: The operators that are not powers or arithmetic. Each takes one argument.
FUNCTIONS = ("exp", "log", "sin", "cos", "tanh")


def _nonzero(values: FloatArray) -> FloatArray:
    """A power of zero stays zero whatever the constants are, so its derivatives vanish."""
    return np.where(values == 0, 1.0, values)


# The chain rule for each argument: (derivative so far, result, arguments) -> derivative.
_CHAIN: dict[str, tuple[Callable[..., FloatArray], ...]] = {
    "add": (lambda d, out, a, b: d, lambda d, out, a, b: d),
    "sub": (lambda d, out, a, b: d, lambda d, out, a, b: -d),
    "mul": (lambda d, out, a, b: d * b, lambda d, out, a, b: d * a),
    "div": (lambda d, out, a, b: d / b, lambda d, out, a, b: -d * out / b),
    "pow": (
        lambda d, out, a, b: d * b * out / _nonzero(a),
        lambda d, out, a, b: d * out * np.log(_nonzero(a)),
    ),
    "square": (lambda d, out, a: 2 * d * a,),
    "sqrt": (lambda d, out, a: 0.5 * d * out / _nonzero(a),),
    "exp": (lambda d, out, a: d * out,),
    "log": (lambda d, out, a: d / a,),
    "sin": (lambda d, out, a: d * np.cos(a),),
    "cos": (lambda d, out, a: -d * np.sin(a),),
    "tanh": (lambda d, out, a: d * (1 - out**2),),
}


def feature(column: int) -> Node:
    """The leaf that reads one column."""
    return Node("feature", (), int(column))


def constant(value: float) -> Node:
    """A leaf that least squares may change."""
    return Node("constant", (), float(value))


def number(value: float) -> Node:
    """A leaf that stays as it is, such as the 3 of a cube."""
    return Node("number", (), float(value))


def apply(op: str, *args: Node) -> Node:
    """The node that applies an operator to its arguments."""
    return Node(op, args)


ONE = number(1)

#: The leaf that prints as π.
PI = number(np.pi)


def product(*factors: Node) -> Node:
    """The factors multiplied from left to right, without any that is 1."""
    return reduce(partial(apply, "mul"), [factor for factor in factors if factor != ONE] or [ONE])


def ratio(top: Node, bottom: Node) -> Node:
    """`top` over `bottom`, unless that is 1."""
    return top if bottom == ONE else apply("div", top, bottom)


def power(base: Node, exponent: float) -> Node:
    """`base` to a fixed positive power, in as few nodes as possible."""
    if exponent in (0.5, 2):
        return apply("square" if exponent == 2 else "sqrt", base)
    return base if exponent == 1 else apply("pow", base, number(exponent))


def product_of_powers(
    factors: Sequence[tuple[Node, float]], raised: Callable[[Node, float], Node] = power
) -> Node:
    """Bases to their exponents, with those of a negative one below the stroke."""
    above = [raised(base, exponent) for base, exponent in factors if exponent > 0]
    below = [raised(base, -exponent) for base, exponent in factors if exponent < 0]
    return ratio(product(*above), product(*below))


def without_one(form: Iterable[Node]) -> Terms:
    """The terms of a *form*, in which the tree 1 stands for an intercept, without that."""
    return tuple(term for term in form if term != ONE)


def walk(tree: Node) -> Iterator[Node]:
    """Every node, each parent before its children. This order numbers the *positions*."""
    stack = [tree]
    while stack:
        node = stack.pop()
        yield node
        stack += node.args[::-1]


@remembered
def size(tree: Node) -> int:
    """The number of nodes."""
    return 1 + sum(map(size, tree.args))


def constants(tree: Node) -> list[float]:
    """The fitted constants, from left to right."""
    return [node.value for node in walk(tree) if node.op == "constant"]


def with_constants(tree: Node, values: Iterable[float]) -> Node:
    """The same tree with other constants. An iterator is read only as far as needed."""
    supply = iter(values)
    if not tree.args:
        return constant(next(supply)) if tree.op == "constant" else tree
    return Node(tree.op, tuple([with_constants(child, supply) for child in tree.args]))


@remembered
def shape(tree: Node) -> tuple[tuple[str, float], ...]:
    """A key that is equal for trees which differ only in their fitted constants."""
    return sum(map(shape, tree.args), ((tree.op, 0 if tree.op == "constant" else tree.value),))


def form_key(form: Iterable[Node]) -> frozenset:
    """The same for whole forms, whatever the order of their terms."""
    return frozenset(map(shape, form))


def replace(tree: Node, position: int, new: Node) -> Node:
    """The tree with `new` in place of the subtree at `position`."""
    if position == 0:
        return new
    position -= 1
    for i, child in enumerate(tree.args):
        if position < (nodes := size(child)):
            changed = replace(child, position, new)
            return Node(tree.op, (*tree.args[:i], changed, *tree.args[i + 1 :]))
        position -= nodes
    raise IndexError("The tree has no such position.")


def evaluate(tree: Node, columns: FloatArray | Sequence[ArrayLike]) -> FloatArray:
    """The value at every point; NaN or infinite where the expression is undefined.

    Parameters
    ----------
    tree : Node
    columns : ndarray of shape (features, points), or a sequence with an array for each feature
        The arrays may have any shapes that broadcast.

    Returns
    -------
    ndarray
        In the shape to which all the columns broadcast, whichever of them the tree uses.
    """
    with np.errstate(all="ignore"):
        result = _value(tree, columns)
    full = columns.shape[1:] if isinstance(columns, np.ndarray) else np.broadcast(*columns).shape
    return result if np.shape(result) == full else np.full(full, result)


def evaluate_all(trees: Sequence[Node], columns: FloatArray) -> FloatArray:
    """The values of any number of trees, of shape (trees, points)."""
    values = np.empty((len(trees), columns.shape[1]))
    with np.errstate(all="ignore"):
        for row, tree in zip(values, trees, strict=True):
            row[:] = _value(tree, columns)
    return values


def _value(node: Node, columns: Any) -> Any:
    if node.args:
        return OPERATORS[node.op](*[_value(child, columns) for child in node.args])
    return columns[int(node.value)] if node.op == "feature" else node.value


def keeps_sign(values: FloatArray) -> bool:
    """Whether the values are all positive or all negative, so that one may divide by them."""
    return bool(values.min() > 0 or values.max() < 0)


def is_regular(tree: Node, columns: FloatArray) -> bool:
    """Whether the tree is finite at every point, with no pole between the points either.

    A denominator that is positive at one point and negative at another vanishes in between.
    """
    for node in walk(tree):
        if node.op == "div" and not keeps_sign(evaluate(node.args[1], columns)):
            return False
    return bool(np.isfinite(evaluate(tree, columns)).all())


class Tape:
    """A tree laid out flat, to be evaluated and differentiated for many sets of constants.

    Branches without constants are computed once, unless `everywhere` asks for the derivative
    with respect to every node. The caller silences numpy's floating-point warnings.
    """

    def __init__(self, tree: Node, columns: FloatArray, everywhere: bool = False) -> None:
        self.nodes: list[Node] = []
        self.values: list[Any] = []
        self.slots: list[int] = []
        self._live: list[bool] = []
        self._steps: list[tuple[int, str, list[int]]] = []
        self._ones = np.ones(columns.shape[1])
        self._record(tree, columns, everywhere)

    def _record(self, node: Node, columns: FloatArray, everywhere: bool) -> int:
        (op, args, value), values, live = node, self.values, self._live
        position = len(values)
        self.nodes.append(node)
        values.append(columns[int(value)] if op == "feature" else value)
        live.append(everywhere or op == "constant")
        if op == "constant":
            self.slots.append(position)
        elif args:
            children = [self._record(child, columns, everywhere) for child in args]
            values[position] = OPERATORS[op](*map(values.__getitem__, children))
            if live[children[0]] or live[children[-1]]:
                live[position] = True
                self._steps.append((position, op, children))
        return position

    @property
    def value(self) -> FloatArray:
        """The value of the whole tree at every point."""
        return self.values[0] if np.ndim(self.values[0]) else self.values[0] * self._ones

    def update(self, new_constants: Iterable[float]) -> None:
        """Evaluate again with other constants. An iterator is read only as far as needed."""
        values = self.values
        for slot, new in zip(self.slots, new_constants, strict=False):
            values[slot] = new
        for position, op, children in self._steps:
            values[position] = OPERATORS[op](*[values[i] for i in children])

    def derivatives(self) -> dict[int, FloatArray]:
        """The derivative of the whole tree with respect to the node at each live position."""
        found = {0: self._ones}
        for position, op, children in reversed(self._steps):
            known = (found[position], self.values[position], *[self.values[i] for i in children])
            for child, rule in zip(children, _CHAIN[op], strict=True):
                if self._live[child]:
                    found[child] = rule(*known)
        return found

    def gradient(self) -> list[FloatArray]:
        """The derivative with respect to each constant, from left to right."""
        found = self.derivatives()
        return [found[slot] for slot in self.slots]
