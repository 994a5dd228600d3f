from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nucbook import nuclei
from nucbook.nuclei import fitting
from nucbook.nuclei.kernels import Chains
from nucbook.studies.formulas import chart_split, published_median, split

QUICK = {"n_terms": 3, "effort": 0.1}


@pytest.fixture(scope="module")
def small():
    return nuclei.in_region(nuclei.load_masses(), 18, 24)


@pytest.fixture(scope="module")
def fitted(small):
    return nuclei.fit_model("mass", small, **QUICK)


def test_error_bars_leave_a_formula_as_printed(fitted, small):
    assert np.array_equal(
        fitted.predict(small.z, small.n), fitted.formula.predict(small.z, small.n)
    )


def test_a_formula_has_errors_as_large_as_its_residuals(fitted, small):
    values, std = fitted.predict(small.z, small.n, return_std=True)
    assert 0.6 < np.std((small.value - values) / std) < 1.1


def test_on_unseen_nuclei_the_ensemble_beats_dz10_with_bands_that_hold():
    train, test = split("mass", 0)
    models = {"DZ10": nuclei.DufloZuker().refit(train), "ours": nuclei.fit_ensemble(train, None)}
    scores = nuclei.scores(models, test)
    assert scores.MAE["ours"] < 0.15 and scores.MAE["DZ10"] > 0.4
    assert scores.loc["ours", "68% band"] == pytest.approx(68, abs=10)
    assert scores.loc["ours", "95% band"] == pytest.approx(95, abs=5)


def test_the_shipped_ensemble_agrees_with_the_evaluators_on_masses_that_it_never_saw():
    estimates = nuclei.in_region(nuclei.load_masses(estimates=True)).query("not measured")
    ensemble = nuclei.load_model("ensemble")
    assert estimates.merge(ensemble.table, on=["z", "n"]).empty
    scores = nuclei.scores({"DZ10": ensemble.dz10, "ours": ensemble}, estimates)
    assert scores.MAE["ours"] < 0.6 * scores.MAE["DZ10"] and scores.loc["ours", "95% band"] > 90


def test_the_kernels_of_the_chart_beat_the_eight_on_unseen_nuclei():
    train, test = (nuclei.in_region(part, 8, 30) for part in chart_split("mass", 100, 2016))
    models = {
        design: nuclei.fit_ensemble(train, None, design=design) for design in ("chart", "region")
    }
    mae = nuclei.scores(models, test).MAE
    assert mae["chart"] < 0.95 * mae["region"]
    with pytest.raises(ValueError, match="choose 'chart' or 'region'"):
        nuclei.fit_ensemble(train, None, design="mass")


def test_the_shipped_weights_belong_to_the_shipped_table():
    model = nuclei.load_model("ensemble")
    z, n = model.domain.sample(50, random_state=0).to_numpy().T
    assert model.predict(z, n) == pytest.approx(model.solved().predict(z, n), abs=1e-5)


def test_the_ensemble_knows_a_precise_mass_as_well_as_it_was_measured():
    model = nuclei.load_model("ensemble")
    precise = model.table.query("sigma < 0.002").iloc[::10]
    values, std = model.predict(precise.z, precise.n, return_std=True)
    assert values == pytest.approx(precise.value, abs=0.001)
    assert std == pytest.approx(precise.sigma, abs=0.0002)


def test_ard_finds_the_mixture_of_dz10_and_a_formula_that_made_the_data():
    formula, (train, test) = nuclei.load_model("mass").formula, split("mass", 0)
    dz10 = nuclei.DufloZuker().refit(train)

    def mixture(table):
        values = 0.3 * dz10.predict(table.z, table.n) + 0.7 * formula.predict(table.z, table.n)
        return table.assign(value=values + np.random.default_rng(0).normal(0, 0.02, len(table)))

    models = {
        "ARD": nuclei.ARDEnsemble.fit(mixture(train), formula, degree=1),
        "control": nuclei.ARDEnsemble.fit(mixture(train), None, degree=1),
    }
    rmse = nuclei.scores(models, mixture(test)).RMSE
    assert rmse["ARD"] < 0.5 * rmse["control"]


def test_ard_gains_from_a_formula_on_unseen_nuclei_and_carries_its_errors():
    train, test = split("mass", 0)
    formula = nuclei.fit_formula("mass", train, 0, nuclei.REGION, effort=0.05, tether=0)
    ard, control = (nuclei.ARDEnsemble.fit(train, f) for f in (formula, None))
    mae = nuclei.scores({"ARD": ard, "control": control}, test).MAE
    assert mae["ARD"] < min(mae["control"], 0.411)  # The paper's figure.
    assert ard.predict(50, 110, True)[1] > formula.predict(50, 110, True)[1]


