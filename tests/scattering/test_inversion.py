import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

from nucbook import scattering
from nucbook.paths import SOURCES
from nucbook.scattering import ALPHA_ALPHA, NP, PP, PoorFitWarning, invert, published_phase_shifts
from nucbook.scattering.fitting.measurements import fold, measurements
from nucbook.scattering.potentials import pion_tail
from nucbook.scattering.published import E_LAB

MT, PION_MT = scattering.malfliet_tjon(NP), scattering.pion_malfliet_tjon(NP)
PWA93 = published_phase_shifts("PWA93", "np")


def outside_table(name):
    path = SOURCES.parent / "shared" / "checks" / name
    if not path.exists():
        pytest.skip(f"{name} is not distributed with the book")
    table = pd.read_csv(path)
    return table.set_axis([*table.columns[:-3], "e_lab", "delta", "sigma"], axis=1)


def test_the_default_np_fit_is_good_and_has_the_measured_low_energy_constants():
    fit = invert(PWA93, NP)
    low = scattering.low_energy(fit.potential, NP)
    assert fit.good_fit and fit.bound_states == 0 and fit.wave == "1S0"
    assert low.scattering_length == pytest.approx(-23.740, abs=0.15)
    assert low.effective_range == pytest.approx(2.77, abs=0.15)
    assert fit.family.name in fit.summary()


def test_deep_potentials_with_the_same_phases_are_listed_beside_the_shallow_one():
    fit = invert(PWA93, NP, family=PION_MT)
    assert fit.solutions()["bound states"].tolist()[:2] == [0, 1]
    deep = fit.alternatives[0]
    assert len(scattering.binding_energies(deep.potential, NP)) == 1
    assert np.all(np.abs(deep.predict(E_LAB) - PWA93["delta"]) < 3 * PWA93["sigma"])


def test_the_pp_table_gives_the_measured_scattering_length_in_either_convention():
    listed, converted = (published_phase_shifts("PWA93", "pp", coulomb=c) for c in (False, True))
    fit = invert(listed, PP)
    assert scattering.low_energy(fit.potential, PP).scattering_length == pytest.approx(
        -7.8196, abs=0.015
    )
    assert np.all(np.abs(fit.predict(E_LAB) - listed["delta"]) < 3 * listed["sigma"])
    assert fit.values == pytest.approx(invert(converted, PP, family=fit.family).values, rel=1e-3)


def test_the_alpha_s_wave_passes_a_resonance_and_binds_nothing():
    fit = invert(published_phase_shifts("HT56", "alpha-alpha"), ALPHA_ALPHA)
    assert not fit.poor_fit and fit.bound_states == 0
    assert fit.phases[0] == pytest.approx(178, abs=3)


@pytest.mark.parametrize("seed, wave", list(enumerate(["1P1", "1D2", "1F3", "1G4"])))
def test_a_published_wave_is_fitted_with_its_own_tail_and_no_absurd_wall(seed, wave):
    fit = invert(published_phase_shifts("PWA93", "np", wave), NP, random_state=seed)
    assert fit.good_fit and fit.bound_states == 0
    assert fit.potential(15.0) == pytest.approx(pion_tail(NP, wave)(15.0), rel=1e-2)
    assert np.abs(fit.potential(np.linspace(0.5, 5, 200))).max() < 2100


@pytest.mark.parametrize(
    "system, wave", [("np", "3P0"), ("pp", "3P1"), ("np", "3D2"), ("pp", "3F3")]
)
def test_a_triplet_wave_gives_one_good_potential_for_any_seed(system, wave):
    table = outside_table("pwa93.csv").query("system == @system and wave == @wave")
    pair = scattering.SYSTEMS[system]
    first, second = (invert(table, pair, wave=wave, random_state=seed) for seed in (0, 1))
    assert first.good_fit and first.bound_states == 0
    assert first.potential([1, 2]) == pytest.approx(second.potential([1, 2]), abs=0.05)


@pytest.mark.filterwarnings("ignore::nucbook.scattering.PoorFitWarning")
def test_the_granada_triplet_binds_the_deuteron_and_nothing_else():
    fit = invert(outside_table("granada_3S1.csv"), NP)
    assert scattering.binding_energies(fit.potential, NP) == pytest.approx([2.2246], abs=0.01)
    assert fit.wave == "3S1" and "not named" in fit.summary()


def test_the_alpha_d_wave_needs_no_bound_state():
    fit = invert(outside_table("alpha_alpha_D.csv"), ALPHA_ALPHA, 2)
    assert fit.bound_states == 0 and fit.chi2 < 10


