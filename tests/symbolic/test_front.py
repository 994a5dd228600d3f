"""The default search: what it chooses from its front, and how clean the result is."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import special, stats

from nucbook.plots.formulas import draw_front
from nucbook.symbolic import MISR, Formula
from nucbook.symbolic.description import description_length
from nucbook.symbolic.expression.trees import ONE, apply, constant, feature
from nucbook.symbolic.front import Candidate
from nucbook.symbolic.knowledge import Knowledge
from nucbook.symbolic.result import Rival, disagreement
from nucbook.symbolic.rewriting import plainest
from nucbook.symbolic.rivals import rivals
from nucbook.symbolic.sample import Sample
from nucbook.symbolic.snapping import snapped

pytestmark = pytest.mark.filterwarnings("ignore::nucbook.symbolic.PoorFormulaWarning")

x0, x1, x2 = sympy.symbols("x:3")


def fit(X, y, errors=None, sample_weight=None, **options):
    model = MISR(**{"n_terms": 4, "effort": 0.1, "random_state": 0, **options})
    return model.fit(X, y, errors, sample_weight=sample_weight)


def candidate(form, X, y):
    """A form fitted to a table, without any search."""
    n, names = len(y), tuple(f"x{i}" for i in range(X.shape[1]))
    rest = {"names": names, "auxiliaries": (), "domain": X[:0], "knowledge": Knowledge()}
    sample = Sample.of(X, y, np.zeros(n), np.ones(n), **rest)
    return Candidate.fit(form, sample.problem(), names, sample.unit)


@pytest.fixture(scope="module")
def pendulum():
    """The period at moderate angles, whose series has ever smaller terms."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"L": rng.uniform(0.2, 2, 60), "angle": rng.uniform(0.1, 0.8, 60)})
    y = 2.006 * np.sqrt(X.L) * (1 + X.angle**2 / 16) + rng.normal(0, 0.002, 60)
    return X, y, fit(X, y)


def test_the_front_gains_accuracy_with_size_and_its_shortest_description_is_chosen(pendulum):
    X, y, model = pendulum
    front = model.front_
    assert len(front) > 2 and front.index.is_monotonic_increasing
    assert front.rms[~front.chosen].is_monotonic_decreasing
    assert front.index[front.chosen].tolist() == [front["description length"].idxmin()]
    assert front.formula[model.complexity_] == model.formula_
    assert (
        model.importances_.loc[1].idxmax() == "L" and model.history_.nodes.iloc[-1] in front.index
    )
    for formula, rms in zip(front.formula, front.rms, strict=True):
        assert np.sqrt(np.mean((y - formula.predict(X)) ** 2)) == pytest.approx(rms)


def test_another_row_of_the_front_is_a_model_with_its_own_errors_and_verdict(pendulum):
    X, _, model = pendulum
    before, nodes = model.to_json(), model.front_.index[1]
    rough = model.choose(nodes)
    assert rough.formula_ == model.front_.formula[nodes] and rough.front_.chosen[nodes]
    assert rough.verdict_.has_structure and not model.verdict_.has_structure
    assert rough.predict(X, True)[1].mean() > 5 * model.predict(X, True)[1].mean()
    assert model.to_json() == before == rough.choose(model.complexity_).to_json()
    with pytest.raises(ValueError, match="no row of 2 nodes"):
        model.choose(2)


def test_the_plot_of_the_front_rings_the_chosen_formula(pendulum):
    model, ax = pendulum[2], plt.Figure().add_subplot()
    draw_front(ax, model.front_)
    line, ring = ax.lines
    assert list(line.get_xdata()) == list(model.front_.index)
    assert list(ring.get_xdata()) == [model.complexity_]


def test_the_description_length_of_a_line_is_that_worked_out_by_hand():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 9, 30)
    y = 700 + 40 * x + rng.normal(0, 5, 30)
    (slope, intercept), (squares,), *_ = np.polyfit(x, y, 1, full=True)
    sigma = np.sqrt(squares / 30)
    likelihood = stats.norm.logpdf(y, intercept + slope * x, sigma).sum()
    effects = np.array([intercept * np.sqrt(30), slope * np.linalg.norm(x)])
    shared = 30 * np.log(np.sqrt(2 * np.pi * np.e))
    by_hand = 5 * np.log(8) + np.log1p(effects / sigma).sum() - likelihood - shared
    assert candidate((ONE, feature(0)), x[:, None], y).length == pytest.approx(by_hand)
    assert description_length((ONE, feature(0)), squares, 30, effects) == pytest.approx(by_hand)


