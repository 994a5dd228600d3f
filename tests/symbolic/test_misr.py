import sys

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit
from sklearn.utils.estimator_checks import parametrize_with_checks

from nucbook.symbolic import MISR, Auxiliary, Operon
from nucbook.symbolic.expression.trees import apply, feature, shape

pytestmark = pytest.mark.filterwarnings("ignore::nucbook.symbolic.PoorFormulaWarning")


def table(rows=80, noise=0.02, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 4, (rows, 3))
    law = 3.07 * X[:, 0] ** 2 / X[:, 1] + 5.3 * np.exp(-0.83 * X[:, 2])
    return X, law + rng.normal(0, noise, rows)


def quick(n_terms=3, **options):
    return MISR(n_terms, **{"effort": 0.2, "random_state": 0, **options})


@pytest.fixture(scope="module")
def model():
    return quick(6).fit(*table(), errors=0.02)


@parametrize_with_checks([MISR(1, effort=0.01, n_folds=1, importance=False, revisit=False)])
def test_it_is_a_scikit_learn_regressor(estimator, check):
    check(estimator)


def test_it_stops_at_the_two_terms_of_the_law(model):
    X, truth = table(noise=0, seed=1)
    assert model.n_terms_ == 2 and not model.verdict_.poor_fit
    assert np.abs(model.predict(X) - truth).max() < 0.04


@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_gets_no_term(seed):
    rng = np.random.default_rng(seed)
    assert quick().fit(rng.uniform(1, 2, (60, 4)), rng.normal(size=60)).n_terms_ == 0


def test_without_the_stopping_rule_it_fits_noise():
    rng = np.random.default_rng(0)
    X, y = rng.uniform(1, 2, (60, 4)), rng.normal(size=60)
    assert quick(2, early_stopping=False).fit(X, y).n_terms_ == 2


@pytest.mark.parametrize("unit", [1e-11, 1e11])
def test_the_unit_of_the_target_plays_no_part(model, unit):
    X, y = table()
    scaled = quick(6).fit(X, unit * y, errors=unit * 0.02)
    assert np.allclose(scaled.predict(X) / unit, model.predict(X), rtol=1e-5)
    # Rounding may bring a remote rival into the search, or keep one out.
    theirs, ours = (one.errors(X).drop(columns="rivals") for one in (scaled, model))
    assert np.allclose(theirs / unit, ours, rtol=1e-5)


def test_features_may_have_any_units():
    (X, y), units = table(), np.array([1e-11, 1e11, 1e-9])
    scaled = quick(6).fit(X * units, y, errors=0.02)
    X, truth = table(noise=0, seed=1)
    assert scaled.n_terms_ == 2
    assert np.abs(scaled.predict(X * units) - truth).max() < 0.04


def test_the_formula_does_not_depend_on_the_workers():
    X, y = table()
    models = (quick(2, engine="enumerate", n_jobs=jobs) for jobs in (1, 2))
    one, two = (model.fit(X, y, domain=2 * X[:20]) for model in models)
    assert one.to_json() == two.to_json()


def test_constants_and_errors_agree_with_curve_fit(model):
    X, y = table()
    formula = model.formula_
    best, covariance = curve_fit(
        lambda X, *values: formula.with_constants(values).predict(X),
        X,
        y,
        1.05 * formula.constants,
        sigma=np.full(len(y), 0.02),
        absolute_sigma=True,
    )
    errors = np.sqrt(covariance.diagonal())
    assert np.all(np.abs(formula.constants - best) < 0.01 * errors)
    assert np.allclose(model.constants()["error"], errors, rtol=0.5)
    gradient = formula.gradient(X)
    expected = np.sqrt(np.einsum("ij,jk,ik->i", gradient, covariance, gradient))
    assert np.allclose(model.errors(X)["experimental"], expected, rtol=0.1)


def test_the_fast_jackknife_agrees_with_real_refits(model):
    X = table()[0]
    spread = np.std([refit.predict(X) for refit in model.jackknife(exact=True)], axis=0)
    assert np.allclose(model.errors(X)["jackknife"], np.sqrt(len(X) - 1) * spread, rtol=0.05)


def test_the_fast_jackknife_is_exact_for_a_linear_formula_with_differences_from_one_row():
    X, y = table()
    shifts = Auxiliary.differences("shift", range(1, 40), np.zeros(39), len(y))
    model = MISR(2, engine="linear", random_state=0).fit(X, y, auxiliaries=[shifts])
    fast, exact = ([one.constants for one in model.jackknife(exact=e)] for e in (False, True))
    assert np.ptp(exact, axis=0).all()
    assert np.allclose(fast, exact, rtol=1e-8, atol=0)


def test_the_fast_jackknife_holds_when_large_terms_cancel():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (60, 2))
    y = 1e3 * np.sin(X[:, 0] + X[:, 1]) + rng.normal(0, 1, 60)
    model = quick(4, early_stopping=False).fit(X, y)
    fast, exact = (
        np.sqrt(59) * np.std([refit.predict(X) for refit in model.jackknife(exact=e)], axis=0)
        for e in (False, True)
    )
    assert np.allclose(fast, model.errors(X)["jackknife"], rtol=1e-5)
    assert np.median(np.abs(fast / exact - 1)) < 0.25


