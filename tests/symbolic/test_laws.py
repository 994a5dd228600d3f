import numpy as np
import pytest
from scipy.optimize import least_squares

from nucbook.symbolic.expression.trees import (
    FUNCTIONS,
    constants,
    evaluate,
    feature,
    walk,
    with_constants,
)
from nucbook.symbolic.laws import find_laws, kernels
from nucbook.symbolic.laws.forms import FUNCTIONS as FACTORS
from nucbook.symbolic.laws.forms import Factor, Product, total
from nucbook.symbolic.laws.monomials import simplest_monomials
from nucbook.symbolic.laws.program import Program
from nucbook.symbolic.laws.pursuit import best_subset
from nucbook.symbolic.laws.subsample import Subsample
from nucbook.symbolic.laws.terms import Translator
from nucbook.symbolic.laws.tidying import tidy


def table(ranges, rows=120, seed=0):
    return np.random.default_rng(seed).uniform(*np.transpose(ranges), (rows, len(ranges))).T.copy()


def noisy(y, share=1e-3):
    return y * (1 + share * np.random.default_rng(1).standard_normal(len(y)))


def search(columns, y, **options):
    return find_laws(columns, y, rng=np.random.default_rng(0), **options)


def is_the_law(terms, columns, exact):
    """Whether the terms, with other constants, give the exact values to nine digits."""
    start = np.array([value for term in terms for value in constants(term)])

    def residuals(factors):
        supply = iter(factors * start)
        design = np.transpose([evaluate(with_constants(term, supply), columns) for term in terms])
        design = design / np.abs(design).max(axis=0)
        return (design @ np.linalg.lstsq(design, exact)[0] - exact) / np.abs(exact).max()

    factors = np.ones(len(start))
    if len(start):
        factors = least_squares(residuals, factors, method="lm", xtol=1e-15, ftol=1e-15).x
    return np.abs(residuals(factors)).max() < 1e-9


@pytest.mark.parametrize(
    ("law", "ranges"),
    [
        (lambda m, v, c: m / np.sqrt(1 - v**2 / c**2), [(1, 5), (1, 2), (3, 10)]),
        (lambda x, mean, s: np.exp(-((x - mean) ** 2) / (2 * s**2)) / s, [(1, 3)] * 3),
        (lambda x: 1 / np.expm1(x), [(0.2, 5)]),
        (lambda a, w, t: a * np.sin(w * t), [(1, 5), (1, 3), (0, 4)]),
        (lambda x: 2 + 7 * np.exp(-((x - 661) ** 2) / 50), [(640, 690)]),
        (lambda t: 20 + 60 * np.exp(-(t - 1.7e9) / 900), [(1.7e9, 1.7e9 + 3600)]),
        (lambda v: -0.4 * v * np.abs(v), [(-3, 3)]),
        (lambda s, k: np.sqrt(-s) / (1 - k * s), [(-9, -1), (1, 3)]),
    ],
    ids=["Lorentz", "Gauss", "Bose", "wave", "peak", "dates", "drag", "negative"],
)
def test_a_law_is_found_through_noise(law, ranges):
    columns = table(ranges)
    exact = law(*columns)
    assert is_the_law(search(columns, noisy(exact), effort=0.15)[0], columns, exact)


@pytest.mark.parametrize("seed", range(3))
def test_an_exact_polynomial_of_signed_columns_has_no_spare_term(seed):
    a, b = columns = table([(-1, 1)] * 2, rows=50, seed=seed)
    best = search(columns, a**2 - b**2 + b - 1)[0]
    assert is_the_law(best, columns, a**2 - b**2 + b - 1)
    assert not {node.op for term in best for node in walk(term)} & set(FUNCTIONS)


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_units_of_the_columns_do_not_matter(unit):
    s, k = table([(0.2, 9), (1, 3)])
    columns, exact = np.array([s * unit, k]), s / (k + s)
    assert is_the_law(search(columns, noisy(exact), effort=0.1)[0], columns, exact)


def test_one_bad_row_does_not_hide_the_law():
    v, t = columns = table([(1, 5), (0.1, 6)])
    exact = v * (1 - np.exp(-0.7 * t))
    y = noisy(exact)
    y[17] *= -300
    assert is_the_law(search(columns, y, effort=0.1)[0], columns, exact)


def test_the_slowest_of_aliased_waves_wins():
    degrees = np.arange(0.0, 181, 10)[None]
    terms = search(degrees, noisy(5 * np.cos(np.radians(degrees[0])) ** 2))[0]
    between = degrees + 3
    assert is_the_law(terms, between, np.cos(np.radians(between[0])) ** 2)


def test_with_units_every_formula_scales_like_the_target():
    # The speed of a wave in water of depth h, with g a constant column. Units: length, time.
    k, h = table([(0.2, 2), (0.3, 3)])
    columns = np.array([k, h, np.full_like(k, 9.81)])
    dimensions = np.array([[-1, 0], [1, 0], [1, -2], [1, -1]], float)
    exact = np.sqrt(9.81 / k * np.tanh(k * h))
    laws = search(columns, noisy(exact), dimensions=dimensions, effort=0.1)
    assert is_the_law(laws[0], columns, exact)
    factors = np.prod([3.0, 7.0] ** dimensions, axis=1)
    for term in (term for law in laws for term in law):
        rescaled = evaluate(term, columns * factors[:-1, None])
        assert np.allclose(rescaled, factors[-1] * evaluate(term, columns), rtol=1e-5)


