"""The other main loop: let the linear engine find a formula of each length, and choose one."""

import numpy as np

from nucbook.symbolic.expression.complexity import count_nodes
from nucbook.symbolic.expression.trees import Terms
from nucbook.symbolic.search.engines.linear import Linear, weighted_for
from nucbook.symbolic.search.forward import Stage
from nucbook.symbolic.search.objective import Trial
from nucbook.symbolic.search.problem import Problem
from nucbook.symbolic.search.source import Settings

_USUAL_PARSIMONY = 2.5  # At this, the default, a term pays just what the criterion asks.


def _criterion(trial: Trial, n_candidates: int) -> float:
    """The extended Bayesian information criterion (Chen and Chen, Biometrika 95, 759 (2008)).

    The best of M useless terms lowers chi-squared by about 2 ln M, so each term pays that too.
    """
    n, n_terms = trial.problem.n, len(trial.terms)
    price = (np.log(n) + 2 * np.log(max(n_candidates, 1))) * trial.parsimony / _USUAL_PARSIMONY
    # The price soars as the terms, each chosen and fitted, come to use up the rows.
    loss = max(trial.loss, trial.problem.exact_loss)
    return float(n * np.log(loss) + price * n_terms * n / max(n - 2 * n_terms, 1))


def select(
    problem: Problem, engine: Linear, settings: Settings, rng: np.random.Generator
) -> tuple[list[Stage], Terms, str]:
    """Return the stage of each order from 0, the terms of the next, and why it stops there."""
    most = min(settings.n_terms, max(problem.n // 2, 1))
    formulas, n_candidates = engine.formulas(problem, most, settings.effort, settings.tether, rng)
    order = min(len(formulas) - 1, most)
    reason = "The formula has the number of terms asked for."
    if order < settings.n_terms:
        reason = "The library has no further term that the rows can determine."
    while count_nodes(formulas[order]) > settings.max_nodes:
        order, reason = order - 1, "A longer formula would have too many nodes."

    problem = weighted_for(problem, formulas[order])
    trials = [Trial.of(problem, terms, settings.parsimony) for terms in formulas[: order + 1]]
    if settings.early_stopping:
        fewest = 0 if problem.knowledge.intercept else min(order, 1)  # Something must be left.
        best = min(range(fewest, order + 1), key=lambda i: _criterion(trials[i], n_candidates))
        if best < order:
            order = best
            reason = "No further term fits more than the best of so many would by chance."
    if trials[order].loss <= problem.exact_loss:
        reason = "The formula is exact, up to rounding."

    features = tuple(range(len(problem.columns)))
    unknown = np.full(len(features), np.nan)  # This search has no use for their importance.
    stages = [Stage(terms, unknown, features, n_candidates) for terms in formulas[: order + 1]]
    return stages, formulas[min(order + 1, len(formulas) - 1)], reason