def test_the_truncation_error_is_the_change_from_one_more_term(model):
    X = table()[0]
    change = np.abs(model.predict(X, order=2) - model.predict(X, order=1))
    assert np.allclose(model.errors(X, order=1)["truncation"], change)


def test_badly_measured_rows_count_for_little():
    (X, truth), rng = table(noise=0), np.random.default_rng(2)
    errors = np.where(np.arange(80) % 4, 0.02, 5.0)
    y = truth + rng.normal(0, errors)
    told, untold = (quick().fit(X, y, errors=e).predict(X) - truth for e in (errors, None))
    assert np.abs(told).mean() < 0.1 * np.abs(untold).mean()


def test_an_auxiliary_target_is_fitted_too():
    x = np.linspace(1, 10, 60)
    X, y = np.column_stack([x, np.arange(60) % 2]), np.sin(x / 3)
    y = y + 0.12 * X[:, 1]
    steps = Auxiliary.differences("step", range(1, 60), range(59), 60, weight=30)
    with_steps, without = (
        np.std(np.diff(y - quick(1).fit(X, y, auxiliaries=given).predict(X)))
        for given in ([steps], [])
    )
    assert with_steps < 0.8 * without


def test_there_is_no_pole_on_the_domain():
    x, wider = np.linspace(1, 4, 40)[:, None], np.linspace(1, 8, 200)[:, None]
    y = 1 / (5.01 - x[:, 0])
    free, guarded = (quick(1, tether=0).fit(x, y, domain=d).predict(wider) for d in (None, wider))
    assert free.min() < 0 < guarded.min()


@pytest.mark.parametrize("engine", ["enumerate", "gplearn", "operon"])
def test_each_engine_finds_a_ratio(engine):
    if engine == "operon" and not Operon.available():
        pytest.skip("pyoperon is not installed")
    X = table()[0]
    model = quick(1, engine=engine, effort=0.7).fit(X, 2 * X[:, 0] / X[:, 1])
    assert np.allclose(model.predict(10 * X), 2 * X[:, 0] / X[:, 1], rtol=1e-5)


def test_a_reader_can_write_an_engine():
    term = apply("mul", feature(0), feature(1))

    class Stubborn:
        def propose(self, task, features, rng, effort, rival=None):
            return [term]

    X = table()[0]
    model = quick(engine=Stubborn()).fit(X, X[:, 0] * X[:, 1])
    assert [shape(t) for t in model.formula_.terms] == [shape(term)]


def test_any_engine_may_offer_a_whole_formula():
    law = (apply("mul", feature(0), feature(1)), feature(2))

    class Oracle:
        def propose(self, task, features, rng, effort, rival=None):
            return [feature(0), feature(1)]

        def short_formulas(self, task, features, n_terms):
            return [law[:n_terms]]

    X = table()[0]
    assert quick(engine=Oracle()).fit(X, X[:, 0] * X[:, 1] + X[:, 2]).formula_.terms == law


def test_a_missing_operon_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyoperon", None)
    with pytest.raises(ImportError, match=r"nucbook\[operon\]"):
        quick(engine="operon").fit(*table())


def test_constant_columns_and_targets_give_a_constant():
    X, y = table()
    assert np.allclose(quick().fit(np.ones_like(X), y).predict(X), y.mean())
    assert np.allclose(quick().fit(X, np.full(80, 7.0)).predict(X), 7)


def test_a_prediction_where_the_formula_is_undefined_is_refused():
    x = np.linspace(1, 9, 30)[:, None]
    with pytest.raises(ValueError, match="undefined at row 1"):
        quick().fit(x, np.sqrt(x[:, 0])).predict([[4.0], [-4.0]])


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"n_terms": 0}, {}, "n_terms is 0"),
        ({"effort": np.nan}, {}, "effort is nan"),
        ({"engine": "magic"}, {}, "Unknown engine 'magic'"),
        ({}, {"errors": [1, 2]}, "errors has shape"),
        ({"operators": ["arcsin"]}, {}, "Unknown operator 'arcsin'"),
        ({"engine": "laws", "early_stopping": False}, {}, "add another"),
        ({}, {"sample_weight": -1}, "not negative"),
        ({}, {"errors": -1}, "not negative"),
        ({}, {"auxiliaries": [Auxiliary.scaled("half", [1, 2])]}, "made for 2 rows"),
        ({}, {"X": pd.DataFrame({"a": [1, "two", 3]}), "y": [1, 2, 3]}, "column 'a', row 1"),
        ({}, {"X": pd.DataFrame({"a": [1, 2, None]}), "y": [1, 2, 3]}, "row 2: the cell is empty"),
        ({}, {"X": np.ones((200_001, 1)), "y": np.ones(200_001)}, "limits are 200,000 rows"),
        ({}, {"X": np.ones((80, 201))}, "200 columns"),
        ({}, {"domain": np.ones((200_001, 3))}, "domain has 200,001 rows"),
    ],
)
def test_bad_input_is_named(options, arguments, message):
    X, y = table()
    with pytest.raises(ValueError, match=message):
        quick(**options).fit(**{"X": X, "y": y, **arguments})


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "empty"), (-np.inf, "infinite")])
def test_a_target_that_is_no_number_is_refused_with_its_row(value, cause):
    y = pd.Series([1.0, 2.0, value, 4.0], index=list("abcd"))
    with pytest.raises(ValueError, match=f"y, row c: the target is {cause}"):
        MISR().fit(np.arange(4.0)[:, None], y)
