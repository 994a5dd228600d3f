from dataclasses import replace

import numpy as np
import pytest

from nucbook import scattering
from nucbook.scattering import ALPHA_ALPHA, NP, invert, published_phase_shifts, sample_posterior
from nucbook.scattering.fitting import discrepancy, markov_chain
from nucbook.scattering.fitting import posterior as sampling
from nucbook.scattering.fitting.likelihood import quick_pulls
from nucbook.scattering.published import E_LAB

SIGMA = published_phase_shifts("PWA93", "np")["sigma"].to_numpy()
BRIEF = {"min_samples": 100, "max_steps": 100}


def g3rs(r):
    return np.exp(-((r[..., None] / [0.447, 0.942, 2.5]) ** 2)) @ [2000, -240, -5]


def simulated(potential, system, e_lab, sigma, ell=0):
    noise = sigma * np.random.default_rng(0).standard_normal(len(e_lab))
    delta = scattering.phase_shifts(potential, system, e_lab, ell) + noise
    return {"e_lab": e_lab, "delta": delta, "sigma": sigma}


def held(posterior, potential, r):
    band = posterior.potential_band(r, 0.95)
    return np.mean((band.lower < potential(r)) & (potential(r) < band.upper))


@pytest.fixture(scope="module")
def free():
    return sample_posterior(invert(simulated(g3rs, NP, E_LAB, SIGMA), NP), **BRIEF)


def test_only_the_default_band_holds_a_potential_of_another_form(free):
    named = sample_posterior(replace(free.fit, family_named=True), **BRIEF)
    r = np.linspace(0.6, 2.4, 19)
    assert held(free, g3rs, r) > 0.85 and held(named, g3rs, r) < 0.5
    assert named.conditional and named.fit.family.name in named.label
    assert not free.conditional and "free form" in free.statement()
    [[_, lower, _, upper]] = free.potential_band([2.0], 0.95).to_numpy()
    assert upper - lower < 10


def test_the_potentials_of_the_wide_band_all_fit_the_data(free):
    data, potentials = free.fit.data, free.potentials(30)
    phases = np.array([scattering.phase_shifts(V, NP, E_LAB) for V in potentials])
    assert np.median(np.sum(data.residuals(phases) ** 2, axis=1)) < 22
    assert np.ptp([V(0.8) for V in potentials]) > 20
    lengths = [scattering.low_energy(V, NP).scattering_length for V in potentials]
    assert lengths == pytest.approx(
        [scattering.low_energy(g3rs, NP).scattering_length] * 30, rel=0.03
    )
    band = free.phase_band(E_LAB)
    assert np.all(band.upper - band.lower < 2.3 * SIGMA)


def test_fewer_curves_give_a_band_of_about_the_same_width(free):
    few = sample_posterior(free.fit, n_curves=100, **BRIEF)
    assert 80 < len(few.curves) <= 100 < len(free.curves)
    narrow, wide = (each.potential_band([1.0, 2.0]) for each in (few, free))
    assert np.allclose(narrow.upper - narrow.lower, wide.upper - wide.lower, rtol=0.35)
    with pytest.raises(ValueError, match="n_curves is 5"):
        sample_posterior(free.fit, n_curves=5)


def test_the_band_suits_the_d_wave_of_two_alpha_particles():
    def true(r):
        return 150 * np.exp(-((r / 1.3) ** 2)) - 60 / np.cosh(r / 2.2) ** 2

    data = simulated(true, ALPHA_ALPHA, np.linspace(1, 24, 16), 1.0, ell=2)
    fit = invert(data, ALPHA_ALPHA, 2, family=scattering.morse(), bound_states=0)
    posterior = sample_posterior(replace(fit, family_named=False), **BRIEF)
    assert held(posterior, true, np.linspace(2, 6, 17)) > 0.85
    assert np.ptp(posterior.potential_band([5.0], 0.95)[["lower", "upper"]].to_numpy()) < 3