def test_a_published_table_is_scored_on_the_nuclei_that_it_lists():
    table = pd.DataFrame({"z": 20, "n": [20, 21, 22], "value": [1.0, 2.0, 3.0]})
    published = table.head(2).assign(value=[4.0, -2.0])
    (row,) = nuclei.scores({"theirs": published}, table).itertuples()
    assert (row.MAE, row.RMSE, row.nuclei) == pytest.approx((3.5, np.sqrt(12.5), 2))


def test_coverage_of_gaussian_residuals_is_68_and_95():
    residuals = np.random.default_rng(0).normal(0, 2, 100_000)
    assert list(nuclei.coverage(residuals, 2).values()) == pytest.approx([68.3, 95], abs=0.4)
    assert np.isnan(nuclei.coverage(residuals, np.nan)["68% band"])


def test_a_gap_in_a_chain_is_not_beyond_the_data():
    calcium = Chains(np.array([20, 20]), np.array([20, 26]))
    assert calcium.steps_beyond(*np.array([[20, 20, 23], [23, 30, 30]])).tolist() == [0, 4, 5]


def test_the_control_of_an_ensemble_is_the_fit_without_a_formula(fitted, small):
    control = nuclei.fit_ensemble(small, fitted.formula).control()
    assert control.predict(20, 38, True) == nuclei.fit_ensemble(small, None).predict(20, 38, True)
    with pytest.raises(ValueError, match="only an ensemble"):
        fitted.control()


@pytest.mark.parametrize("name", ["mass", "radius", "ensemble"])
def test_errors_grow_beyond_the_data_and_agree_with_the_covariance(name):
    model, n = nuclei.load_model(name), np.array([70, 90, 100, 110])
    std = model.predict(50, n, return_std=True)[1]
    assert (np.diff(std) > 0).all() and std[-1] > 5 * std[0]
    covariance = model.covariance(50, n)
    assert np.sqrt(covariance.diagonal()) == pytest.approx(std, rel=1e-5)
    assert np.linalg.eigvalsh(covariance).min() > 0


@pytest.mark.parametrize("name", ["mass", "ensemble"])
def test_separation_energies_agree_with_joint_samples(name):
    model = nuclei.load_model(name)
    heavier, lighter = model.sample(50, [100, 98], 20_000).T
    value, error = model.separation(50, 100, dn=2)
    assert value == pytest.approx(nuclei.separation_energy(model.predict, 50, 100, dn=2))
    assert error == pytest.approx(np.std(heavier - lighter), rel=0.03)
    assert error < heavier.std() / 2


def test_shipped_formulas_describe_the_measurements():
    for name, load, mae in [
        ("mass", nuclei.load_masses, 0.4),
        ("radius", nuclei.load_radii, 0.015),
    ]:
        table = nuclei.in_region(load())
        assert np.abs(table.value - nuclei.load_model(name).predict(table.z, table.n)).mean() < mae


@pytest.mark.parametrize("name", ["mass", "ensemble"])
def test_shipped_masses_stay_near_the_published_tables_out_to_the_drip_lines(name):
    table = published_median().iloc[::5]
    assert np.abs(table.value - nuclei.load_model(name).predict(table.z, table.n)).max() < 20


@pytest.mark.parametrize("name", ["radius", "ensemble"])
def test_results_take_the_shape_of_the_question(name):
    model = nuclei.load_model(name)
    grid, errors = model.predict([[21], [20], [21]], [30, 28], return_std=True)
    assert grid.shape == errors.shape == (3, 2)
    assert (grid[1, 1], errors[1, 1]) == pytest.approx(model.predict(20, 28, True), abs=1e-7)
    assert isinstance(model.predict(20, 28), float)
    assert [part.shape for part in model.predict([], [], return_std=True)] == [(0,), (0,)]


