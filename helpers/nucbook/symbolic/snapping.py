"""Snapping: a constant that the data single out as a simple number becomes that number."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from scipy.optimize import least_squares

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression.simplify import as_power, scaled
from nucbook.symbolic.expression.trees import ONE, Node, apply, constant, number, replace, walk
from nucbook.symbolic.formula import Formula, unit_factors
from nucbook.symbolic.front import Candidate
from nucbook.symbolic.simple_numbers import nearest_simple
from nucbook.symbolic.uncertainty import linearised

_MARGIN = 2.0  # The nats that a snap must save: the prior odds against any simple number.
_MOST_CHI2 = 9  # All snaps together may raise chi-squared by this much: three standard deviations.
_STEPS = 8  # Of the refit after a snap, which starts within the errors of the optimum.


def _exponents(formula: Formula) -> dict[int, tuple[int, int]]:
    """For each fitted exponent, by its index in `constants`: its term and its position there."""
    found, index = {}, int(formula.intercept is not None)
    for i, term in enumerate(formula.terms):
        nodes = list(walk(term))
        index += 1  # The coefficient.
        for position, node in enumerate(nodes):
            if node.op == "constant":
                if any(other.op == "pow" and other.args[1] is node for other in nodes):
                    found[index] = (i, position)
                index += 1
    return found


def _errors(candidate: Candidate, formula: Formula, free: np.ndarray) -> FloatArray:
    """The standard deviation of each `free` constant, if the others are held."""
    back = linearised(candidate.problem, formula, free)[1]
    n = candidate.problem.n
    variance = candidate.variance * n / max(n - len(free), 1)
    return np.sqrt(variance) * np.hypot.reduce(np.abs(back), axis=1)


def _snaps(candidate: Candidate, free: np.ndarray) -> list[tuple[int, float]]:
    """The `free` constants that the data single out as simple numbers, the clearest first.

    Each comes as its index and its new value. To state a constant θ within its error σ takes
    ln(θ/σ) nats; the simple number must take less, with the rise in χ²/2 counted against it.
    """
    formula, exponents, found = candidate.formula, _exponents(candidate.formula), []
    scales = unit_factors(formula, candidate.unit)
    errors = _errors(candidate, formula, free) * scales[free]
    for index, error in zip(np.flatnonzero(free), errors, strict=True):
        value = formula.constants[index] * scales[index]
        if 0 < error < abs(value) and (simple := nearest_simple(value, error, index in exponents)):
            chi2 = ((simple.value - value) / error) ** 2
            saving = np.log(abs(value) / error) - simple.length - chi2 / 2
            found.append((saving, int(index), simple.value / scales[index]))
    return [(index, value) for saving, index, value in sorted(found)[::-1] if saving > _MARGIN]


def _held(candidate: Candidate, index: int, value: float, free: np.ndarray) -> Candidate:
    """The candidate with one constant set to `value`, and the `free` ones refitted."""
    problem, values = candidate.problem, candidate.formula.constants
    values[index] = value
    X, start = problem.columns.T, values[free]

    def moved(shares: FloatArray) -> Formula:
        values[free] = start * shares
        return candidate.formula.with_constants(values)

    def residuals(shares: FloatArray) -> FloatArray:
        return problem.weighted_rows @ (moved(shares).predict(X) - problem.target)

    def slopes(shares: FloatArray) -> FloatArray:
        return np.nan_to_num(problem.weighted_rows @ (moved(shares).gradient(X)[:, free] * start))

    shares = np.ones(len(start))
    if 0 < len(shares) <= problem.n and np.isfinite(residuals(shares)).all():
        shares = least_squares(residuals, shares, slopes, method="lm", max_nfev=_STEPS).x
    return Candidate.of(moved(shares), problem, candidate.unit)


def _is_allowed(new: Candidate, old: Candidate) -> bool:
    consistent = new.data_length < old.data_length + _MOST_CHI2 / 2
    return consistent and new.problem.admits(new.formula.terms)


def simple_exponents(candidate: Candidate) -> Iterator[tuple[Node, Node]]:
    """For each exponent that the data single out: its term, and that term with a fixed exponent."""
    formula, exponents = candidate.formula, _exponents(candidate.formula)
    free = np.ones(len(formula.constants), bool)
    for index, value in _snaps(candidate, free) if exponents else ():
        if index in exponents:
            i, position = exponents[index]
            yield formula.terms[i], replace(formula.terms[i], position, number(value))


def _exponential(node: Node, power: float) -> Node | None:
    """A power of ``exp(k x)`` as one exponential; None if the node is no exponential."""
    if node.op != "exp":
        return None
    (argument,) = node.args
    if argument.op in ("mul", "div") and argument.args[0].op == "constant":
        factor, rest = argument.args
        return apply("exp", apply(argument.op, constant(power * factor.value), rest))
    return apply("exp", scaled(power, argument))


def _without_minus(node: Node) -> Node | None:
    """Minus a product that starts with a negative constant; None for any other tree."""
    if node.op == "constant" and node.value < 0:
        return constant(-node.value)
    if node.op in ("mul", "div") and (first := _without_minus(node.args[0])):
        return _tidied(node._replace(args=(first, node.args[1])))
    return None


def _tidied(node: Node) -> Node:
    """The tree without factors of 1 or double signs, and with ``exp(-2x)`` for ``1/exp(x)²``."""
    node = node._replace(args=tuple(map(_tidied, node.args)))
    if node.op == "mul" and constant(1) in node.args:
        return node.args[1] if node.args[0] == constant(1) else node.args[0]
    if node.op in ("add", "sub") and (positive := _without_minus(node.args[1])):
        return apply("add" if node.op == "sub" else "sub", node.args[0], positive)
    if node.op == "div" and (decay := _exponential(node.args[1], -1)):
        return decay if node.args[0] == ONE else apply("mul", node.args[0], decay)
    if node.op in ("square", "sqrt") or (node.op == "pow" and not node.args[1].args):
        return _exponential(*as_power(node)[:2]) or node
    return node


def _reversed(node: Node) -> Node | None:
    """Minus a product, by reversing a difference among its factors; None if it has none."""
    if node.op == "sub":
        return node._replace(args=node.args[::-1])
    for i, factor in enumerate(node.args if node.op in ("mul", "div") else ()):
        if negative := _reversed(factor):
            return node._replace(args=(*node.args[:i], negative, *node.args[i + 1 :]))
    return None


def _as_written(formula: Formula) -> Formula:
    """The same formula, as a person would write it."""
    terms, coefficients = [], []
    for coefficient, term in zip(formula.coefficients, map(_tidied, formula.terms), strict=True):
        negative = _reversed(term) if coefficient < 0 else None
        terms.append(negative or term)
        coefficients.append(-coefficient if negative else coefficient)
    return Formula(tuple(terms), tuple(coefficients), formula.intercept, formula.names)


def snapped(candidate: Candidate) -> Candidate:
    """The candidate with simple numbers for as many constants as the data allow.

    It keeps its description length. Whether a number is simple depends on the units, so that
    should not sway the choice of a form.
    """
    original, free = candidate, np.ones(len(candidate.formula.constants), bool)
    refused: set[int] = set()
    while free.any() and (snaps := [s for s in _snaps(candidate, free) if s[0] not in refused]):
        index, value = snaps[0]
        others = free & (np.arange(len(free)) != index)
        if _is_allowed(new := _held(candidate, index, value, others), original):
            candidate, free = new, others
        else:
            refused.add(index)
    rest = original.length - candidate.data_length
    return dataclasses.replace(
        original,
        formula=_as_written(candidate.formula),
        formula_length=rest,
        data_length=candidate.data_length,
        unsnapped=original.formula,
    )