def test_refits_of_a_linear_problem_have_the_covariance_of_bayes_theorem(monkeypatch):
    monkeypatch.setattr(discrepancy, "AMPLITUDE_SPREAD", 0.0)
    rng, n = np.random.default_rng(0), len(discrepancy.smooth_changes(g3rs).parameters)
    matrix = rng.standard_normal((10, n))
    found = discrepancy.refit_with_changes(lambda c: c @ matrix.T, np.empty((3000, 0)), rng)
    expected = np.linalg.inv(matrix.T @ matrix + np.eye(n) / discrepancy.AMPLITUDE**2)
    assert found.var(axis=0) == pytest.approx(np.diag(expected), rel=0.12)
    seen = np.diag(matrix @ expected @ matrix.T)
    assert (found @ matrix.T).var(axis=0) == pytest.approx(seen, rel=0.12)


def test_the_prior_of_a_change_has_no_scale_of_its_own():
    r, c = np.linspace(0.5, 3, 20), np.random.default_rng(0).standard_normal(28)
    small, large = (discrepancy.smooth_changes(V) for V in (g3rs, lambda r: g3rs(r / 3) / 9))
    difference = 9 * large.evaluate(3 * r, c) - small.evaluate(r, c)
    assert np.all(np.abs(difference) < 0.05 * np.linalg.norm(small.evaluate(r, np.eye(28)), axis=0))


def test_the_resolution_is_that_of_first_order_perturbation_theory(free):
    fit, table = free.fit, free.resolution().query("r < 20")
    r = table["r"].to_numpy()
    u = np.array([scattering.wave_function(fit.potential, NP, e, r) for e in E_LAB])
    response = np.degrees(u**2 * np.gradient(r) / NP.hbar2_over_2m)
    shapes = discrepancy.smooth_changes(fit.potential).evaluate(r, np.eye(28))
    slope = shapes @ response.T / (NP.wave_number(E_LAB) * SIGMA)
    variance = np.sum(shapes * np.linalg.solve(slope @ slope.T + np.eye(28), shapes), axis=0)
    assert table["spread"].to_numpy() == pytest.approx(np.sqrt(variance), rel=0.02)


def test_every_row_of_a_long_table_counts_though_few_are_solved():
    family = scattering.gaussians(1)
    data = simulated(family.potential([-30, 1.8]), NP, np.linspace(1, 350, 500), 1.0)
    fit = invert(data, NP, family=family, bound_states=0)
    values = np.random.default_rng(1).multivariate_normal(fit.values, 4 * fit.covariance, 20)
    rows = np.vstack([fit.values, values])
    few, every = quick_pulls(fit, family)(rows), fit.pulls()(rows)
    quick, exact = np.sum(few**2, axis=1), np.sum(every**2, axis=1)
    assert few.shape[1] <= 32
    assert quick - quick[0] == pytest.approx(exact - exact[0], rel=0.1, abs=0.2)


def test_a_sampler_that_runs_out_of_work_says_what_it_could_not_do(free, monkeypatch):
    monkeypatch.setattr(sampling, "_CURVE_WORK", 1e6)
    monkeypatch.setattr(markov_chain, "_STEP_WORK", 1e3)
    posterior = sample_posterior(free.fit)
    assert posterior.conditional and not posterior.converged
    assert "Too few potentials of free form" in posterior.statement()


def test_one_band_serves_several_waves_with_a_spin_orbit_term():
    system, e_lab = scattering.find_system("n-4He"), np.linspace(0.5, 15, 8)
    truths = {
        wave: scattering.gaussians(1).potential([depth, 2.3])
        for wave, depth in {"S1/2": -47.3, "P1/2": -35.6, "P3/2": -53.2}.items()
    }
    waves = {w: simulated(V, system, e_lab, 1.0, "SP".index(w[0])) for w, V in truths.items()}
    fit = invert(waves, system, family=scattering.gaussians(1))
    posterior = sample_posterior(replace(fit, family_named=False), **BRIEF)
    assert "spin-orbit term keeps its formula" in posterior.statement()
    for wave, V in truths.items():
        band = posterior.potential_band([1.0, 2.0, 3.0], 0.95, wave)
        assert np.all((band.lower < V(band.r)) & (V(band.r) < band.upper))
        phases = posterior.phase_band(e_lab, wave=wave)
        assert np.abs(phases["median"] - waves[wave]["delta"]).max() < 3
