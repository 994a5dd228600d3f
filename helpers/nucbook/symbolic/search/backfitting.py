"""Backfitting: take an earlier term out, and search for a better one with the others held."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from nucbook.symbolic.expression.complexity import MAX_TERM_NODES, term_nodes, term_size
from nucbook.symbolic.expression.trees import Node, shape
from nucbook.symbolic.knowledge import columns_of
from nucbook.symbolic.search.edits import distinct, loosened
from nucbook.symbolic.search.objective import Trial
from nucbook.symbolic.search.source import TermSource
from nucbook.symbolic.search.task import Task

_PROGRESS = 1e-4  # A smaller fall in cost comes from fitting the same form for a few more steps.
_SPARE_NODES = 4  # A proposal may be this much too long, since simplifying can shorten it.
_REFITS = 2  # The proposals that get a full refit.
_VISITS = 5  # Terms searched again after each new one, at effort 1.
_SHORT = 3  # Up to this many terms, a formula may be an imitation of a shorter law.


def _better_term(trial: Trial, index: int, source: TermSource) -> Trial | None:
    """The formula with a better term in place of term `index`, if there is one."""
    task, rival = trial.task_for(index), trial.terms[index]
    features = sorted(columns_of(rival).union(source.features()))
    trees = source.settings.propose(task, features, source.rng, rival)
    trees += loosened(task, rival) + source.recall(task)
    trees = [tree for tree in trees if term_nodes(tree) <= MAX_TERM_NODES + _SPARE_NODES]
    ranked = task.rank([tree for tree in distinct(trees) if shape(tree) != shape(rival)])
    to_beat = np.log(trial.loss) + task.price * term_size(rival)
    hopeful = (tree for score, tree in ranked if score < to_beat and task.allows(tree))
    for tree in islice(hopeful, _REFITS):
        new = trial.replacing(index, tree)
        if new is None or new.cost > trial.cost - _PROGRESS:
            continue
        if term_size(tree) <= term_size(rival) or new.convincingly_better_than(trial):
            source.remember([rival])
            return new
    return None


def _sweep(trial: Trial, source: TermSource, visits: int, turns: Iterator[int]) -> Trial:
    """Visit the terms in turn, passing over those that have withstood a visit."""
    settled: set[Node] = set()
    for _ in range(visits):
        waiting = [i for i, term in enumerate(trial.terms) if term not in settled]
        if not waiting:
            break
        index = waiting[next(turns) % len(waiting)]
        if better := _better_term(trial, index, source):
            trial = better
        else:
            settled.add(trial.terms[index])
    return trial


def _restart(trial: Trial, source: TermSource, n_terms: int) -> Trial:
    """Try the engines' whole short formulas in place of this one: a greedy start can mislead."""
    problem = trial.problem
    task = Task(
        problem, problem.knowledge.intercept, Trial.of(problem, (), trial.parsimony).penalty
    )
    for engine in source.settings.engines:
        if hasattr(engine, "short_formulas"):
            for terms in engine.short_formulas(task, source.features(everything=True), n_terms):
                rival = trial.refitted(terms)
                if rival and rival.cost < trial.cost - _PROGRESS:
                    trial = rival
    return trial


def backfit(trial: Trial, source: TermSource, turns: Iterator[int]) -> Trial:
    """Search some terms again. `turns` counts the visits, so that each call goes on in turn."""
    n_terms = len(trial.terms)
    visits = max(2, round(_VISITS * source.settings.effort))
    if n_terms == source.settings.n_terms:  # The last chance: one more visit for each term.
        visits += n_terms
    trial = _sweep(trial, source, visits, turns)
    if n_terms <= _SHORT and (fresh := _restart(trial, source, n_terms)) is not trial:
        return _sweep(fresh, source, visits, turns)
    return trial