@pytest.mark.parametrize(
    "law",
    [4 * sympy.pi * x0**3 / 3, x0 / (4 * sympy.pi * x1**2), -sympy.sqrt(2) * x0 * x1, 2 * x0 / 3],
)
def test_constants_snap_to_fractions_roots_and_pi(law):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (100, 2))
    model = fit(X, sympy.lambdify([x0, x1], law)(*X.T) * rng.normal(1, 1e-4, 100))
    assert model.to_sympy() == law


def test_a_constant_that_is_nearly_simple_snaps_only_while_the_data_allow():
    rng = np.random.default_rng(0)
    x, noise = rng.uniform(1, 3, (100, 1)), rng.normal(size=100)
    rough, precise = (fit(x, 2.0023 * x[:, 0] + size * noise) for size in (0.1, 0.001))
    assert rough.formula_.coefficients == (2,)
    assert precise.formula_.coefficients[0] == pytest.approx(2.0023, abs=2e-4)


@pytest.mark.parametrize(("noise", "most"), [(0.1, 12), (0.001, 4)])
def test_a_constant_drawn_at_random_is_seldom_taken_for_a_simple_one(noise, most):
    rng, count = np.random.default_rng(0), 0
    for slope in 10 ** rng.uniform(-1, 1, 100):
        x = rng.uniform(1, 3, (25, 1))
        line = candidate((feature(0),), x, slope * (x[:, 0] + rng.normal(0, noise, 25)))
        count += snapped(line).formula.coefficients != line.formula.coefficients
    assert count <= most


@pytest.mark.parametrize("value", [1, -1, 0.75, -2 / 3, np.pi**2 / 6, -1 / np.sqrt(2 * np.pi)])
def test_a_simple_number_is_printed_without_changing_the_formula(value, read_latex):
    ratio = apply("div", feature(0), apply("add", feature(1), constant(value)))
    terms = (ratio, apply("exp", apply("mul", constant(value), feature(0))))
    formula = Formula(terms, (value, value), value, ("a", "b"), (1,) * 5)
    names, expected = {"a": 1.7, "b": 2.9, "pi": np.pi}, formula.predict([[1.7, 2.9]])[0]
    assert eval(str(formula), {"exp": np.exp, "sqrt": np.sqrt} | names) == pytest.approx(expected)
    assert read_latex(formula.to_latex(), names) == pytest.approx(expected)
    assert not formula.to_sympy().atoms(sympy.Float)


def test_a_decay_is_written_as_one_exponential_and_a_bracket_takes_the_sign():
    x = np.linspace(2, 4, 20)[:, None]
    squared = apply("div", ONE, apply("square", apply("exp", feature(0))))
    bracket = apply("div", ONE, apply("sub", ONE, feature(0)))
    y = 5 * np.exp(-2 * x[:, 0]) + 3 / (x[:, 0] - 1)
    found = snapped(candidate((squared, bracket), x, y))
    assert str(found.formula.times(found.unit)) == "5 * exp(-2 * x0) + 3 / (x0 - 1)"


