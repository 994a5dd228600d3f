"""The front of accuracy against complexity: whole formulas, each with its description length."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.description import constant_lengths, residual_length, structure_length
from nucbook.symbolic.expression.trees import ONE, Terms, form_key, without_one
from nucbook.symbolic.formula import Formula
from nucbook.symbolic.residuals import EXACT, noise_spread
from nucbook.symbolic.search.problem import Problem
from nucbook.symbolic.uncertainty import settle


def _noise(problem: Problem, predicted: FloatArray) -> FloatArray:
    """The standard deviation of each training point, if a formula is taken at its word.

    Its scatter must grow with its own values. If it could borrow those of a better formula, then
    to predict a millionth of a value would be to miss it by only 100%.
    """
    n = problem.n
    variances, stated = 1 / problem.weights[:n], problem.errors[:n] ** 2
    if not problem.noise_power:
        return np.sqrt(variances)
    own = noise_spread(predicted, problem.target[:n], problem.noise_power)
    scatter = np.sqrt(np.maximum(variances - stated, 0)) * own / problem.guessed_spread
    return np.hypot(problem.errors[:n], scatter)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A formula fitted to a problem, and the parts of its description length in nats.

    Attributes
    ----------
    formula : Formula
        For the problem's target, which is the user's over `unit`.
    problem : Problem
        With the weights that suit the formula's residuals.
    unit : float
    variance : float
        That of the weighted residuals.
    formula_length : float
        The length of the nodes and the constants.
    data_length : float
        The length of the residuals: the negative log-likelihood.
    unsnapped : Formula or None
        The formula before its constants were snapped to simple numbers, if that was tried.
    is_plainest : bool or None
        Whether it is as plain as it can be made; None if that was not tried.
    """

    formula: Formula
    problem: Problem
    unit: float
    variance: float
    formula_length: float
    data_length: float
    unsnapped: Formula | None = None
    is_plainest: bool | None = None

    @classmethod
    def of(cls, formula: Formula, problem: Problem, unit: float) -> "Candidate":
        """Measure a formula as it stands, on the training points."""
        n = problem.n
        X = problem.columns[:, :n].T
        with np.errstate(all="ignore"):
            predicted = formula.predict(X)
            sigma = _noise(problem, predicted)
            pulls = (problem.target[:n] - predicted) / sigma
            rounding = EXACT * problem.spread[:n] / sigma
            chi2 = float(pulls @ pulls + rounding @ rounding)
            # To fit better than the stated errors is no great merit.
            variance = max(chi2 / n, 1.0 if problem.errors[:n].all() else 0.0)
            effects = np.linalg.norm(
                formula.gradient(X) * formula.constants / sigma[:, None], axis=0
            )
        digits = constant_lengths(effects, variance)
        formula_length = structure_length(form_of(formula)) + digits.sum()
        data_length = residual_length(chi2, n, variance) + np.log(unit * sigma).sum()
        return cls(formula, problem, unit, variance, float(formula_length), float(data_length))

    @classmethod
    def fit(cls, form: Terms, problem: Problem, names: tuple[str, ...], unit: float) -> "Candidate":
        """Fit all the constants of some terms, among which 1 stands for an intercept."""
        return cls.of(*settle(problem, without_one(form), names, intercept=ONE in form), unit)

    def refitted(self, form: Terms) -> "Candidate":
        """Another form, fitted to the same problem."""
        return self.fit(form, self.problem, self.formula.names, self.unit)

    @property
    def length(self) -> float:
        """The description length; infinite if the formula cannot be evaluated."""
        length = self.formula_length + self.data_length
        return length if np.isfinite(length) else np.inf

    @property
    def key(self) -> frozenset:
        """What candidates have in common if they differ only in their constants."""
        return form_key(form_of(self.formula))

    @property
    def predicted(self) -> FloatArray:
        """The formula at the training points."""
        return self.formula.predict(self.problem.columns[:, : self.problem.n].T)

    @property
    def rms(self) -> float:
        """The rms of the residuals, each over its spread."""
        n = self.problem.n
        residuals = (self.problem.target[:n] - self.predicted) / self.problem.spread[:n]
        return float(np.sqrt(np.mean(residuals**2)))


def form_of(formula: Formula) -> Terms:
    """The terms of a formula, led by 1 if it has an intercept."""
    return formula.terms if formula.intercept is None else (ONE, *formula.terms)


def shortest(candidates: Iterable[Candidate]) -> Candidate:
    """The candidate with the least description length; of equal ones, the first."""
    return min(candidates, key=lambda candidate: round(candidate.length, 6))


def front(candidates: Iterable[Candidate], answer: Candidate) -> list[Candidate]:
    """The best candidate of each size, if it fits better than all smaller ones; and `answer`."""
    best: dict[int, Candidate] = {}
    for candidate in [answer, *sorted(candidates, key=lambda one: one.length)]:
        best.setdefault(candidate.formula.complexity, candidate)
    rows, to_beat = [], np.inf
    for _, candidate in sorted(best.items()):
        if candidate is answer or candidate.data_length < to_beat - 0.01:  # More than rounding.
            rows.append(candidate)
            to_beat = min(to_beat, candidate.data_length)
    return rows
