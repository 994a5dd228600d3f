"""What a formula is worth: the logarithm of its loss, plus a penalty for its complexity."""

from dataclasses import dataclass

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.symbolic.expression.complexity import count_constants, term_size
from nucbook.symbolic.expression.simplify import simplify
from nucbook.symbolic.expression.trees import ONE, Node, Terms
from nucbook.symbolic.search.problem import Problem
from nucbook.symbolic.search.task import Task

_HUGE_GAIN = 0.05  # Chance does not cut the loss to a twentieth.
_WITNESSES = 6  # A lesser gain must be shared by this many rows, or by a fifth of a small table.


@dataclass(frozen=True, eq=False)
class Trial:
    """Some terms and, if allowed, an intercept, with their coefficients fitted to a problem.

    Attributes
    ----------
    problem : Problem
    terms : tuple of Node
    parsimony : float
        How far chi-squared must fall to pay for one node.
    residual : ndarray of shape (points,)
    loss : float
    """

    problem: Problem
    terms: Terms
    parsimony: float
    residual: FloatArray
    loss: float

    @classmethod
    def of(cls, problem: Problem, terms: Terms, parsimony: float) -> "Trial":
        """Fit the coefficients, and leave the constants inside the terms as they are."""
        everything = (*problem.knowledge.intercept, *terms)
        residual = problem.solve(everything)[1] if everything else problem.target
        return cls(problem, terms, parsimony, residual, problem.loss(residual))

    @property
    def size(self) -> int:
        """The nodes that the terms are charged for."""
        return sum(map(term_size, self.terms))

    @property
    def penalty(self) -> float:
        """The cost of one node. It soars as the constants come to rival the rows in number."""
        return self.parsimony / max(self.problem.n - count_constants(self.terms), 1e-3)

    @property
    def cost(self) -> float:
        """What the search minimises."""
        return np.log(self.loss) + self.penalty * self.size

    def reweighted(self) -> "Trial":
        """The same terms, with the rows weighted for the scatter that they leave."""
        problem = self.problem.reweighted(self.residual, count_constants(self.terms))
        return Trial.of(problem, self.terms, self.parsimony)

    def refitted(self, terms: Terms) -> "Trial | None":
        """Other terms, with all constants fitted together; None if one is not admissible."""
        task = Task(self.problem, self.problem.knowledge.intercept)
        fitted, loss = task.polish(terms, steps=8) if terms else ((), 0.0)
        if np.isfinite(loss):
            for attempt in (tuple(map(simplify, fitted)), terms):
                if ONE not in attempt and self.problem.admits(attempt):
                    return Trial.of(self.problem, attempt, self.parsimony)
        return None

    def replacing(self, index: int, tree: Node) -> "Trial | None":
        """`refitted` with `tree` for term `index`, or without that term if `tree` is 1."""
        new = () if tree == ONE else (tree,)
        return self.refitted(self.terms[:index] + new + self.terms[index + 1 :])

    def task_for(self, index: int) -> Task:
        """The search for term `index`, with the others held."""
        others = self.terms[:index] + self.terms[index + 1 :]
        return Task(self.problem, (*self.problem.knowledge.intercept, *others), self.penalty)

    def far_better_than(self, before: "Trial") -> bool:
        """Whether the gain is too large to need any other test, even without its best row.

        A spike that follows one wrong value can remove nearly all of the loss.
        """
        if self.loss >= _HUGE_GAIN * before.loss:
            return False
        rest = self.problem.without_most_helped(before.residual, self.residual)
        old, new = (Trial.of(rest, trial.terms, self.parsimony) for trial in (before, self))
        old = old.refitted(old.terms) or old  # Its constants may have bent towards that row.
        # The row may hold a fair part of a true gain, so the rest need only keep half of its log.
        return new.loss < np.sqrt(_HUGE_GAIN) * old.loss

    def convincingly_better_than(self, before: "Trial") -> bool:
        """Whether the gain is huge, or rests on many rows and not on a few noisy ones."""
        if self.far_better_than(before):
            return True
        rows = self.problem.weighted_rows
        shares = (rows @ before.residual) * (rows @ (before.residual - self.residual))
        # If m rows share the gain equally, (sum of shares)² is m times the sum of their squares.
        return bool(shares.sum() ** 2 > min(_WITNESSES, self.problem.n / 5) * (shares @ shares))