def test_a_tiny_exponent_becomes_a_logarithm():
    rng = np.random.default_rng(0)
    x = 10 ** rng.uniform(0, 6, (30, 1))
    y = -24 - 2 * np.log(x[:, 0]) + rng.normal(0, 0.05, 30)
    power = candidate((ONE, apply("pow", feature(0), constant(-0.0011))), x, y)
    assert abs(power.formula.coefficients[0]) > 10
    assert plainest(power).formula.terms == (apply("log", feature(0)),)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_the_logarithm_of_gravity_over_many_decades_is_found_from_thirty_rows(noise):
    rng = np.random.default_rng(1)
    X, far = 10 ** rng.uniform([20, 20, 6], [30, 30, 12], (30, 3)), 10 ** rng.uniform(0, 4, (9, 3))
    model = fit(X, np.log(X) @ [1, 1, -2] - 23.43 + rng.normal(0, noise, 30))
    assert model.predict(far) == pytest.approx(np.log(far) @ [1, 1, -2] - 23.43, abs=noise + 1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_a_polynomial_of_both_signs_is_found_from_fifty_exact_rows(seed):
    a, b = np.random.default_rng(seed).uniform(-1, 1, (2, 50))
    model = fit(np.c_[a, b], a**2 - b**2 + b - 1, effort=0.3)
    assert sympy.expand(model.to_sympy()) == x0**2 - x1**2 + x1 - 1


@pytest.mark.parametrize("unit", [1, 1e10, 1e30, 1e-30])
def test_a_product_of_powers_is_found_in_any_units(unit):
    X = unit * np.random.default_rng(0).uniform(1, 3, (50, 2))
    assert fit(X, X[:, 0] ** 3 * X[:, 1] ** 2).to_sympy() == x0**3 * x1**2


def test_the_units_of_the_columns_do_not_change_a_nested_law():
    rng = np.random.default_rng(0)
    X, far = rng.uniform(1, 3, (80, 2)), rng.uniform(3, 9, (9, 2))
    y = 1.37 * X[:, 0] / np.sqrt(1 + 0.43 * X[:, 1] ** 2) * rng.normal(1, 0.003, 80)
    units = np.array([3.7e-19, 6.1e23])
    plain, scaled = fit(X, y), fit(X * units, 1.3e-7 * y)
    assert scaled.predict(far * units) / 1.3e-7 == pytest.approx(plain.predict(far), rel=1e-6)


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_the_likelihood_tells_absolute_noise_from_that_of_counts_and_from_relative(power):
    rng = np.random.default_rng(0)
    x = np.geomspace(1, 100, 100)[:, None]
    law = 7.3 * x[:, 0] ** 2
    model = fit(x, law + 0.03 * law**power * rng.normal(size=100))
    assert model.noise_power_ == power and not model.verdict_.poor_fit
    assert model.errors(x)["scatter"].to_numpy() == pytest.approx(0.03 * law**power, rel=0.2)


def test_a_target_that_spans_decades_is_right_at_its_small_end():
    t = np.linspace(0, 40, 60)[:, None]
    law = 5.1e6 * np.exp(-0.47 * t[:, 0])
    model = fit(t, law * np.random.default_rng(0).normal(1, 0.02, 60))
    assert model.predict(t) == pytest.approx(law, rel=0.02)


def test_a_formula_cannot_pass_for_right_by_being_far_too_small():
    rng = np.random.default_rng(0)
    x = np.linspace(1, 10, 14)[:, None]
    law = np.exp(60 / np.sqrt(x[:, 0]) - 30)
    model = fit(x, law * np.exp(rng.normal(0, 0.5, 14)))
    assert np.abs(np.log(model.predict(x) / law)).max() < 1.5


@pytest.mark.parametrize(("wrong", "errors"), [(-999, 0.01), (0, None), (1e6, None)])
def test_a_bad_row_is_set_aside_and_named(wrong, errors):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (40, 2))
    law = 4.3 * X[:, 0] / (1.7 + X[:, 1])
    y = np.where(np.arange(40) == 11, wrong, law + rng.normal(0, 0.01, 40))
    model = fit(X, y, errors)
    assert model.verdict_.outliers == (11,)
    values, std = model.predict(X, return_std=True)
    assert values == pytest.approx(law, abs=0.02) and std.max() < 0.03
    assert model.jackknife([11])[0].predict(X) == pytest.approx(values, abs=0.01)


def test_three_placeholders_for_missing_values_do_not_hide_a_wave():
    t = np.linspace(0, 5, 40)
    y = 3.1 * np.sin(1.3 * t) + np.random.default_rng(0).normal(0, 0.05, 40)
    y[[3, 20, 31]] = -999
    model = fit(t[:, None], y)
    assert set(model.verdict_.outliers) == {3, 20, 31} and model.verdict_.n_set_aside == 3
    assert model.predict([[9.0]]) == pytest.approx(3.1 * np.sin(1.3 * 9), abs=0.1)


def test_a_formula_that_misses_the_law_loses_no_row_for_that():
    X = np.random.default_rng(0).uniform(1, 3, (80, 2))
    model = fit(
        X, np.exp(X[:, 0] * X[:, 1]) * np.sin(X[:, 0]), n_terms=1, operators=[], effort=0.05
    )
    assert model.verdict_.poor_fit and not model.verdict_.n_set_aside


