"""Writing a term in one short, standard way, so that equal terms look equal."""

import numpy as np

from nucbook.symbolic.expression.trees import (
    FUNCTIONS,
    ONE,
    OPERATORS,
    Node,
    apply,
    constant,
    number,
    power,
    product,
    ratio,
    remembered,
    shape,
)

# A product: each base with its exponent, and whether that exponent is fitted.
Powers = dict[Node, tuple[float, bool]]

_PARITY = {"sin": -1, "cos": 1, "tanh": -1}  # f(-x) is this times f(x).


def simplify(tree: Node) -> Node:
    """The tree in standard form, without its overall factor, which the fit supplies anyway."""
    with np.errstate(all="ignore"):
        return _split(tree)[1]


def summands(tree: Node) -> list[Node]:
    """The terms that a tree is the sum of, each simplified and without its factor."""
    with np.errstate(all="ignore"):
        return [term for _, term in _summands(tree, 1.0) if term != ONE]


def is_reciprocal(tree: Node) -> bool:
    """Whether the tree is 1/d, so that a factor in front can take the place of the 1."""
    return tree.op == "div" and tree.args[0] == ONE


def scaled(factor: float, tree: Node) -> Node:
    """`factor` times `tree`, in as few nodes as possible."""
    if tree == ONE:
        return constant(factor)
    if is_reciprocal(tree):
        return apply("div", constant(factor), tree.args[1])
    return apply("mul", constant(factor), tree)


@remembered
def _split(tree: Node) -> tuple[float, Node]:
    """A number and a simplified tree whose product is `tree`."""
    if tree.op == "feature":
        return np.float64(1), tree
    if not tree.args:
        return np.float64(tree.value), ONE
    if tree.op in ("add", "sub"):
        return _sum(_summands(tree, 1.0))
    if tree.op in FUNCTIONS:
        factor, inner = _split(tree.args[0])
        if inner == ONE:
            return OPERATORS[tree.op](factor), ONE
        if tree.op == "log" and factor > 0:
            return _sum([(1.0, apply("log", inner)), (np.log(factor), ONE)])
        sign = np.float64(1)
        if tree.op in _PARITY and factor < 0:
            sign, factor = sign * _PARITY[tree.op], -factor
        return sign, apply(tree.op, inner if factor == 1 else scaled(factor, inner))
    powers: Powers = {}
    factor = _collect(tree, 1.0, powers)
    return factor, _product(powers)


def _summands(tree: Node, factor: float) -> list[tuple[float, Node]]:
    if tree.op not in ("add", "sub"):
        own, tree = _split(tree)
        factor *= own
        if tree.op not in ("add", "sub"):
            return [(factor, tree)]
    sign = 1 if tree.op == "add" else -1
    return _summands(tree.args[0], factor) + _summands(tree.args[1], sign * factor)


def _sum(summands: list[tuple[float, Node]]) -> tuple[float, Node]:
    totals: dict[Node, float] = {}
    for factor, tree in summands:
        totals[tree] = totals.get(tree, 0.0) + factor
    parts = sorted((t for t in totals if totals[t] != 0), key=lambda t: (t == ONE, shape(t)))
    if len(parts) < 2:
        return (totals[parts[0]], parts[0]) if parts else (np.float64(0), ONE)
    # Keep the sign where possible: c - x may sit under a root.
    unit = abs(totals[parts[0]]) * (1 if any(totals[t] > 0 for t in parts) else -1)
    result = None
    for tree in sorted(parts, key=lambda t: totals[t] / unit < 0):
        share = totals[tree] / unit
        piece = tree if abs(share) == 1 and tree != ONE else scaled(abs(share), tree)
        result = piece if result is None else apply("add" if share > 0 else "sub", result, piece)
    return unit, result or ONE


def as_power(tree: Node) -> tuple[Node, float, bool]:
    """Any tree as a base, an exponent, and whether that exponent is fitted."""
    if tree.op == "pow":
        return tree.args[0], tree.args[1].value, tree.args[1].op == "constant"
    if tree.op in ("square", "sqrt"):
        return tree.args[0], 2.0 if tree.op == "square" else 0.5, False
    return tree, 1.0, False


def _collect(tree: Node, sign: float, powers: Powers) -> float:
    """Add the factors of `tree` to `powers`, inverted if `sign` is -1; return its number."""
    if tree.op in ("mul", "div"):
        second = sign if tree.op == "mul" else -sign
        return _collect(tree.args[0], sign, powers) * _collect(tree.args[1], second, powers)
    base, exponent, fitted = as_power(tree)
    factor, base = _split(base)
    whole = not fitted and exponent % 1 == 0
    if factor < 0 and not whole and base != ONE:
        factor, base = -factor, apply("mul", number(-1), base)
    if whole and exponent == 1 and base.op in ("mul", "div"):
        return np.power(factor, sign) * _collect(base, sign, powers)
    factor = np.power(factor, sign * exponent)
    inner, inner_exponent, inner_fitted = as_power(base)
    if whole or inner_fitted or inner_exponent % 1:  # Not so the root of a square, which is |x|.
        base, exponent, fitted = inner, exponent * inner_exponent, fitted or inner_fitted
    if base != ONE:
        before, was_fitted = powers.get(base, (0.0, False))
        powers[base] = (before + sign * exponent, fitted or was_fitted)
    return factor


def _product(powers: Powers) -> Node:
    above: list[Node] = []
    below: list[Node] = []
    for base in sorted(powers, key=lambda base: (bool(base.args), shape(base))):
        exponent, fitted = powers[base]
        if exponent and fitted:
            above.append(apply("pow", base, constant(exponent)))
        elif exponent:
            (below if exponent < 0 else above).append(power(base, abs(exponent)))
    return ratio(product(*above), product(*below))
