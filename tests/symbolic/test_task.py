import numpy as np
import pytest

from nucbook.symbolic import Auxiliary, Task, feature_importance, pareto_front
from nucbook.symbolic.expression.trees import ONE, apply, feature
from nucbook.symbolic.search.problem import Problem, excess_scatter
from nucbook.symbolic.search.selection import cross_validated_losses, sample_features
from nucbook.symbolic.search.task import ranking

rng = np.random.default_rng(0)
X = rng.uniform(1, 3, (40, 3))
y = X[:, 0] * X[:, 1] + 1 / X[:, 2] + 0.1 * rng.normal(size=40)
STEPS = Auxiliary.differences("step", range(1, 40), range(39), 40, weight=2)
PROBLEM = Problem.build(X, y, np.zeros(40), [STEPS], X[:0])
TASK = Task(PROBLEM, (ONE, feature(0)))


def log_loss_of_a_refit(*new):
    design = np.column_stack([np.ones(40), X[:, 0], *new, y])
    stacked = np.vstack([design, np.sqrt(2) * np.diff(design, axis=0)])
    return np.log(np.linalg.lstsq(stacked[:, :-1], stacked[:, -1])[1].item())


def test_fitness_is_the_loss_after_refitting_every_coefficient():
    assert TASK.fitness(X[:, 1]) == pytest.approx(log_loss_of_a_refit(X[:, 1]))


def test_products_and_pairs_are_scored_like_a_refit():
    rows = np.array([X[:, 1], 1 / X[:, 2], X[:, 0] ** 2])
    products, pairs = TASK.product_fitness(rows, rows), TASK.pair_fitness(rows)
    for i, j in [(0, 1), (0, 2), (1, 2)]:
        assert products[i, j] == pytest.approx(log_loss_of_a_refit(rows[i] * rows[j]))
        assert pairs[i, j] == pytest.approx(log_loss_of_a_refit(rows[i], rows[j]))


@pytest.mark.parametrize("values", [np.full(40, np.nan), np.full(40, np.inf), 3 * X[:, 0] + 1])
def test_an_undefined_or_repeated_term_gains_nothing(values):
    assert TASK.fitness(values) == pytest.approx(log_loss_of_a_refit())


def test_held_out_errors_are_those_of_plain_cross_validation():
    problem, parts = Problem.build(X, y, np.zeros(40), [], X[:0]), np.split(np.arange(40), 4)
    folds = [(part, Task(problem.without(part), (ONE,))) for part in parts]
    x, expected = X[:, 0] * X[:, 1], 0
    for part in parts:
        line = np.polyfit(np.delete(x, part), np.delete(y, part), 1)
        expected += np.sum((np.polyval(line, x[part]) - y[part]) ** 2)
    found = cross_validated_losses(problem, folds, [apply("mul", feature(0), feature(1))])
    assert found.item() == pytest.approx(expected)


def test_a_held_out_point_takes_its_differences_along():
    assert np.sum(PROBLEM.without(np.array([5])).weights == 0) == 3


def test_the_pareto_front_keeps_what_nothing_beats():
    scores = [[1, 3], [2, 2], [3, 1], [2, 3], [1, 3]]
    assert pareto_front(scores).tolist() == [True, True, True, False, True]


def test_importance_finds_a_feature_without_a_linear_trend():
    table = np.random.default_rng(1).uniform(-1, 1, (300, 5))
    shares = feature_importance(table, table[:, 3] ** 2, np.random.default_rng(0))
    assert shares[3] > 0.8 and shares.sum() == pytest.approx(1)


def test_important_features_are_drawn_often_and_the_others_sometimes():
    draws = np.random.default_rng(0)
    counts = np.bincount([sample_features(np.eye(4)[0], 1, draws)[0] for _ in range(400)])
    assert counts[0] > 300 and counts[1:].min() > 5


def test_scatter_is_what_the_stated_errors_leave_unexplained():
    misfit = np.random.default_rng(0).normal(0, 5, 4000)
    assert excess_scatter(misfit, np.full(4000, 9.0), 4000) == pytest.approx(16, rel=0.1)
    assert excess_scatter(misfit, np.full(4000, 25.0), 4000) == 0


def test_a_partial_ranking_is_the_start_of_the_whole_one_with_its_ties():
    scores = np.random.default_rng(0).integers(6, size=(9, 7)).astype(float)
    scores[0, :3] = np.nan, np.inf, -np.inf
    for count in (0, 1, 10, 62, 63, 100):
        expected = np.argsort(scores, axis=None, kind="stable")[:count]
        assert ranking(scores, count).tolist() == expected.tolist()
