"""Rival formulas: those that fit the data about as well, and may part ways outside them.

If the law were surely among the candidates, each would have the probability exp(-length), up to a
common factor. But a formula can also win by imitating a law that the search cannot write, and
each tuned number inside its terms helps it to. So we temper: we divide all lengths by a
temperature that grows with the count of those numbers.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nucbook.symbolic.expression.trees import Node, constant, constants
from nucbook.symbolic.formula import Formula
from nucbook.symbolic.front import Candidate, form_of
from nucbook.symbolic.simple_numbers import as_simple

# The rise in temperature for each tuned number. With it, the 2σ bands of look-alikes held nine
# tenths of the true values outside the data, on the laws that served for development.
_HEATING = 3
_FARTHEST = 3  # A formula whose residuals are so many times the answer's is no rival,
_CLOSE = 5  # unless its length is within so many nats of the answer's.
_MOST = 12
_LEAST_WEIGHT = 1e-3
_SAME = 0.01  # Formulas that differ by less, in standard deviations of a row, are one rewritten.


def count_tuned(formula: Formula) -> int:
    """The constants inside the terms that are not simple numbers."""
    return sum(not as_simple(value) for term in formula.terms for value in constants(term))


def _in_standard_deviations(candidate: Candidate, answer: Candidate) -> np.ndarray:
    """A candidate at its best fit and as snapped, in units of the noise that the answer leaves."""
    problem = answer.problem
    versions = (candidate.unsnapped or candidate.formula, candidate.formula)
    values = np.array([one.predict(problem.columns[:, : problem.n].T) for one in versions])
    return values * np.sqrt(problem.weights[: problem.n] / answer.variance)


def _freed(node: Node) -> Node:
    args = tuple(map(_freed, node.args))
    if node.op == "pow" and args[1].op == "number" and args[1].value % 1:
        args = (args[0], constant(args[1].value))
    return node._replace(args=args)


def _twin(answer: Candidate) -> list[Candidate]:
    """The answer with fitted exponents for its fractions, if it has any and they may be fitted."""
    form, problem = form_of(answer.formula), answer.problem
    free = tuple(map(_freed, form))
    if free == form or not problem.admits(free):
        return []
    return [replace(answer.refitted(free), is_plainest=False)]


def rivals(
    candidates: Sequence[Candidate], answer: Candidate, passes: bool
) -> list[tuple[Candidate, float]]:
    """The candidates that compete with the answer, each with its weight; the rest is the answer's.

    Unless the answer `passes` the tests of its residuals, it is doubted as for one more tuned
    number. A formula that can be made plainer is no other idea of the law, so it is not tempered.
    """
    found, seen = [answer], [_in_standard_deviations(answer, answer)]
    for one in sorted([*candidates, *_twin(answer)], key=lambda one: one.length):
        values = _in_standard_deviations(one, answer)
        is_new = np.mean((seen - values) ** 2, axis=-1).min() > _SAME**2
        is_near = one.rms <= _FARTHEST * answer.rms or one.length < answer.length + _CLOSE
        if is_new and is_near:
            found.append(one)
            seen.append(values)
    lengths = np.array([one.length for one in found])
    doubts = count_tuned(answer.formula) + (0 if passes else 1)
    temperatures = [1 if one.is_plainest is False else 1 + _HEATING * doubts for one in found]
    weights = np.exp((lengths.min() - lengths) / temperatures)
    weights /= weights.sum()
    heaviest = 1 + np.argsort(-weights[1:], kind="stable")[:_MOST]
    return [(found[i], float(weights[i])) for i in heaviest if weights[i] > _LEAST_WEIGHT]
