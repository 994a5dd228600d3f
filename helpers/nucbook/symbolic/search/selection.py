"""Choosing features by importance, and candidates by cross-validation and the Pareto front."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nucbook.arrays import FloatArray, IntArray
from nucbook.symbolic.expression.trees import Node, evaluate_all
from nucbook.symbolic.search.problem import Problem
from nucbook.symbolic.search.task import Task, unit_rows

_IMPORTANCE_ROWS = 400  # More rows would cost time and barely change the odds.


def feature_importance(X: ArrayLike, residual: ArrayLike, rng: np.random.Generator) -> FloatArray:
    """How much each feature tells about a residual; the shares add up to one.

    This is the mean of two views: how much boosted decision trees gain by splitting on the
    feature, and its mutual information with the residual.

    Parameters
    ----------
    X : array of shape (rows, features)
    residual : array of shape (rows,)
    rng : numpy.random.Generator

    Returns
    -------
    ndarray of shape (features,)
    """
    # These are slow to load, and a search for a short law does without them.
    from sklearn.ensemble import GradientBoostingRegressor
    from sklearn.feature_selection import mutual_info_regression

    table = np.column_stack([np.asarray(X, float), np.asarray(residual, float)])
    table = table[rng.permutation(len(table))[:_IMPORTANCE_ROWS]]
    table = unit_rows((table - table.mean(axis=0)).T).T.round(7)  # Free of units and of rounding.
    X, residual, seed = table[:, :-1], table[:, -1], int(rng.integers(2**31))
    trees = GradientBoostingRegressor(
        n_estimators=12, learning_rate=0.4, max_features=0.5, random_state=seed
    )
    neighbours = min(3, len(table) - 1)
    views = [
        trees.fit(X, residual).feature_importances_,
        mutual_info_regression(X, residual, n_neighbors=neighbours, random_state=seed),
    ]
    even = np.full(X.shape[1], 1 / X.shape[1])
    return np.mean([view / view.sum() if view.sum() > 0 else even for view in views], axis=0)


def sample_features(importance: FloatArray, count: int, rng: np.random.Generator) -> list[int]:
    """Draw `count` different features, the important ones more often, but none never."""
    odds = importance + 0.25 / len(importance)  # A fifth of the odds is shared out evenly.
    return sorted(rng.choice(len(odds), count, replace=False, p=odds / odds.sum()).tolist())


def pareto_front(scores: ArrayLike) -> NDArray[np.bool_]:
    """Find the candidates that no other dominates, by being better in one aim and worse in none.

    Parameters
    ----------
    scores : array of shape (candidates, aims)
        Low is good.

    Returns
    -------
    ndarray of bool, of shape (candidates,)

    Examples
    --------
    >>> pareto_front([[1, 3], [2, 2], [2, 3]]).tolist()
    [True, True, False]
    """
    table = np.asarray(scores, float)
    return ~np.array([(table[(table <= row).all(axis=1)] < row).any() for row in table], bool)


def cross_validated_losses(
    problem: Problem, folds: Sequence[tuple[IntArray, Task]], candidates: Sequence[Node]
) -> FloatArray:
    """The cross-validated loss of each candidate on each target, of shape (candidates, targets).

    Each fold is its held-out points and the task without them. All coefficients are refitted in
    it, and the loss is summed over the rows that involve a held-out point.
    """
    values = unit_rows(evaluate_all(candidates, problem.columns))
    targets = problem.kind[:, None] == np.arange(problem.kind.max() + 1)
    errors = np.zeros((len(candidates), targets.shape[1]))
    for points, task in folds:
        new = task.project(values)
        pulled = task.problem.metric @ new.T
        lengths = np.einsum("ij,ji->i", new, pulled)
        coefficients = task.residual @ pulled / np.where(lengths > 1e-200, lengths, np.inf)
        residual = problem.weighted_rows @ (task.residual - coefficients[:, None] * new).T
        errors += (residual**2).T @ (targets & problem.touching(points)[:, None])
    return errors + problem.floor
