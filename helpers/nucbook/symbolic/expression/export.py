"""Trees as text, sympy, LaTeX and numpy source. A feature's name is never read as code."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from nucbook.symbolic.expression.simplify import as_power
from nucbook.symbolic.expression.trees import FUNCTIONS, PI, Node, number

if TYPE_CHECKING:
    import sympy

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_BINDING = {"add": 1, "sub": 1, "mul": 2, "div": 2, "pow": 3, "square": 3}  # Functions bind as 4.
_MINUS_ONE = number(-1)
_MAX_DENOMINATOR = 100  # Of a fraction that is printed as one.
_ROOT = re.compile(r"([^^]+)\^\{1/([1-9]\d*)\}")  # A symbol such as A^{1/3}.
_LATEX_FUNCTIONS = {op: "\\" + op for op in FUNCTIONS} | {"log": r"\ln"}
_ESCAPES = {
    **{char: "\\" + char for char in "#$%&_{} "},
    "\\": r"\backslash ",
    "^": r"\wedge ",
    "~": r"\sim ",
    "<": r"\lt ",
    ">": r"\gt ",
    "|": r"\vert ",
    "`": "'",
}


_MODULE = '''import numpy as np

FEATURES = {names!r}


def formula(X):
    """X is a data frame or a dict that has the FEATURES, or a 2-D array of them in that order."""
    labels = list(getattr(getattr(X, "dtype", None), "names", None) or getattr(X, "keys", list)())
    if set(FEATURES) <= set(labels):
        X = np.column_stack([X[name] for name in FEATURES])
    elif {named} and any(isinstance(label, str) for label in labels):
        raise ValueError(f"X has the columns {{labels}}; it needs {{FEATURES}}.")
    x = np.asarray(X, dtype=float).T
    if x.ndim != 2 or len(x) != len(FEATURES):
        raise ValueError(f"X has shape {{x.T.shape}}; it needs a column for each of {{FEATURES}}.")
    y = np.zeros(x.shape[1])
{sums}
    return y
'''


def default_names(count: int) -> tuple[str, ...]:
    """What the columns of a plain array are called."""
    return tuple(f"x{i}" for i in range(count))


def sympy_functions() -> dict[str, Callable[..., "sympy.Expr"]]:
    """What each operator of a tree is in sympy."""
    import sympy  # Slow to load, and few callers need it.

    return {
        "add": operator.add,
        "sub": operator.sub,
        "mul": operator.mul,
        "div": operator.truediv,
        "pow": operator.pow,
        "square": lambda x: x**2,
        **{op: getattr(sympy, op) for op in ("sqrt", *FUNCTIONS)},
    }


def to_sympy(summands: Sequence[Node], names: Sequence[str]) -> "sympy.Expr":
    """Build from the trees: parsing text would take N, I and E for sympy's own objects."""
    import sympy

    functions = sympy_functions()

    def build(node: Node) -> sympy.Expr:
        if node.op == "feature":
            return sympy.Symbol(names[int(node.value)])
        if node == PI:
            return sympy.pi
        if node.op == "number":
            return sympy.Rational(_fraction(node) or _number(node.value))
        if node.op == "constant":
            return sympy.Float(node.value, 17)
        if node.op == "exp":  # Left alone, sympy pulls numbers out of it, and they can overflow.
            return sympy.exp(build(node.args[0]), evaluate=False)
        return functions[node.op](*map(build, node.args))

    return sympy.Add(*map(build, summands))