def test_a_simple_deep_well_yields_to_a_shallow_potential_of_more_parameters():
    e_lab = np.linspace(3, 23, 9)
    deep = scattering.gaussians(1).potential([-122.6225, 2.132])  # Buck, Friedrich and Wheatley.
    data = {
        "e_lab": e_lab,
        "delta": scattering.phase_shifts(deep, ALPHA_ALPHA, e_lab, 2),
        "sigma": 3,
    }
    fit = invert(data, ALPHA_ALPHA, 2)
    assert (fit.tried[0].bound_states, fit.tried[0].good_fit) == (1, True)
    assert (fit.bound_states, fit.good_fit) == (0, True)


def test_a_wave_too_high_to_have_a_letter_is_fitted():
    delta = scattering.phase_shifts(scattering.gaussians(1).potential([-70, 2.5]), NP, E_LAB, 12)
    fit = invert({"e_lab": E_LAB, "delta": delta}, NP, 12)
    assert fit.values == pytest.approx([-70, 2.5], rel=1e-3)


def test_the_search_stops_at_a_bound_state_that_the_data_see():
    fit = invert(published_phase_shifts("PWA93", "np", "3S1"), NP)
    assert fit.binding_energies == pytest.approx([2.2246], abs=0.03)
    assert max(each.values.size for each in fit.tried) == fit.values.size


def test_an_unnamed_spin_is_found_from_the_tail_and_not_in_silence():
    tail = pion_tail(NP, "3P0")
    truth = scattering.pion_yukawas(2, tail=tail).potential([-30, 700])
    data = {"e_lab": E_LAB, "delta": scattering.phase_shifts(truth, NP, E_LAB, 1), "sigma": 0.01}
    with pytest.warns(UserWarning, match="that of 3P0"):
        assert invert(data, NP, ell=1).values == pytest.approx([-30, 700], rel=1e-3)


@pytest.mark.parametrize("name", ["error", "Sigma", "ERR", "uncertainty"])
def test_errors_under_another_name_are_used(name):
    assert measurements({"0": PWA93.rename(columns={"sigma": name})}).sigma.tolist() == list(
        PWA93["sigma"]
    )


@pytest.mark.parametrize(
    "system, options, message",
    [
        (ALPHA_ALPHA, {"ell": 1}, "forbidden"),
        (PP, {"wave": "3S1"}, "forbidden"),
        (scattering.NN, {"wave": "1P1"}, "forbidden"),
        (scattering.System(3727.38, 3727.38, 4), {"ell": 1}, "may be identical"),
        (NP, {"wave": "3P3"}, "no wave"),
        (NP, {"wave": "3P0", "ell": 2}, "different waves"),
        (NP, {"convention": "electromagnetic"}, "two protons"),
        (PP, {"convention": "nuclear"}, "give one of"),
    ],
)
def test_a_wave_or_convention_that_the_pair_cannot_have_is_refused(system, options, message):
    with pytest.raises(ValueError, match=message):
        invert(dict(PWA93), system, **options)


@pytest.mark.parametrize("pair, limit", [("nn", 0.42), ("np", 0.37), ("pp", 0.45)])
def test_the_search_ends_where_scipy_does(pair, limit):
    system, data = scattering.SYSTEMS[pair], published_phase_shifts("AV18", pair)
    family = scattering.malfliet_tjon(system)
    if pair == "pp":
        family, system = scattering.screened(family, PP), PP.uncharged()
    solve = scattering.FamilySolver(family, system, E_LAB)
    theirs = least_squares(lambda v: solve(v) - data["delta"], [100, 25, 2.2], x_scale="jac")
    fit = invert(data, system, family=family)
    assert fit.mse < limit and np.isnan(fit.chi2)
    assert fit.values == pytest.approx(theirs.x, rel=2e-3)


@pytest.mark.parametrize("seed", range(6))
def test_a_hidden_potential_is_found_from_folded_and_shuffled_phases(seed):
    rng = np.random.default_rng(seed)
    family, ell = [scattering.woods_saxon(), scattering.morse(), MT][seed % 3], seed // 3
    inner = [
        [(-70, -10), (1.5, 3), (0.3, 0.8)],
        [(20, 120), (0.7, 1.2), (0.3, 0.6)],
        [(50, 150), (20, 35), (1.8, 2.5)],
    ]
    truth, e_lab = rng.uniform(*np.transpose(inner[seed % 3])), rng.permutation(E_LAB)
    delta = fold(scattering.phase_shifts(family.potential(truth), NP, e_lab, ell))
    fit = invert({"e_lab": e_lab, "delta": delta, "sigma": 0.001}, NP, ell, family=family)
    assert fit.values == pytest.approx(truth, rel=1e-3)