@pytest.mark.parametrize(
    ("z", "n", "cause"),
    [
        (121, 184, "Z = 121, N = 184 is outside .* Z from 8 to 120"),
        (6, 20, "below Z = 8 it has only measured values"),
        (20, 100, "covers N from"),
        (20, np.nan, "n is nan"),
        (-1, 20, "z is -1"),
    ],
)
@pytest.mark.parametrize("name", ["mass", "radius", "ensemble"])
def test_nuclei_outside_the_domain_are_refused(name, z, n, cause):
    with pytest.raises(ValueError, match=cause):
        nuclei.load_model(name).predict(z, n)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.head(10), "10 nuclei"),
        (lambda t: pd.concat([t] * 50), "to 5,000"),
        (lambda t: pd.concat([t, t.head(1)]), "appears twice"),
        (lambda t: t.drop(columns="n"), "no column 'n'"),
        (lambda t: t.assign(value=t.value.where(t.n != 28)), "N = 28 has no finite value"),
        (lambda t: t.assign(value=t.value * 1000), "in MeV"),
        (lambda t: t.assign(value=-t.value), "counted as positive"),
        (lambda t: t.assign(value="heavy"), "holds text"),
        (lambda t: t.assign(sigma=np.inf), "infinite"),
        (lambda t: t.assign(sigma=1000 * t.sigma), "sigma too large to be in MeV"),
    ],
)
def test_a_bad_table_is_refused_before_the_search(small, change, cause):
    with pytest.raises(ValueError, match=cause):
        nuclei.fit_model("ensemble", change(small))


def test_one_mass_excess_among_binding_energies_is_refused_by_name(fitted):
    silicon_23 = pd.DataFrame({"z": [14], "n": 9, "value": 23.95, "sigma": 0.5})
    table = pd.concat([nuclei.in_region(nuclei.load_masses()), silicon_23])
    for fit in (
        lambda: nuclei.fit_model("mass", table),
        lambda: nuclei.fit_model("ensemble", table),
        lambda: nuclei.fit_ensemble(table, None),
        lambda: nuclei.with_error_bars(fitted.formula, table),
        lambda: nuclei.ARDEnsemble.fit(table, None),
    ):
        with pytest.raises(ValueError, match="Z = 14, N = 9 has the value 23.95, where about 15"):
            fit()


def test_the_lightest_ensemble_answers_for_its_own_nuclei(tmp_path):
    table = nuclei.in_region(nuclei.load_masses(), 1, 10)
    model = nuclei.load_model(nuclei.fit_ensemble(table, None).save(tmp_path / "light.json"))
    assert model.covers(table.z, table.n).all()
    assert model.predict([1, 2], 1) == pytest.approx([2.2246, 7.718], abs=0.01)
    assert model.separation(2, 2, dn=1)[0] == pytest.approx(20.578, abs=0.01)


def test_a_model_of_radii_answers_for_the_proton_if_it_was_fitted_to_it():
    table = nuclei.in_region(nuclei.load_radii(), 1, 12)
    model = nuclei.fit_model("radius", table, **QUICK)
    assert np.isfinite(model.predict(table.z, table.n, return_std=True)).all()
    assert not model.covers(2, 0)


def test_an_ensemble_reaches_past_the_named_elements(tmp_path):
    model = nuclei.fit_ensemble(nuclei.in_region(nuclei.load_masses(), 98, 110), None, (100, 135))
    loaded = nuclei.load_model(model.save(tmp_path / "heavy.json"))
    assert loaded.z_range == (100, 135)
    assert loaded.predict(135, 200, True) == model.predict(135, 200, True)
    assert "304Ubn" in set(nuclei.prediction_table(replace(loaded, z_range=(120, 120))).nucleus)


def test_an_unknown_kind_lists_the_kinds(small):
    with pytest.raises(ValueError, match="mass, radius, ensemble"):
        nuclei.fit_model("masses", small)


def test_an_ensemble_needs_no_errors_and_no_order_of_rows(fitted, small):
    bare = small.drop(columns="sigma")
    one, other = (nuclei.fit_ensemble(t, fitted.formula) for t in (bare, bare[::-1]))
    assert one.predict(20, 38, True) == pytest.approx(other.predict(20, 38, True), abs=0.01)


def test_refitting_writes_three_models_of_the_whole_chart(tmp_path, monkeypatch):
    masses, radii = (t.query("z <= 22") for t in (nuclei.load_masses(), nuclei.load_radii()))
    monkeypatch.setattr(fitting, "load_masses", lambda: masses)
    monkeypatch.setattr(fitting, "load_radii", lambda: radii)
    models = list(map(nuclei.load_model, nuclei.refit_models(tmp_path / "new", n_terms=5)))
    assert [model.kind for model in models] == ["mass", "radius", "ensemble"]
    assert all(model.z_range == (8, 120) and model.covers(2, 2) for model in models)
    assert models[2].predict(20, 20) == pytest.approx(342.052, abs=0.001)
