import json
import os

import numpy as np
import pytest

from nucbook import nuclei
from nucbook.io.cache import cached
from nucbook.nuclei.features import features
from nucbook.nuclei.formulas import NuclearFormula, auxiliary_targets, fit_formula
from nucbook.studies.formulas import for_each, held_out_errors, split
from nucbook.symbolic import MISR

TRAIN, TEST = split("mass", 0)


@pytest.fixture(scope="module")
def model():
    return fit_formula("mass", TRAIN, z_range=(12, 50), method="paper", n_terms=5, effort=0.2)


def test_five_terms_beat_the_liquid_drop_on_unseen_nuclei(model):
    drop = nuclei.LiquidDrop().refit(TRAIN).predict(TEST.z, TEST.n)
    assert (
        held_out_errors(model.predict, TRAIN, TEST)["MAE"] < 0.65 * np.abs(TEST.value - drop).mean()
    )


def test_the_formula_stays_near_hfb24_out_to_the_drip_lines(model):
    bound = nuclei.in_region(nuclei.between_drip_lines(nuclei.load_theory("HFB24")))
    assert np.abs(model.predict(bound.z, bound.n) - bound.value).max() < 25


def test_radii_beat_the_formula_of_nerlo_pomorska():
    train, test = split("radius", 0)
    model = fit_formula("radius", train, method="paper", n_terms=6, effort=0.2, tether=0)
    classic = nuclei.NerloPomorska().refit(train).predict(test.z, test.n)
    assert held_out_errors(model.predict, train, test)["MAE"] < np.abs(test.value - classic).mean()


def test_separation_targets_use_only_pairs_of_training_nuclei():
    targets = {target.name: target for target in auxiliary_targets("mass", TRAIN)}
    for name, (dz, dn) in nuclei.SEPARATIONS.items():
        expected = nuclei.measured_separation(TRAIN, dz=dz, dn=dn).value
        assert np.allclose(targets[name].matrix @ TRAIN.value, expected)


@pytest.mark.parametrize("name", ["HFB24", "FRDM95", "DZ28"])
def test_the_domain_holds_every_nucleus_that_a_mass_model_binds(model, name):
    bound = nuclei.in_region(nuclei.between_drip_lines(nuclei.load_theory(name)))
    assert len(bound.merge(model.domain)) == len(bound) > 1000


def test_the_domain_of_the_lightest_elements_holds_the_deuteron_and_helium_3():
    light = NuclearFormula("mass", MISR(), (1, 10))
    assert light.covers([1, 2, 1], [1, 1, 0]).tolist() == [True, True, False]


def test_splits_fitted_in_other_processes_are_found_in_the_cache(tmp_path):
    def fit(seed):
        os.environ["NUCBOOK_CACHE"] = str(tmp_path / "cache")  # A worker may be from another test.
        return cached(fit_formula)("radius", split("radius", seed)[0], n_terms=1, effort=0.1)

    for_each(fit, (0, 1))
    fit(1)
    assert len(list((tmp_path / "cache" / "fit_formula").glob("*.pkl.gz"))) == 2


def test_held_out_errors_count_a_separation_energy_with_one_unseen_nucleus(model):
    both = nuclei.in_region(nuclei.load_masses())
    pairs = nuclei.measured_separation(both, dn=1)
    seen = nuclei.look_up(nuclei.measured_separation(TRAIN, dn=1), pairs.z, pairs.n)
    pairs = pairs[np.isnan(seen)]
    predicted = nuclei.separation_energy(model.predict, pairs.z, pairs.n, dn=1)
    assert held_out_errors(model.predict, TRAIN, TEST)["S_n"] == pytest.approx(
        (pairs.value - predicted).abs().mean()
    )


def test_the_jackknife_of_a_mass_formula_agrees_with_real_refits(model):
    X, rows = features(TEST.z, TEST.n), range(0, len(TRAIN), 20)
    fast, exact = (
        np.std([refit.predict(X) for refit in model.misr.jackknife(rows, exact=e)], axis=0)
        for e in (False, True)
    )
    assert np.median(np.abs(fast / exact - 1)) < 0.05


def test_the_terms_add_up_to_the_prediction(model):
    total = model.contributions(TEST.z, TEST.n).sum(axis=1) + (model.misr.formula_.intercept or 0)
    assert np.allclose(total, model.predict(TEST.z, TEST.n))


def test_a_nucleus_outside_the_domain_is_refused_unless_asked_for(model):
    with pytest.raises(ValueError, match="Z = 52, N = 76 is outside the domain"):
        model.predict(52, 76)
    measured = nuclei.look_up(nuclei.load_masses(), 52, 76)
    assert model.predict(52, 76, extrapolate=True) == pytest.approx(measured, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_any_stored_formula_predicts_the_same(seed):
    rng = np.random.default_rng(seed)
    kind = ("mass", "radius")[seed % 2]
    table = split(kind, seed)[0].sample(60, random_state=seed)
    columns = ["A", *rng.choice(["Z", "I", "P", "oddN", "Qp"], 2, replace=False)]
    z_range = (int(rng.integers(1, 13)), int(rng.integers(50, 140)))
    saved = fit_formula(kind, table, seed, z_range, columns, n_terms=2, effort=0.1, tether=0)
    loaded = NuclearFormula.from_dict(json.loads(json.dumps(saved.to_dict())))
    assert (loaded.kind, loaded.z_range) == (kind, z_range)
    z, n = saved.domain.sample(50, random_state=seed).to_numpy().T
    assert np.allclose(loaded.predict(z, n, True), saved.predict(z, n, True), rtol=1e-12)


def test_a_damaged_formula_is_refused_by_name(model):
    content = model.to_dict()
    with pytest.raises(ValueError, match=r"mass\.json has format version 7"):
        NuclearFormula.from_dict(content | {"version": 7}, "mass.json")
    for damage in ({"z_range": None}, {"z_range": [0, 10**9]}, {"kind": "spin"}, {"misr": 1}):
        with pytest.raises(ValueError, match=r"mass\.json is damaged"):
            NuclearFormula.from_dict(content | damage, "mass.json")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "spin"}, "Unknown kind 'spin'"),
        ({"columns": ["colour"]}, "Unknown feature 'colour'"),
        ({"method": "guess"}, "Unknown method 'guess'"),
        ({"method": "physics", "columns": ["A"]}, "only 'paper' takes columns"),
        ({"z_range": (50, 12)}, "z_range is"),
        ({"n_terms": "ten"}, "n_terms is 'ten'"),
        ({"table": TRAIN.iloc[[0, 1, 2, 0]]}, "appears twice"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit_formula(**{"kind": "mass", "table": TRAIN, **arguments})