def test_the_band_of_a_look_alike_widens_outside_the_data_and_that_of_a_law_does_not():
    rng = np.random.default_rng(0)
    x, far = rng.uniform(0.5, 4, (150, 1)), np.linspace(5, 8, 30)[:, None]
    noise = rng.normal(1, 0.002, 150)
    law = fit(x, 3.3 * np.exp(-0.47 * x[:, 0]) * noise)
    values, std = law.predict(far, return_std=True)
    assert law.verdict_.law_found and np.all(std < 0.005 * values)

    look_alike = fit(x, 3.3 * special.j0(0.4 * x[:, 0] - 0.9) * np.arctan(x[:, 0]) * noise)
    values, std = look_alike.predict(far, return_std=True)
    misses = np.abs(values - 3.3 * special.j0(0.4 * far[:, 0] - 0.9) * np.arctan(far[:, 0]))
    others = np.linalg.norm(look_alike.errors(far).drop(columns="rivals"), axis=1)
    assert not look_alike.verdict_.law_found and "not found" in str(look_alike.verdict_)
    assert np.mean(misses < 2 * others) < 0.5 and np.mean(misses < 2 * std) > 0.85


def test_a_formula_is_not_its_own_rival_however_it_was_reached():
    X = np.linspace(1, 9, 12)[:, None]
    y = 2 * X[:, 0] + np.random.default_rng(0).normal(0, 0.1, 12)
    answer = candidate((feature(0),), X, y)
    with_intercept = candidate((ONE, feature(0)), X, y)
    snapped_to_the_answer = replace(answer, unsnapped=with_intercept.formula)
    assert rivals([answer, snapped_to_the_answer], answer, passes=True) == []
    assert [one for one, _ in rivals([with_intercept], answer, passes=True)] == [with_intercept]


def test_a_formula_that_fits_far_worse_is_a_rival_only_if_it_is_nearly_as_short():
    a = np.array([0.38806, 0.724, 1, 1.5235, 5.1965, 9.51])  # Kepler's own distances.
    days = np.array([87.9692, 224.6176, 365.2565, 686.9785, 4332.514, 10759.275])
    answer = candidate((apply("pow", feature(0), constant(1.4)),), a[:, None], days)
    worse = candidate((apply("square", feature(0)),), a[:, None], days)
    assert worse.rms > 10 * answer.rms

    def weights(gap):
        cheaper = replace(worse, formula_length=answer.length + gap - worse.data_length)
        return [weight for _, weight in rivals([cheaper], answer, passes=False)]

    assert weights(0) == [pytest.approx(0.5)] and weights(6) == []


def test_a_rival_that_blows_up_or_is_undefined_does_not_set_the_error():
    def rival(term, weight):
        return Rival(Formula((term,), (1.0,), None, ("x",)), weight)

    x = feature(0)
    rivals = [rival(apply("square", x), 0.5), rival(apply("exp", x), 0.01)]
    rivals.append(rival(apply("log", apply("sub", ONE, x)), 0.01))
    factor = disagreement(rival(x, 1).formula, rivals, [[1000.0]])
    assert np.linalg.norm(factor) == pytest.approx(np.sqrt(0.51) * (1000**2 - 1000))


def test_weights_give_the_weighted_least_squares_line_whatever_their_scale():
    rng = np.random.default_rng(0)
    x, sigma = rng.uniform(1, 9, 40), np.where(np.arange(40) % 2, 0.1, 3)
    y = 5.4 + 2.13 * x + rng.normal(0, sigma)
    for scale in (1, 1e-9):
        model = fit(x[:, None], y, sample_weight=scale / sigma**2)
        assert model.formula_.constants == pytest.approx(np.polyfit(x, y, 1, w=1 / sigma)[::-1])
        assert not model.verdict_.poor_fit


@pytest.mark.parametrize("engine", [("laws", "enumerate"), "enumerate", "gplearn"])
def test_no_search_uses_an_operator_that_is_switched_off(engine):
    x = np.linspace(0.5, 4, 40)[:, None]
    model = fit(
        x, np.exp(-x[:, 0]) + np.sqrt(x[:, 0]), n_terms=2, engine=engine, operators=[], effort=0.03
    )
    assert model.n_terms_
    assert all(formula.to_sympy().is_rational_function() for formula in model.front_.formula)


def test_with_the_engine_gplearn_no_other_search_runs(monkeypatch):
    monkeypatch.delattr("nucbook.symbolic.laws.find_laws")
    monkeypatch.delattr("nucbook.symbolic.Enumerate.propose")
    X = np.random.default_rng(0).uniform(1, 3, (40, 2))
    assert fit(X, X[:, 0] * X[:, 1], engine="gplearn").verdict_.exact