def _number(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    if value == 0 or 1e-4 <= abs(value) < 1e6:
        return np.format_float_positional(value, trim="-")
    return np.format_float_scientific(value, trim="-")


def _fraction(node: Node) -> Fraction | None:
    """A fixed number such as 2/3, which has no short decimal form, as a fraction."""
    if node.op != "number" or node.value == round(node.value, 4):
        return None
    nearest = Fraction(node.value).limit_denominator(_MAX_DENOMINATOR)
    return nearest if float(nearest) == node.value else None


def to_text(node: Node, labels: Sequence[str], module: str = "") -> str:
    """A tree in Python's notation, with `module` before each function."""

    def operand(child: Node, binding: int) -> str:
        text = to_text(child, labels, module)
        loose = _BINDING.get(child.op, 4) < binding or (binding > 2 and text.startswith("-"))
        return f"({text})" if loose else text

    if node == PI:
        return f"{module}pi"
    if fraction := _fraction(node):
        return f"({fraction})"
    if not node.args:
        return labels[int(node.value)] if node.op == "feature" else _number(node.value)
    first, last = node.args[0], node.args[-1]
    if node.op == "mul" and first == _MINUS_ONE:
        return f"-{operand(last, _BINDING['mul'] + bool(module))}"
    if node.op in _SIGNS:
        binding = _BINDING[node.op]
        # A reader needs no brackets in a * (b * c). Code keeps them, and so rounds as we do.
        right = binding if node.op == "mul" and not module else binding + 1
        sign, text = _SIGNS[node.op], operand(last, right)
        if node.op in ("add", "sub") and text.startswith("-"):
            sign, text = "+" if sign == "-" else "-", text[1:]
        return f"{operand(first, binding)} {sign} {text}"
    if node.op in ("pow", "square"):
        return f"{operand(first, 4)}**{operand(last, 4) if node.op == 'pow' else 2}"
    return f"{module}{node.op}({operand(first, 0)})"


def to_numpy(summands: Sequence[Node], names: tuple[str, ...]) -> str:
    """A module with one function. The names appear only as string literals."""
    labels = [f"x[{i}]" for i in range(len(names))]
    sums = "\n".join(f"    y += {to_text(tree, labels, 'np.')}" for tree in summands)
    return _MODULE.format(names=list(names), named=names != default_names(len(names)), sums=sums)


def latex_name(name: str, symbols: Mapping[str, str] | None) -> str:
    """The name's entry in `symbols`; else a single letter as it is, and others as upright text."""
    if symbols and symbols.get(name):
        return symbols[name]
    if len(name) == 1 and name.isascii() and name.isalpha():
        return name
    text = "".join(_ESCAPES.get(char, char) if char.isprintable() else r"\ " for char in name)
    return rf"\mathrm{{{text}}}"


def _latex_number(value: float) -> str:
    mantissa, _, exponent = _number(value).partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def _power_of_root(node: Node, labels: Sequence[str]) -> str | None:
    """A power of a feature that is itself a root, with one exponent: A^{2/3} for (A^{1/3})²."""
    base, exponent, _ = as_power(node)
    root = base.op == "feature" and _ROOT.fullmatch(labels[int(base.value)])
    if not root or node.args[-1].args or (node.op == "pow" and node.args[1].op == "feature"):
        return None
    if (2 * exponent) % 1:
        return f"{root[1]}^{{{_latex_number(exponent)}/{root[2]}}}"
    merged = Fraction(exponent) / int(root[2])
    return root[1] if merged == 1 else f"{root[1]}^{{{merged}}}"


def to_latex(summand: Node, labels: Sequence[str]) -> str:
    """One summand, led by its sign."""

    def bracketed(node: Node) -> str:
        return rf"\left({write(node)}\right)"

    def factor(node: Node) -> str:
        return bracketed(node) if node.op in ("add", "sub") else write(node)

    def follower(node: Node, text: str) -> str:
        return bracketed(node) if text.startswith("-") else text

    def base(node: Node) -> str:
        plain = node.op == "feature" and not {"^", " "} & set(write(node))
        return write(node) if plain else bracketed(node)

    def write(node: Node) -> str:
        if node.op == "feature":
            return labels[int(node.value)]
        if node == PI:
            return r"\pi"
        if fraction := _fraction(node):
            sign = "-" if fraction < 0 else ""
            return rf"{sign}\frac{{{abs(fraction.numerator)}}}{{{fraction.denominator}}}"
        if not node.args:
            return _latex_number(node.value)
        first, last = node.args[0], node.args[-1]
        if node.op in ("add", "sub"):
            text = write(last) if node.op == "add" else factor(last)
            if node.op == "add" and text.startswith("-"):
                return f"{write(first)} - {text[1:]}"
            return f"{write(first)} {_SIGNS[node.op]} {follower(last, text)}"
        if node.op == "mul":
            text = follower(last, factor(last))
            if first == _MINUS_ONE:
                return f"-{text}"
            return factor(first) + (r" \cdot " if text[0].isdigit() else r" \, ") + text
        if node.op == "div":
            top = write(first)
            sign = "-" if not first.args and top.startswith("-") else ""
            return rf"{sign}\frac{{{top.removeprefix(sign)}}}{{{write(last)}}}"
        if node.op in ("square", "pow", "sqrt") and (merged := _power_of_root(node, labels)):
            return merged
        if node.op in ("square", "pow"):
            return f"{base(first)}^{{{write(last) if node.op == 'pow' else 2}}}"
        if node.op == "sqrt":
            return rf"\sqrt{{{write(first)}}}"
        return _LATEX_FUNCTIONS[node.op] + bracketed(first)

    text = write(summand)
    return f"- {text[1:]}" if text.startswith("-") else f"+ {text}"
