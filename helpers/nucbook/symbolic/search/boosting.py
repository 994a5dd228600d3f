"""The main loop: add a term, backfit the earlier ones, prune, and decide whether to go on."""

from dataclasses import replace
from itertools import count

from nucbook.symbolic.expression.complexity import count_nodes
from nucbook.symbolic.search.backfitting import backfit
from nucbook.symbolic.search.forward import Stage, add_term
from nucbook.symbolic.search.objective import Trial
from nucbook.symbolic.search.problem import Problem
from nucbook.symbolic.search.pruning import prune
from nucbook.symbolic.search.source import Settings, TermSource

_TRIES = 3  # Failed searches in a row before giving up.
_FIRST_NODES = 24  # The least allowance for the first term, which may be a whole law.


def _allowance(n_terms: int, settings: Settings) -> float:
    """The nodes allowed for so many terms: a double share for the first, then equal ones."""
    most = settings.max_nodes
    first = min(most, max(2 * most / settings.n_terms, _FIRST_NODES))
    return first + (most - first) * (n_terms - 1) / max(settings.n_terms - 1, 1)


def _worth_keeping(before: Trial, after: Trial, stage: Stage, settings: Settings) -> bool:
    """The stopping rule: a longer formula must pay its penalty, generalise, and convince."""
    if not after.terms or count_nodes(after.terms) > settings.max_nodes:
        return False
    if not settings.early_stopping:
        return len(after.terms) > len(before.terms) or after.loss < before.loss
    gain = before.cost - after.cost
    if gain <= 1e-6:  # No more than rounding.
        return False
    if after.size <= before.size:  # The step only rewrote the formula.
        return gain > before.penalty
    generalises = stage.held_out_gain > 0 or after.far_better_than(before)
    return generalises and after.convincingly_better_than(before)


def boost(problem: Problem, source: TermSource) -> tuple[list[Stage], Trial, str]:
    """Return the stage of each order from 0, the last formula, and why the search ended.

    The intercept is not counted as a term.
    """
    settings, turns, failures = source.settings, count(1), 0
    trial, stages = Trial.of(problem, (), settings.parsimony), [Stage((), source.importance.copy())]
    if not len(source.usable):
        return stages, trial, "Every feature is constant."
    # Pruning can undo a step, so allow for twice as many steps as terms.
    for _ in range(_TRIES * (2 * settings.n_terms + 2)):
        trial = trial.reweighted()
        if trial.loss <= trial.problem.exact_loss:
            return stages, trial, "The formula is exact, up to rounding."
        if len(trial.terms) == settings.n_terms:
            return stages, trial, "The formula has the number of terms asked for."
        if step := add_term(trial, source, everything=failures > 0):
            longer, stage = step
            if settings.revisit:
                longer = backfit(longer, source, turns)
            longer = prune(longer, _allowance(len(longer.terms), settings), settings.early_stopping)
            if _worth_keeping(trial, longer, stage, settings):
                trial, failures = longer, 0
                # Backfitting may have made earlier terms unnecessary.
                stages[len(trial.terms) :] = [replace(stage, terms=trial.terms)]
                continue
        failures += 1
        if failures == _TRIES:
            break
    return stages, trial, "The search found no further term that is worth its nodes."
