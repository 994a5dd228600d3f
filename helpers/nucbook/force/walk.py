"""One move of the search: add, swap or drop a term, ranked by MISR's projection."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.force.candidates import candidate_indices, candidate_terms, sector_basis
from nucbook.force.model import Force
from nucbook.force.objective import Objective
from nucbook.force.terms import with_strengths
from nucbook.symbolic.expression.trees import feature
from nucbook.symbolic.search.problem import Problem
from nucbook.symbolic.search.task import Task, ranking

_TRIES, _SWAP_TRIES = 3, 8  # How many of the most promising moves get a real fit.
_GAIN = 1e-4  # The share of χ² that a swap or a round of a trial fit must gain.
_SHORTLIST = 40  # Swaps of each kind that are considered.
# A move must gain this share of χ² if it changes V by as much as the prior's sizes, since the
# linear model is not to be trusted so far.
_TRUST = 1e-3
_HOPELESS = 10  # No sound move raises χ² by this factor.
_DEEP, _DEEP_J = -15.0, 4  # A state below this energy in MeV is spurious; we look up to this J.


def has_deep_state(force: Force) -> bool:
    """One more deep state adds 180° to a phase, which no measurement can see."""
    return bool(force.bound_states("np", _DEEP_J, _DEEP) or force.bound_states("nn", 0, _DEEP))


def _lowest(scores: FloatArray) -> list[tuple[int, int]]:
    """The rows and columns of the lowest finite entries of a matrix."""
    best = np.argpartition(scores, _SHORTLIST, axis=None)[:_SHORTLIST].tolist()
    return [divmod(i, scores.shape[1]) for i in best if np.isfinite(scores.flat[i])]


class _Linearised:
    """Near a force, the residuals are linear in all strengths: a problem that MISR can rank."""

    def __init__(self, objective: Objective, force: Force, floor: float) -> None:
        basis, mixtures = sector_basis()
        jacobian = objective.jacobian(force, floor, basis)
        both = np.column_stack([jacobian, objective.residuals(force, floor)])
        # Least squares needs only the products of these columns, so a square root of the matrix
        # of products stands in for them, with a hundred rows in place of thousands.
        products = both.T @ both
        products[:-1, :-1] += _TRUST * products[-1, -1] * objective.step_size(force, jacobian)
        lengths = np.sqrt(products.diagonal()) + 1e-100
        values, axes = np.linalg.eigh(products / lengths / lengths[:, None])
        short = np.sqrt(np.maximum(values, 0))[:, None] * axes.T * lengths
        self._force, self._count = force, len(candidate_terms())
        columns = np.hstack([short[:, : len(basis)] @ mixtures, short[:, len(basis) : -1]])
        self.held = candidate_indices(force)
        self._constants = list(range(self._count, columns.shape[1]))
        self._residuals = short[:, -1]
        target = columns[:, self.held + self._constants] @ force.parameters - self._residuals
        self._problem = Problem.build(columns, target, np.zeros(len(target)), [], columns[:0])

    def _task(self, held: Sequence[int]) -> Task:
        return Task(self._problem, [feature(i) for i in [*held, *self._constants]])

    def _scores(self, held: Sequence[int]) -> FloatArray:
        """The logarithm of the loss with each candidate added; infinite if it is nothing new."""
        task, (_, mixtures) = self._task(held), sector_basis()
        scores = task.fitness(task.project(self._problem.columns[: self._count]))
        inside = np.linalg.qr(mixtures[:, held])[0].T @ mixtures
        scores[np.isclose((inside**2).sum(axis=0), (mixtures**2).sum(axis=0))] = np.inf
        scores[self.held] = np.inf
        return scores

    def _without(self) -> list[list[int]]:
        return [[i for i in self.held if i != dropped] for dropped in self.held]

    def additions(self) -> list[list[int]]:
        """Sets of candidates with one more, the most promising first."""
        return [[*self.held, new] for new in ranking(self._scores(self.held))[:_TRIES]]

    def removals(self) -> list[list[int]]:
        """Likewise with one fewer."""
        return sorted(self._without(), key=lambda kept: self._task(kept).loss)[:_TRIES]

    def swaps(self) -> list[list[int]]:
        """Likewise with one or two replaced, as long as that promises a gain."""
        task, rests = self._task(self.held), self._without()
        scores = np.array([self._scores(kept) for kept in rests])
        moves = [(np.exp(scores[rest, new]), [*rests[rest], new]) for rest, new in _lowest(scores)]
        # Two terms may help together where neither does alone, as a well and its core do.
        unused = np.flatnonzero(np.isfinite(self._scores(self.held)))
        for pair in _lowest(task.pair_fitness(self._problem.columns[unused])):
            moves.append(self._making_room(unused[list(pair)].tolist()))
        return [chosen for loss, chosen in sorted(moves) if loss < task.loss * (1 - _GAIN)]

    def _making_room(self, new: list[int]) -> tuple[float, list[int]]:
        """The loss and the set that result when `new` replace the terms that are missed least."""
        chosen, mixtures = [*self.held, *new], sector_basis()[1]
        if np.linalg.matrix_rank(mixtures[:, chosen]) < len(chosen):
            return np.inf, chosen
        columns = self._problem.columns[chosen + self._constants]
        root = np.asarray(np.linalg.qr(np.vstack([columns, self._problem.target]).T, mode="r"))
        inverse, loss = np.linalg.inv(root[:-1, :-1]), root[-1, -1] ** 2
        values, covariance = inverse @ root[:-1, -1], inverse @ inverse.T
        kept = list(range(len(self.held)))
        for _ in new:
            # To force a parameter to zero costs its square over its variance, and moves the rest.
            i = kept.pop(np.argmin(values[kept] ** 2 / covariance.diagonal()[kept]))
            loss, shift = loss + values[i] ** 2 / covariance[i, i], covariance[i] / covariance[i, i]
            values = values - values[i] * shift
            covariance = covariance - np.outer(covariance[i], shift)
        return loss, [chosen[i] for i in kept] + new

    def guess(self, chosen: list[int]) -> Force:
        """A force of these candidates from which to start a fit."""
        columns, now = self._problem.columns, self._force.parameters[: len(self.held)]
        if chosen[:-1] == self.held:
            strengths = np.append(now, 0)
        else:  # Imitate the present force. Its constants, on which V depends steeply, stay.
            lengths = np.linalg.norm(columns[chosen], axis=1)
            target = now @ columns[self.held] - self._residuals
            strengths = np.linalg.lstsq(columns[chosen].T / lengths, target)[0] / lengths
        terms = with_strengths([candidate_terms()[i] for i in chosen], strengths)
        return replace(self._force, terms=terms)


class Walk:
    """A force that changes one term at a time."""

    def __init__(self, objective: Objective, force: Force, floor: float) -> None:
        self._objective = objective
        self.restart(force, floor)

    def restart(self, force: Force, floor: float) -> None:
        self._floor, self._tried = floor, set[frozenset]()
        self._move_to(*self._objective.minimise(force, floor))

    def _move_to(self, force: Force, loss: float) -> None:
        self.force, self.loss = force, loss
        self._linear = _Linearised(self._objective, force, self._floor)

    def _fit(self, chosen: list[int], rival: float) -> tuple[Force, float]:
        self._tried.add(frozenset(chosen))
        start = self._linear.guess(chosen)
        force, loss = self._objective.minimise(start, self._floor, _GAIN * self.loss, rival)
        if loss < rival and has_deep_state(force):
            loss *= _HOPELESS
        return force, loss

    def _best_of(self, moves: list[list[int]]) -> None:
        best = self._fit(moves[0], _HOPELESS * self.loss)
        for chosen in moves[1:]:
            best = min(best, self._fit(chosen, best[1]), key=lambda fit: fit[1])
        self._move_to(*best)
        while self._swap():
            pass

    def _swap(self) -> bool:
        untried = (move for move in self._linear.swaps() if frozenset(move) not in self._tried)
        for chosen in itertools.islice(untried, _SWAP_TRIES):
            force, loss = self._fit(chosen, self.loss)
            if loss < self.loss * (1 - _GAIN):
                self._move_to(force, loss)
                return True
        return False

    def grow(self) -> None:
        """Add the best term, then swap terms while that helps."""
        self._best_of(self._linear.additions())

    def prune(self) -> None:
        """Drop the term that is missed least, then swap likewise."""
        self._best_of(self._linear.removals())
