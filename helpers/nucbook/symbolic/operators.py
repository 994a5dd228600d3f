"""The option ``operators`` of `MISR`: which it may name, and whether a term keeps to them."""

from collections.abc import Sequence
from typing import Any

from nucbook.symbolic.expression.trees import Node, walk

#: The operators that a user may do without. ``pow`` is a power with any exponent.
OPTIONAL_OPERATORS = ("sqrt", "exp", "log", "sin", "cos", "tanh", "pow")
_ARITHMETIC = ("add", "sub", "mul", "div", "square", "+", "-", "*", "/")


def check_operators(operators: Any) -> tuple[str, ...]:
    """The operators that formulas may hold besides the four of arithmetic; by default all."""
    if operators is None:
        return OPTIONAL_OPERATORS
    chosen = [operators] if isinstance(operators, str) else list(operators)
    if unknown := [name for name in chosen if name not in (*OPTIONAL_OPERATORS, *_ARITHMETIC)]:
        raise ValueError(
            f"Unknown operator {unknown[0]!r}; choose from {', '.join(OPTIONAL_OPERATORS)}. "
            "Sums, products, ratios and whole powers are always there."
        )
    return tuple(name for name in OPTIONAL_OPERATORS if name in chosen)


def uses_only(operators: Sequence[str], term: Node) -> bool:
    """Whether a term holds no optional operator but these. Halves as exponents count as roots."""
    for node in walk(term):
        needed = {node.op} & {*OPTIONAL_OPERATORS}
        if node.op == "pow" and node.args[1].op == "number":
            rest = node.args[1].value % 1
            needed = set() if rest == 0 else {"pow", "sqrt"} if rest == 0.5 else needed
        if needed and needed.isdisjoint(operators):
            return False
    return True