def test_no_formula_gives_a_time_from_lengths():
    columns = table([(1, 2)] * 2)
    assert search(columns, columns[0], dimensions=np.array([[1.0, 0], [1, 0], [0, 1]])) == []


def test_only_the_chosen_operators_are_used():
    (x,) = columns = table([(0.1, 6)], rows=40)
    laws = search(columns, np.sqrt(x) * np.sin(x), operators=["exp"], effort=0.05)
    nodes = [node for law in laws for term in law for node in walk(term)]
    assert "exp" in {node.op for node in nodes}
    assert not {node.op for node in nodes} & {"sin", "cos", "tanh", "log", "sqrt"}
    assert all(node.args[1].value % 1 == 0 for node in nodes if node.op == "pow")


def test_a_law_is_found_among_thirty_columns():
    columns = table([(1, 3)] * 30, rows=300)
    exact = columns[7] ** 2 / columns[23]
    assert is_the_law(search(columns, noisy(exact), effort=0.1)[0], columns, exact)


@pytest.mark.parametrize("seed", range(16))
def test_any_odd_table_gives_finite_formulas_and_the_same_ones_twice(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((3, rng.choice([3, 7, 40])))
    kinds = [x, -abs(x), x.round(), x.clip(0), np.exp(20 * x), 1e9 + x, 1e100 * x, 0 * x + 3]
    a, b, y = (kinds[rng.integers(len(kinds))][i] for i in range(3))
    laws = search(np.array([a, b]), y, effort=0.01)
    assert all(np.isfinite(evaluate(term, np.array([a, b]))).all() for law in laws for term in law)
    assert laws == search(np.array([a, b]), y, effort=0.01)


COLUMNS = table([(0.5, 2), (5, 20), (-2, 2)], rows=12)
SAMPLE = Subsample.of(COLUMNS, COLUMNS[0], None, np.zeros((4, 0)), FUNCTIONS)


def random_sum(rng, depth):
    def product():
        powers = (*rng.choice([0, 0, 1, -1, 0.5], 2).tolist(), float(rng.choice([0, 0, 1, 2])))
        factors = [
            Factor(str(rng.choice(FACTORS)), float(rng.choice([1, -1, 2, 0.5])), inner)
            for inner in (random_sum(rng, depth - 1) for _ in range(rng.integers(3) * (depth > 0)))
        ]
        return Product(rng.uniform(-0.5, 1.5), powers, tuple(factors))

    return tuple(product() for _ in range(rng.integers(1, 3)))


def tame_forms(count):
    rng, found = np.random.default_rng(0), []
    while len(found) < count:
        form = total(*random_sum(rng, 2))
        if np.abs(Program(form, SAMPLE).tables()).max() < 30:
            found.append(form)
    return found


def test_tidying_keeps_the_values_and_the_trees_span_them():
    leaves = [feature(i) for i in range(3)]
    for form in tame_forms(200):
        values, tidied = Program(form, SAMPLE).tables()[0, 0], tidy(form, SAMPLE)
        assert np.allclose(Program(tidied, SAMPLE).tables()[0, 0], values), form
        terms = Translator(leaves, SAMPLE.scales, COLUMNS).terms(tidied)
        design = np.transpose([evaluate(term, COLUMNS) for term in terms])
        design = design / np.abs(design).max(axis=0)
        assert np.allclose(design @ np.linalg.lstsq(design, values)[0], values, atol=1e-7), form


def test_the_compiled_derivatives_agree_with_finite_differences():
    rows = SAMPLE.noises[2]
    for form in tame_forms(40):
        program = Program(form, SAMPLE)
        free = program.everything()
        slopes = kernels.jacobian(program.layout, program.numbers, rows, program.tables(), free)
        for place, slope in zip(free, slopes, strict=True):
            ends = []
            for step in (-1e-7, 2e-7):
                program.numbers.flat[place] += step
                ends.append(kernels.residuals(rows, program.tables()))
            program.numbers.flat[place] = Program(form, SAMPLE).numbers.flat[place]
            assert np.allclose(slope, (ends[0] - ends[1]) / 2e-7, rtol=1e-3, atol=1e-5), form


def test_the_simplest_group_of_pipe_flow_is_the_reynolds_number():
    # Density, speed, diameter and viscosity, in mass, length and time.
    dimensions = np.array([[1, -3, 0], [0, 1, -1], [0, 1, 0], [1, -1, -1], [0, 0, 0]], float)
    columns = table([(1, 2)] * 4)
    sample = Subsample.of(columns, columns[0], None, dimensions, ["sqrt"])
    assert simplest_monomials(sample, 3, np.zeros(3)).tolist() == [
        [0, 0, 0, 0],
        [1, 1, 1, -1],
        [-1, -1, -1, 1],
    ]


def test_sparse_regression_recovers_four_of_a_thousand_vectors():
    vectors = np.random.default_rng(0).standard_normal((1000, 60)) + 1
    target = [3, -2, 1, 0.5] @ vectors[[5, 70, 400, 999]] + noisy(np.ones(60)) - 1
    subset = best_subset(vectors, np.full(1000, 5.0), target, np.zeros((0, 60)))
    assert sorted(subset) == [5, 70, 400, 999]