def test_a_fit_that_ends_on_a_bound_matches_scipy():
    family = PION_MT.with_bounds(((100, 160), (25, 60), (2.2, 3.2)))
    solve = scattering.FamilySolver(family, NP, E_LAB)
    theirs = least_squares(
        lambda v: (solve([160, *v]) - PWA93["delta"]) / PWA93["sigma"], [33.5, 2.5]
    )
    fit = invert(PWA93, NP, family=family)
    assert fit.at_bounds == ("V_R",) and fit.chi2 == pytest.approx(2 * theirs.cost, rel=1e-4)


def test_a_square_well_of_the_readers_own_is_found_from_its_closed_form():
    def well(r, depth, radius):
        return np.where(r < radius, -depth, 0.0)

    e_lab = np.array([2.0, 20, 80, 200])
    k = NP.wave_number(e_lab)
    q = np.sqrt(k**2 + 14 / NP.hbar2_over_2m)
    delta = np.degrees(np.arctan(k / q * np.tan(2.5 * q)) - 2.5 * k)
    family = scattering.Family("well", ("depth", "radius"), [(5, 25), (2, 3)], well)
    fit = invert({"e_lab": e_lab, "delta": delta}, NP, family=family)
    assert fit.values == pytest.approx([14, 2.5], rel=1e-3)


def test_the_simplest_family_that_fits_is_chosen():
    delta = scattering.phase_shifts(scattering.gaussians(1).potential([-25, 1.8]), NP, E_LAB)
    families = [scattering.gaussians(2), scattering.gaussians(1), scattering.gaussians(3)]
    fit = invert({"e_lab": E_LAB, "delta": delta, "sigma": 0.1}, NP, family=families)
    assert fit.family.name == "1 Gaussian"


def test_the_number_of_bound_states_can_be_demanded():
    fit = invert(PWA93, NP, family=PION_MT, bound_states=1)
    assert len(scattering.binding_energies(fit.potential, NP)) == 1


def test_a_covariance_gives_the_generalised_chi_squared_in_any_row_order():
    data = PWA93.sample(frac=1, random_state=0)
    apart = np.abs(data.index.to_numpy() - data.index.to_numpy()[:, None])
    covariance = np.outer(data["sigma"], data["sigma"]) * 0.3**apart
    fit = invert(data, NP, family=PION_MT, covariance=covariance)
    miss = (fit.predict(data["e_lab"]) - data["delta"]).to_numpy()
    assert fit.chi2 == pytest.approx(miss @ np.linalg.solve(covariance, miss), rel=1e-2)


def test_a_poor_fit_is_flagged():
    with pytest.warns(PoorFitWarning, match="does not describe the data"):
        fit = invert(PWA93, NP, family=MT)
    assert fit.poor_fit and fit.chi2 == pytest.approx(150, abs=1)


@pytest.mark.parametrize(
    "data, options, message",
    [
        (PWA93.drop(columns="delta"), {}, "no column 'delta'"),
        (PWA93.assign(e_lab=E_LAB - 5), {}, "Row 1.*positive"),
        (PWA93.assign(delta=np.where(E_LAB == 10, np.nan, 1)), {}, "Row 3.*delta"),
        (PWA93.assign(sigma=np.where(E_LAB == 5, 0, 1)), {}, "Row 2.*sigma"),
        (PWA93.assign(delta="x"), {}, "must hold numbers"),
        (PWA93[:3], {"family": MT}, "more energies than parameters"),
        (pd.concat([PWA93] * 200), {}, "2,000"),
        (PWA93, {"covariance": np.ones((11, 11))}, "positive definite"),
        (PWA93, {"covariance": np.eye(3)}, "11 × 11"),
        (PWA93.rename(columns={"sigma": "d_delta"}), {}, "'d_delta'.*call it sigma"),
        (PWA93, {"wave": "3S1"}, "different waves"),
        (PWA93, {"method": "magic"}, "choose from"),
        (PWA93, {"bound_states": -1}, "bound_states"),
        (PWA93, {"family": MT, "bound_states": 50}, "50 bound states"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        invert(data, NP, **options)
