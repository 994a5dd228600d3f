import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import psi

from nucbook.scattering.solver.mesh import ConvergenceError
from nucbook.scattering.solver.observables import (
    binding_energies,
    bound_wave_function,
    low_energy,
    wave_function,
)
from nucbook.scattering.solver.phases import phase_shifts
from nucbook.scattering.systems import ALPHA_ALPHA, HBAR_C, NP, PP, System

UNIT = 41.47
PAIR = System(HBAR_C**2 / UNIT, HBAR_C**2 / UNIT)


def mt(attraction):
    return lambda r: (1438.72 * np.exp(-3.11 * r) - attraction * np.exp(-1.55 * r)) / r


def ali_bodmer(r):
    return 500 * np.exp(-((0.7 * r) ** 2)) - 130 * np.exp(-((0.475 * r) ** 2))


@pytest.mark.parametrize(
    ("attraction", "a", "r0", "bound"),
    [(513.968, -23.5823, 2.8786, []), (626.885, 5.5132, 1.8930, [2.23069])],
)
def test_the_malfliet_tjon_potentials_have_the_reference_constants(attraction, a, r0, bound):
    found = low_energy(mt(attraction), PAIR)
    assert_allclose([found.scattering_length, found.effective_range], [a, r0], atol=1e-4)
    assert_allclose(found.binding_energies, bound, atol=1e-5)


@pytest.mark.parametrize("x", [0.3, 1.5, 1.5709, 4.0, 8.0])
def test_a_square_well_has_its_textbook_constants_even_when_barely_bound(x):
    found = low_energy(lambda r: -UNIT * (x / 2) ** 2 * (r < 2), PAIR)
    a = 2 * (1 - np.tan(x) / x)
    assert 1 / found.scattering_length == pytest.approx(1 / a, rel=1e-6, abs=1e-8)
    assert found.effective_range == pytest.approx(2 - 8 / (3 * a**2) - 4 / (a * x**2), rel=1e-5)
    assert found.binding_energies.size == int(x / np.pi + 0.5)


def test_a_hard_sphere_has_an_effective_range_of_two_thirds_of_its_radius():
    found = low_energy(lambda r: np.where(r < 1.5, np.inf, 0), NP)
    assert_allclose([found.scattering_length, found.effective_range], [1.5, 1.0], atol=1e-6)


@pytest.mark.parametrize(("v", "system"), [(mt(513.968), PP), (ali_bodmer, ALPHA_ALPHA)])
def test_the_coulomb_modified_constants_describe_the_phases_near_zero_energy(v, system):
    energies = np.array([0.3, 0.4, 0.5, 0.6, 0.7, 0.8])
    k, eta = system.wave_number(energies), system.sommerfeld(energies)
    gamow, h = 2 * np.pi * eta / np.expm1(2 * np.pi * eta), psi(1j * eta).real - np.log(eta)
    function = gamow * k / np.tan(np.radians(phase_shifts(v, system, energies))) + 2 * k * eta * h
    intercept, slope, *_ = np.polynomial.polynomial.polyfit(k**2, function, 3)
    found = low_energy(v, system)
    assert_allclose(
        [found.scattering_length, found.effective_range], [-1 / intercept, 2 * slope], 1e-3
    )


def test_the_hulthen_well_has_its_exact_spectrum():
    n, g = np.arange(1, 5), 20.0
    found = binding_energies(lambda r: -UNIT * g / np.expm1(r), PAIR)
    assert_allclose(found, UNIT * ((g - n**2) / (2 * n)) ** 2, rtol=1e-7)


def test_a_p_state_binds_when_the_well_reaches_the_first_zero_of_j0():
    counts = [
        binding_energies(lambda r, x=x: -UNIT * x**2 * (r < 1), PAIR, ell=1).size
        for x in (np.pi - 1e-4, np.pi + 1e-4)
    ]
    assert counts == [0, 1]


def test_the_bound_state_of_the_hulthen_well_has_its_exact_shape():
    r, kappa = np.array([0, 0.1, 1, 5, 40]), 0.25
    exact = np.sqrt(2 * kappa * (kappa + 1) * (2 * kappa + 1)) * np.exp(-kappa * r) * -np.expm1(-r)
    found = bound_wave_function(lambda r: -UNIT * (1 + 2 * kappa) / np.expm1(r), PAIR, r)
    assert_allclose(found, exact, rtol=1e-5)


def test_bound_states_are_orthonormal():
    r = np.linspace(0, 30, 6001)
    waves = np.array(
        [bound_wave_function(lambda r: -400 * np.exp(-(r**2) / 16), NP, r, 2, n) for n in range(2)]
    )
    assert_allclose(waves @ waves.T * r[1], np.eye(2), atol=1e-6)


def test_the_scattering_wave_of_a_hard_sphere_is_a_shifted_sine():
    r, k = np.array([0, 0.5, 1.2, 7, 250]), NP.wave_number(40)
    found = wave_function(lambda r: np.where(r < 1, np.inf, 0), NP, 40, r)
    assert_allclose(found, np.sin(k * np.maximum(r - 1, 0)), atol=1e-7)


def test_what_does_not_exist_is_refused():
    with pytest.raises(ConvergenceError, match="falls too slowly"):
        low_energy(lambda r: -10 / (1 + r) ** 3, NP)
    with pytest.raises(ValueError, match="infinitely many"):
        low_energy(mt(500), System(938, 938, -1))
    with pytest.raises(ValueError, match="binds 0"):
        bound_wave_function(mt(500), NP, [1.0])
    with pytest.raises(ValueError, match="radii"):
        wave_function(mt(500), NP, 1, [-1.0])


def test_waves_outside_a_hard_sphere_are_shifted_sines_at_all_energies_at_once():
    e_lab, r = np.array([[1.0, 30.0], [100.0, 900.0]]), np.linspace(1.5, 9, 7)
    waves = wave_function(lambda r: np.where(r < 1.2, np.inf, 0), NP, e_lab, r)
    assert_allclose(waves, np.sin(NP.wave_number(e_lab)[..., None] * (r - 1.2)), atol=1e-6)
