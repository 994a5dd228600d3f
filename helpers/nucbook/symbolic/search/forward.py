"""The forward step: seek one more term in each fold, and choose from the Pareto front."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.expression.complexity import term_size
from nucbook.symbolic.expression.trees import Terms, number
from nucbook.symbolic.search.edits import best_loosened, distinct
from nucbook.symbolic.search.objective import Trial
from nucbook.symbolic.search.selection import cross_validated_losses, pareto_front
from nucbook.symbolic.search.source import TermSource
from nucbook.symbolic.search.task import TIES, Task, ranking
from nucbook.threads import on_one_thread

_SCORED = 30  # The candidates that are cross-validated.
_TRACED = 3  # The members of the front that get a full refit, which is the costly part.


@dataclass(frozen=True)
class Stage:
    """The best formula with some number of terms, and how its last term was found."""

    terms: Terms
    importance: FloatArray
    offered: tuple[int, ...] = ()
    candidates: int = 0
    on_front: int = 0
    held_out_gain: float = np.nan


def _folds(trial: Trial, n_folds: int, rng: np.random.Generator) -> list[tuple[IntArray, Task]]:
    """Held-out points and the task without them. With one fold, nothing is left out."""
    problem, held = trial.problem, (*trial.problem.knowledge.intercept, *trial.terms)
    if n_folds == 1:
        return [(np.arange(problem.n), Task(problem, held, trial.penalty))]
    parts = np.array_split(rng.permutation(problem.n), min(n_folds, problem.n))
    return [(part, Task(problem.without(part), held, trial.penalty)) for part in parts]


def _front(errors: FloatArray, sizes: FloatArray, penalty: float, pareto: bool) -> IntArray:
    """The candidates worth a refit, best first. Row 0 of `errors` is for no new term."""
    ratios = np.log(errors[1:] / errors[0]).round(TIES)
    if not pareto:
        return np.array([np.argmin(ratios[:, 0] + penalty * sizes)])
    front = np.flatnonzero(pareto_front(np.column_stack([ratios, sizes])))
    costs = np.log(errors[1:].sum(axis=1)) + penalty * sizes
    return front[ranking(costs[front])]


def add_term(trial: Trial, source: TermSource, everything: bool) -> tuple[Trial, Stage] | None:
    """The formula with the best next term, if there is one. `everything` offers all features."""
    problem, settings = trial.problem, source.settings
    if settings.importance and not everything:
        source.weigh_features(trial.residual[: problem.n])
    folds = _folds(trial, settings.n_folds, source.rng)
    offers = [source.features(everything) for _ in folds]
    proposals = Parallel(n_jobs=settings.n_jobs)(
        delayed(on_one_thread)(settings.propose, task, offer, rng)
        for (_, task), offer, rng in zip(folds, offers, source.rng.spawn(len(folds)), strict=True)
    )
    task = Task(problem, (*problem.knowledge.intercept, *trial.terms), trial.penalty)
    trees = distinct([tree for found in proposals for tree in found] + source.recall(task))
    ranked = distinct(tree for _, tree in task.rank(trees) if problem.knowledge.allows(tree))
    candidates = [tree for tree in ranked[:_SCORED] if task.allows(tree)]
    if not candidates:
        return None
    source.remember(candidates)

    errors = cross_validated_losses(problem, folds, [number(0), *candidates])
    front = _front(errors, np.array([*map(term_size, candidates)]), trial.penalty, settings.pareto)
    traced = {}
    for i in sorted(front[:_TRACED]):
        if longer := trial.refitted((*trial.terms, best_loosened(task, candidates[i]))):
            traced[i] = longer
    if not traced:
        return None
    best = min(traced, key=lambda i: round(traced[i].cost, TIES))
    offered = tuple(sorted(set().union(*offers)))
    gain = float(1 - errors[1 + best].sum() / errors[0].sum())
    longer, importance = traced[best], source.importance.copy()
    return longer, Stage(longer.terms, importance, offered, len(candidates), len(front), gain)
