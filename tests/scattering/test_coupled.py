"""The coupled channel against scipy, and against Reid, Ann. Phys. 50, 411 (1968)."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.special import spherical_jn, spherical_yn

from nucbook.scattering.solver.coupled import coupled_phase_shifts, deuteron
from nucbook.scattering.solver.mesh import ConvergenceError
from nucbook.scattering.solver.observables import binding_energies
from nucbook.scattering.solver.phases import phase_shifts
from nucbook.scattering.systems import HBAR_C, NP, PP, System

PAIR = System(HBAR_C**2 / 41.47, HBAR_C**2 / 41.47)


def y(n, r):
    return np.exp(-n * 0.7 * r) / (0.7 * r)


def central(r):
    return -10.463 * y(1, r) + 105.468 * y(2, r) - 3187.8 * y(4, r) + 9924.3 * y(6, r)


def tensor(r):
    x = 0.7 * r
    pion = (1 + 3 / x + 3 / x**2) * y(1, r) - (12 / x + 3 / x**2) * y(4, r)
    return -10.463 * pion + 351.77 * y(4, r) - 1673.5 * y(6, r)


def spin_orbit(r):
    return 708.91 * y(4, r) - 2713.1 * y(6, r)


def test_reids_soft_core_potential_has_its_published_deuteron():
    found = deuteron(central, tensor, spin_orbit, PAIR)
    assert found.binding_energy == pytest.approx(2.2246, abs=1e-4)
    assert found.d_state_probability == pytest.approx(0.0647, abs=1e-4)
    assert found.quadrupole_moment == pytest.approx(0.2796, abs=1e-4)
    assert found.asymptotic_ratio == pytest.approx(0.0262, abs=1e-4)
    assert np.trapezoid(found.u**2 + found.w**2, found.r) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("energy", [5.0, 300.0])
def test_the_stapp_phases_give_the_s_matrix_that_scipy_finds(energy):
    k, ell, start, end = PAIR.wave_number(energy), np.array([0, 2]), 1e-3, 30.0

    def slope(r, state):
        c, t, ls = central(r), tensor(r), spin_orbit(r)
        v = np.array([[c, 8**0.5 * t], [8**0.5 * t, c - 2 * t - 3 * ls]]) / 41.47
        q = v + np.diag(ell * (ell + 1) / r**2 - k**2)
        return np.append(state[4:], q @ state[:4].reshape(2, 2))

    first = np.append(np.diag(start ** (ell + 1.0)), np.diag((ell + 1) * start**ell))
    last = solve_ivp(slope, (start, end), first, "DOP853", rtol=1e-10, atol=1e-20).y[:, -1]
    u, du, x = last[:4].reshape(2, 2), last[4:].reshape(2, 2), k * end
    h, dh = (1j * spherical_jn(ell, x, d) - spherical_yn(ell, x, d) for d in (False, True))
    wronskian = (k * (h + x * dh))[:, None] * u - (x * h)[:, None] * du
    exact = wronskian.conj() @ np.linalg.inv(wronskian)

    found = coupled_phase_shifts(central, tensor, PAIR, energy, spin_orbit)
    s, d, epsilon = np.radians([found.lower, found.upper, found.mixing])
    diagonal = np.cos(2 * epsilon) * np.exp([2j * s, 2j * d])
    assert_allclose(diagonal, np.diag(exact), atol=1e-5)
    assert_allclose(1j * np.sin(2 * epsilon) * np.exp(1j * (s + d)), exact[0, 1], atol=1e-5)


def test_the_deuteron_starts_the_s_phase_at_180_degrees_and_nothing_jumps():
    found = coupled_phase_shifts(central, tensor, PAIR, np.geomspace(1e-4, 350, 120), spin_orbit)
    assert_allclose([found.lower[0], found.upper[0], found.mixing[0]], [180, 0, 0], atol=0.5)
    assert np.abs(np.diff([found.lower, found.upper, found.mixing])).max() < 5


@pytest.mark.parametrize(("system", "j"), [(NP, 1), (PP, 2)])
def test_without_a_tensor_force_the_waves_part_even_with_a_hard_core_and_an_edge(system, j):
    def well(r):
        return np.where(r < 0.4, np.inf, -300.0 * (r < 3.1))

    energies = [1, 40, 300]
    found = coupled_phase_shifts(well, np.zeros_like, system, energies, j=j)
    assert_allclose(found.lower, phase_shifts(well, system, energies, j - 1), atol=1e-3)
    assert_allclose(found.upper, phase_shifts(well, system, energies, j + 1), atol=1e-3)
    assert_allclose(found.mixing, 0, atol=1e-9)


def test_without_a_tensor_force_the_deuteron_is_round():
    def well(r):
        return np.where(r < 0.4, np.inf, -70.0 * (r < 1.8))

    found = deuteron(well, np.zeros_like)
    assert found.binding_energy == pytest.approx(binding_energies(well, NP)[0], rel=1e-6)
    assert_allclose([found.d_state_probability, found.quadrupole_moment], 0, atol=1e-9)


def test_a_bare_pion_tensor_force_and_an_unbound_deuteron_are_refused():
    with pytest.raises(ConvergenceError, match="fall together"):
        coupled_phase_shifts(central, lambda r: -10 * y(1, r) / r**2, NP, 10)
    with pytest.raises(ValueError, match="binds no state"):
        deuteron(lambda r: -y(1, r), np.zeros_like)


def test_two_protons_have_no_triplet_s_wave():
    with pytest.raises(ValueError, match="forbidden"):
        coupled_phase_shifts(np.zeros_like, np.zeros_like, PP, 10, j=1)
