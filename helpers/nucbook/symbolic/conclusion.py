"""From all that a search found to what a model reports: errors, verdict, front and history."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from nucbook.arrays import FloatArray
from nucbook.symbolic.discovery import Discovery
from nucbook.symbolic.formula import Formula, unit_factors
from nucbook.symbolic.front import Candidate, front
from nucbook.symbolic.residuals import judge
from nucbook.symbolic.result import Estimate, FrontRow, Result, Rival
from nucbook.symbolic.rivals import rivals
from nucbook.symbolic.search.forward import Stage
from nucbook.symbolic.search.selection import feature_importance
from nucbook.symbolic.simple_numbers import as_simple
from nucbook.symbolic.uncertainty import Refit, estimate, leave_one_out, optimum, with_digits
from nucbook.symbolic.verdict import Verdict


class UserRows(NamedTuple):
    """The rows as the user gave them; `errors` are zero where none is stated."""

    X: FloatArray
    y: FloatArray
    errors: FloatArray
    weights: FloatArray
    labels: list[int | str]


def _exactly(formula: Formula) -> Formula:
    """The formula without the rounding that a change of unit has left in its simple numbers."""
    pairs = zip(formula.constants, map(as_simple, formula.constants), strict=True)
    values = [simple.value if simple else value for value, simple in pairs]
    return formula.with_constants(np.add(values, 0.0))  # The sum turns -0 into 0.


def _best_fit(candidate: Candidate) -> Formula:
    """The candidate's form at its optimum, where errors are measured. Snapping has left that."""
    formula = candidate.formula
    if candidate.unsnapped in (None, formula):
        return formula
    return optimum(candidate.problem, formula.terms, formula.names, formula.intercept is not None)


@dataclass(frozen=True, eq=False)
class Conclusion:
    """A search, with one of its candidates as the answer.

    Attributes
    ----------
    found : Discovery
    table : UserRows
    answer : Candidate
    rng : numpy.random.Generator
        For the experimental errors. Only copies of it are used.
    has_rivals : bool
        Whether the search was wide enough for its other candidates to gauge the error of the form.
    """

    found: Discovery
    table: UserRows
    answer: Candidate
    rng: np.random.Generator
    has_rivals: bool

    @cached_property
    def _front(self) -> list[Candidate]:
        return front(self.found.candidates, self.found.answer)

    @cached_property
    def _orders(self) -> list[Candidate]:
        return self.found.orders(self.answer)

    def choosing(self, nodes: int) -> "Conclusion":
        """The conclusion for the row of the front that has so many nodes."""
        rows = {one.formula.complexity: one for one in self._front}
        if not isinstance(nodes, int | np.integer) or nodes not in rows:
            raise ValueError(f"The front has no row of {nodes!r} nodes; choose from {list(rows)}.")
        return replace(self, answer=rows[nodes])

    def _in_users_unit(self, formula: Formula) -> Formula:
        return _exactly(formula.times(self.found.sample.unit))

    def _estimates(self) -> list[Estimate]:
        rng, unit, found = deepcopy(self.rng), self.found.sample.unit, []
        for one in self._orders:
            own = estimate(one.problem, _best_fit(one), rng, self.found.noise_power).times(unit)
            found.append(replace(own, formula=self._shown(one)))
        return found

    def _verdict(self, answer: Estimate) -> Verdict:
        table, fitted = self.table, self.found.sample.points >= 0
        weights, labels = table.weights[fitted], np.array(table.labels, object)
        rows = (table.X[fitted], table.y[fitted], table.errors[fitted], list(labels[fitted]))
        verdict = judge(answer, *rows, weights / weights.mean())
        bad = np.flatnonzero(~fitted & (table.weights > 0))
        misses = np.abs(table.y - answer.formula.predict(table.X))[bad]
        return replace(
            verdict,
            outliers=(*labels[bad[np.argsort(-misses, kind="stable")]], *verdict.outliers),
            n_set_aside=len(bad),
            relative_rms=self.answer.rms if answer.noise_power == 1 else None,
        )

    def result(self, named: bool) -> Result:
        """All that predictions need. `named` says whether the features came with names."""
        found, estimates = self.found, self._estimates()
        beyond = self.answer.unsnapped or self.answer.formula
        if found.beyond and self.answer is found.answer:
            beyond = found.beyond
        scale = found.sample.unit ** (1 - found.noise_power)
        rows = tuple(
            FrontRow(self._shown(one), scale * one.rms, one.length, one is self.answer)
            for one in self._front
        )
        verdict, others = self._verdict(estimates[-1]), None
        if self.has_rivals:
            pairs = rivals(found.candidates, self.answer, verdict.passes)
            others = tuple(Rival(self._shown(one), weight) for one, weight in pairs)
            verdict = replace(verdict, rival_weight=float(sum(one.weight for one in others)))
        beyond = self._in_users_unit(beyond)
        return Result(estimates, beyond, named, found.stop_reason, verdict, rows, others)

    def _shown(self, candidate: Candidate) -> Formula:
        return self._in_users_unit(with_digits(candidate.problem, candidate.formula))

    @cached_property
    def _stages(self) -> list[Stage]:
        """How the term-by-term search reached each order from 1; blank where it did not."""
        blank = Stage((), np.empty(0))
        return (self.found.stages + [blank] * len(self._orders))[1 : len(self._orders)]

    def history(self) -> pd.DataFrame:
        """For each order: its nodes, its training errors, and how its newest term was found."""
        sample, rows = self.found.sample, []
        for stage, one in zip(self._stages, self._orders[1:], strict=True):
            residuals = sample.y - one.predicted
            rows.append(
                {
                    "nodes": one.formula.complexity,
                    "train MAE": sample.unit * np.abs(residuals).mean(),
                    "train RMSE": sample.unit * np.sqrt(np.mean(residuals**2)),
                    "held-out gain": stage.held_out_gain,
                    "candidates": stage.candidates,
                    "on front": stage.on_front,
                    "features offered": [sample.names[column] for column in stage.offered],
                }
            )
        return pd.DataFrame(rows, index=pd.RangeIndex(1, len(self._orders), name="order"))

    @cached_property
    def importances(self) -> pd.DataFrame:
        """For each order, the importance of the features for the residual of the one before."""
        sample, rng, rows = self.found.sample, deepcopy(self.rng), []
        for stage, before in zip(self._stages, self._orders, strict=False):
            if stage.terms:
                rows.append(stage.importance)
            else:
                rows.append(feature_importance(sample.X, sample.y - before.predicted, rng))
        orders = pd.RangeIndex(1, len(self._orders), name="order")
        return pd.DataFrame(rows, orders, sample.names)

    def jackknife(
        self, order: int, rows: Sequence[int] | None, exact: bool
    ) -> list[Formula] | list[Refit]:
        """The formula of some order, refitted without each of these rows of the table in turn."""
        sample, problem = self.found.sample, self._orders[order].problem
        formula = _best_fit(self._orders[order])
        points = sample.points[slice(None) if rows is None else np.asarray(rows, int)]
        if exact:
            form = (formula.terms, formula.names, formula.intercept is not None)
            smaller = (problem.without(point[point >= 0]) for point in points[:, None])
            return [optimum(one, *form).times(sample.unit) for one in smaller]
        # To leave out a row that was not fitted changes nothing.
        constants = np.tile(formula.constants, (len(points), 1))
        constants[points >= 0] = leave_one_out(problem, formula, points[points >= 0])
        scales = unit_factors(formula, sample.unit)
        return [Refit(self._in_users_unit(formula), values) for values in constants * scales]
