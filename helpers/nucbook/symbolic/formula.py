"""A fitted formula: an intercept plus a sum of terms."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression import export
from nucbook.symbolic.expression.complexity import count_nodes
from nucbook.symbolic.expression.simplify import scaled
from nucbook.symbolic.expression.trees import (
    ONE,
    OPERATORS,
    PI,
    Node,
    Tape,
    Terms,
    apply,
    constant,
    constants,
    evaluate_all,
    number,
    product,
    ratio,
    with_constants,
)
from nucbook.symbolic.simple_numbers import as_simple

if TYPE_CHECKING:
    import sympy

#: The significant digits that fix any float.
ALL_DIGITS = 17
_MAX_DEPTH = 40  # Of a stored tree: far beyond any term, and well within Python's recursion limit.


def _spelled_out(node: Node) -> Node:
    """The tree with each constant that is a simple number written as one, such as 4 * pi / 3."""
    if node.op == "mul" and node.args[0].op == "constant":
        value, rest = node.args[0].value, _spelled_out(node.args[1])
    elif node.op == "div" and node.args[0].op == "constant":
        value, rest = node.args[0].value, ratio(ONE, _spelled_out(node.args[1]))
    elif node.op == "constant":
        value, rest = node.value, ONE
    else:
        return node._replace(args=tuple(map(_spelled_out, node.args)))
    if not (simple := as_simple(value)):
        return scaled(value, rest)
    top, bottom = rest.args if rest.op == "div" else (rest, ONE)
    if not (simple.pi_power or simple.root):
        return ratio(product(number(simple.value), top), bottom)
    pi = {0: ONE, 1: PI, 2: apply("square", PI)}
    upper, lower = pi[max(simple.pi_power, 0)], pi[max(-simple.pi_power, 0)]
    above = product(number(np.sign(value) * simple.numerator), upper)
    below = product(number(simple.denominator), lower)
    if simple.root:
        parts = (product(number(simple.numerator), upper), below)
        above, below = (part if part == ONE else apply("sqrt", part) for part in parts)
        above = product(number(np.sign(value)), above)
    return ratio(product(above, top), product(below, bottom))


def unit_factors(formula: "Formula", factor: float) -> FloatArray:
    """What each constant is multiplied by if the formula is: `factor`, or 1 inside a term."""
    return formula.with_constants(np.ones(len(formula.constants))).times(factor).constants


@dataclass(frozen=True, repr=False)
class Formula:
    """``intercept + sum(coefficient * term)``, with ordinary operators only.

    ``str`` gives it in Python's notation. Methods take X of shape (rows, features): a data frame
    with the columns `names`, or an array with them in that order.

    Attributes
    ----------
    terms : tuple of Node
        The terms, as expression trees.
    coefficients : tuple of float
        The factor in front of each.
    intercept : float or None
        None if the formula has none.
    names : tuple of str
        The names of the features.
    min_digits : tuple of int
        For each of `constants`, the significant digits with which the printed formula stays
        within a tenth of a standard deviation of the model. `MISR` works them out.
    """

    terms: Terms
    coefficients: tuple[float, ...]
    intercept: float | None
    names: tuple[str, ...]
    min_digits: tuple[int, ...] = ()

    def __str__(self) -> str:
        labels = [name if name.isidentifier() else f"`{name}`" for name in self.names]
        first, *rest = (export.to_text(tree, labels) for tree in self._summands(digits=4))
        return first + "".join(f" - {t[1:]}" if t.startswith("-") else f" + {t}" for t in rest)

    def __repr__(self) -> str:
        return f"Formula({self})"

    @property
    def complexity(self) -> int:
        """The nodes of the whole expression. Features, numbers and operators count one each."""
        return count_nodes(self.terms) - (2 if self.intercept is None else 0)

    @property
    def constants(self) -> FloatArray:
        """The intercept, then each coefficient and the fitted numbers inside its term."""
        found = [] if self.intercept is None else [self.intercept]
        for coefficient, term in zip(self.coefficients, self.terms, strict=True):
            found += [coefficient, *constants(term)]
        return np.array(found)

    def with_constants(self, values: ArrayLike) -> "Formula":
        """The same form with other numbers.

        Parameters
        ----------
        values : array of shape (constants,)
            In the order of `constants`.

        Returns
        -------
        Formula
        """
        supply = iter(np.reshape(values, len(self.constants)).tolist())
        intercept = None if self.intercept is None else next(supply)
        pairs = [(next(supply), with_constants(term, supply)) for term in self.terms]
        terms, coefficients = tuple(t for _, t in pairs), tuple(c for c, _ in pairs)
        return replace(self, terms=terms, coefficients=coefficients, intercept=intercept)

    def times(self, factor: float) -> "Formula":
        """The formula multiplied by a number, as for a change of unit.

        Parameters
        ----------
        factor : float

        Returns
        -------
        Formula
        """
        intercept = None if self.intercept is None else factor * self.intercept
        coefficients = tuple(factor * coefficient for coefficient in self.coefficients)
        return replace(self, coefficients=coefficients, intercept=intercept)

    def _columns(self, X: ArrayLike) -> FloatArray:
        if isinstance(X, pd.DataFrame):
            named = self.names != export.default_names(len(self.names))
            if set(self.names) <= set(X.columns):
                X = X[list(self.names)]
            elif named and any(isinstance(label, str) for label in X.columns):
                raise ValueError(f"X has the columns {list(X)}; it needs {list(self.names)}.")
        table = np.asarray(X, float)
        if table.ndim != 2 or table.shape[1] != len(self.names):
            raise ValueError(
                f"X has shape {table.shape}; it needs one column for each of {list(self.names)}."
            )
        return np.ascontiguousarray(table.T)

    def contributions(self, X: ArrayLike) -> FloatArray:
        """Each term times its coefficient.

        Parameters
        ----------
        X : array or data frame of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows, terms)
        """
        return evaluate_all(self.terms, self._columns(X)).T * self.coefficients

    def predict(self, X: ArrayLike) -> FloatArray:
        """The value for each row.

        Parameters
        ----------
        X : array or data frame of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows,)
            NaN or infinite where the formula is undefined.
        """
        with np.errstate(all="ignore"):
            return self.contributions(X).sum(axis=1) + (self.intercept or 0.0)

    def gradient(self, X: ArrayLike) -> FloatArray:
        """The derivatives with respect to `constants`.

        Parameters
        ----------
        X : array or data frame of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows, constants)
        """
        columns = self._columns(X)
        found = [] if self.intercept is None else [np.ones(columns.shape[1])]
        with np.errstate(all="ignore"):
            for coefficient, term in zip(self.coefficients, self.terms, strict=True):
                tape = Tape(term, columns)
                found += [tape.value, *[coefficient * row for row in tape.gradient()]]
        return np.transpose(found)

    def _summands(self, digits: int | None = None) -> list[Node]:
        """The intercept and the terms as trees, with the constants rounded for print."""
        counts = np.maximum(self.min_digits or [1] * len(self.constants), digits or ALL_DIGITS)
        shown = self.with_constants(
            [
                value if as_simple(value) else float(f"{value:.{n}g}")
                for value, n in zip(self.constants, counts, strict=True)
            ]
        )
        first = [] if shown.intercept is None else [constant(shown.intercept)]
        return [*map(_spelled_out, first + list(map(scaled, shown.coefficients, shown.terms)))]

    def to_sympy(self) -> "sympy.Expr":
        """The formula in sympy, with a ``Symbol(name)`` for each feature."""
        return export.to_sympy(self._summands(), self.names)

    def to_numpy(self) -> str:
        """The source of a function ``formula(X)`` that needs nothing but numpy.

        It takes the columns of a data frame or a dict by name, or those of a 2-D array in order.
        """
        return export.to_numpy(self._summands(), self.names)

    def latex_terms(
        self, digits: int | None = 4, symbols: Mapping[str, str] | None = None
    ) -> list[str]:
        """LaTeX for the intercept, if there is one, and for each term.

        Parameters
        ----------
        digits : int or None
            The fewest significant digits; a constant gets as many more as it needs to reproduce
            the model. None gives every digit.
        symbols : mapping, optional
            LaTeX for names. Any other name is set as text.

        Returns
        -------
        list of str
            Each starts with its sign.
        """
        labels = [export.latex_name(name, symbols) for name in self.names]
        return [export.to_latex(tree, labels) for tree in self._summands(digits)]

    def to_latex(
        self, digits: int | None = 4, symbols: Mapping[str, str] | None = None, lhs: str = ""
    ) -> str:
        """The formula in LaTeX.

        Parameters
        ----------
        digits : int or None
            The fewest significant digits; a constant gets as many more as it needs to reproduce
            the model. None gives every digit.
        symbols : mapping, optional
            LaTeX for names. Any other name is set as text.
        lhs : str, optional
            The name of the target, to stand on the left-hand side.

        Returns
        -------
        str
            An ``aligned`` block with one term on each line.
        """
        lines = " \\\\\n&".join(self.latex_terms(digits, symbols)).removeprefix("+ ")
        left = f"{export.latex_name(str(lhs), symbols)} = {{}}" if lhs else ""
        return f"\\begin{{aligned}}\n{left}&{lines}\n\\end{{aligned}}"

    def to_dict(self) -> dict[str, Any]:
        """Plain lists and numbers. A tree is ``[operator, *arguments]`` or ``[kind, value]``."""

        def nested(node: Node) -> list[Any]:
            return [node.op, *map(nested, node.args)] if node.args else [node.op, node.value]

        return {
            "intercept": self.intercept,
            "coefficients": list(self.coefficients),
            "terms": [nested(term) for term in self.terms],
            "min_digits": list(self.min_digits),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], names: tuple[str, ...]) -> "Formula":
        """The inverse of `to_dict`.

        Parameters
        ----------
        stored : mapping
            Without ``min_digits``, the formula prints every digit.
        names : tuple of str
            The names of the features.

        Returns
        -------
        Formula
        """

        def finite(value: Any) -> float:
            if not isinstance(value, int | float) or not np.isfinite(float(value)):
                raise ValueError(f"{value!r} is not a finite number")
            return float(value)

        def tree(item: list[Any], depth: int = 0) -> Node:
            op, *rest = item
            if depth > _MAX_DEPTH:
                raise ValueError("a term is nested too deeply")
            if op in OPERATORS and len(rest) == OPERATORS[op].nin:
                return Node(op, tuple(tree(argument, depth + 1) for argument in rest))
            if op == "feature" and len(rest) == 1 and rest[0] in range(len(names)):
                return Node(op, (), int(rest[0]))
            if op in ("constant", "number") and len(rest) == 1:
                return Node(op, (), finite(rest[0]))
            raise ValueError(f"a node {op!r} is unknown or has the wrong arguments")

        terms = tuple(map(tree, stored["terms"]))
        coefficients = tuple(map(finite, stored["coefficients"]))
        intercept = None if stored["intercept"] is None else finite(stored["intercept"])
        if len(terms) != len(coefficients) or (intercept is None and not terms):
            raise ValueError("the terms and the coefficients do not match")
        formula = cls(terms, coefficients, intercept, names)
        digits = stored.get("min_digits", [ALL_DIGITS] * len(formula.constants))
        if len(digits) not in (0, len(formula.constants)):
            raise ValueError("the digits do not match the constants")
        return replace(formula, min_digits=tuple(min(max(int(n), 1), ALL_DIGITS) for n in digits))
