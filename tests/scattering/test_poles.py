from dataclasses import astuple, replace

import mpmath
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import erf

from nucbook import scattering
from nucbook.scattering import ALPHA_ALPHA, NP, System, find_system, resonances
from nucbook.scattering.systems import E_SQUARED, HBAR_C


def poles(table):
    return (table["e_cm"] - 0.5j * table["width"]).tolist()


def assert_same_pole(found, exact, rel=1e-4):
    assert found.real == pytest.approx(float(exact.real), rel=rel)
    assert found.imag == pytest.approx(float(exact.imag), rel=rel, abs=0)


@pytest.mark.parametrize("height, thickness", [(150, 0.5), (400, 1), (400, 4), (900, 8)])
def test_the_poles_behind_a_square_barrier_are_those_of_its_closed_form(height, thickness):
    def mismatch(energy):
        k = mpmath.sqrt(energy / NP.hbar2_over_2m)
        kappa = mpmath.sqrt((height - energy) / NP.hbar2_over_2m)
        u, du, t = mpmath.sin(3 * k), k * mpmath.cos(3 * k), mpmath.tanh(kappa * thickness)
        return du + u * kappa * t - 1j * k * (u + du * t / kappa)

    found = poles(
        resonances(lambda r: np.where((r > 3) & (r < 3 + thickness), height, 0), NP, 0, e_max=200)
    )
    assert len(found) == 2  # A box of 3 fm has levels at 45, 182 and 409 MeV; leaking lowers them.
    with mpmath.workdps(60):
        for pole in found:
            assert_same_pole(pole, mpmath.findroot(mismatch, (pole, pole * 1.0001)))


@pytest.mark.parametrize(
    "name, depth, radius, ell",
    [
        ("alpha-alpha", 3.3, 4.0, 0),
        ("p-12C", 36.0, 3.6, 2),
        ("n-4He", 35.0, 2.5, 1),
    ],
)
def test_the_poles_of_a_square_well_match_mpmaths_coulomb_waves(name, depth, radius, ell):
    system = replace(find_system(name), charge_radius=0)

    def slope(energy, wave):
        k = mpmath.sqrt(energy / system.hbar2_over_2m)
        eta, rho = system.coulomb_strength / (2 * k), k * radius
        s = (ell + 1) / rho + eta / (ell + 1)
        ratio = wave(ell + 1, eta, rho) / wave(ell, eta, rho)
        return k * (s - mpmath.sqrt(1 + (eta / (ell + 1)) ** 2) * ratio)

    def outgoing(*arguments):
        return mpmath.coulombg(*arguments) + 1j * mpmath.coulombf(*arguments)

    def mismatch(energy):
        return slope(energy + depth, mpmath.coulombf) - slope(energy, outgoing)

    pole = poles(resonances(lambda r: np.where(r < radius, -depth, 0), system, ell))[0]
    with mpmath.workdps(25):
        assert_same_pole(pole, mpmath.findroot(mismatch, (pole, pole * 1.0001), tol=1e-30))


def test_a_published_alpha_potential_has_beryllium_8_at_92_kev_with_a_width_of_6_ev():
    # Buck, Friedrich and Wheatley, Nucl. Phys. A 275, 246 (1977), with ħ²/2m = 41.47/4 MeV fm².
    mass = HBAR_C**2 / (41.47 / 4)
    system = System(mass, mass, 4 * 1.44 / E_SQUARED, charge_radius=np.sqrt(1.5) / 0.75)
    potential = scattering.gaussians(1).potential([-122.6225, 0.22**-0.5])
    [(energy, width)] = resonances(potential, system, 0).to_numpy()
    assert energy == pytest.approx(0.092, abs=0.001) and width == pytest.approx(5.8e-6, rel=0.1)
    rise = scattering.phase_shifts(
        potential, system, system.e_lab(energy + width * np.r_[-0.5, 0.5])
    )
    assert rise % 180 == pytest.approx([45, 135], abs=1)


@pytest.mark.parametrize("seed", range(6))
def test_each_jump_of_the_phase_under_a_barrier_is_one_resonance(seed):
    rng, system = np.random.default_rng(seed), find_system("alpha-208Pb")
    well, ell = scattering.woods_saxon().potential([-rng.uniform(60, 200), 7.5, 0.6]), seed
    found = resonances(well, system, ell, e_max=16)
    low, high = scattering.phase_shifts(well, system, system.e_lab([0.01, 16]), ell)
    assert len(found) == round((high - low) / 180)
    for energy in found["e_cm"]:
        around = scattering.phase_shifts(
            well, system, system.e_lab(energy + np.r_[-2, 2] / 100), ell
        )
        assert np.diff(around) == pytest.approx(180, abs=10)


@pytest.mark.parametrize(
    "potential",
    [
        np.zeros_like,
        lambda r: np.where(r < 3, np.inf, 0),
        scattering.malfliet_tjon(NP).potential([123.095, 30.344, 2.285]),
    ],
)
def test_nothing_a_hard_sphere_and_a_virtual_state_have_no_resonance(potential):
    found = resonances(potential, NP, 0)
    assert found.empty and list(found) == ["e_cm", "width"]


def test_a_search_that_runs_away_ends_without_a_resonance():
    core = scattering.gaussians(2).potential([313.1, 1.6, -42.5, 3.1])
    assert resonances(core, NP, e_max=400).empty


def test_with_relativity_the_phase_still_jumps_at_the_pole():
    def shell(r):
        return np.where((r > 3) & (r < 5), 1500.0, 0)

    system = System(139.57, 938.27, relativistic=True)
    energy, width = resonances(shell, system, 0, e_max=200).iloc[0]
    around = scattering.phase_shifts(shell, system, system.e_lab(energy + width * np.r_[-0.5, 0.5]))
    assert np.diff(around) == pytest.approx(90, abs=1)


def test_charges_of_finite_size_give_the_phase_of_an_independent_integration():
    system, ell, e_lab = find_system("p-12C"), 1, 4.0
    family, values = scattering.woods_saxon(), [-50, 2.86, 0.65]
    well, k = family.potential(values), float(system.wave_number(e_lab))
    b, eta = np.sqrt(2 / 3 * (0.8783**2 + 2.4702**2)), float(system.sommerfeld(e_lab))

    def equation(r, y):
        v = well(r) + 6 * E_SQUARED * erf(r / b) / r
        return y[1], (v / system.hbar2_over_2m + 2 / r**2 - k**2) * y[0]

    u = solve_ivp(equation, (1e-4, 20), [1e-8, 2e-4], t_eval=[18, 20], rtol=1e-10, atol=1e-16).y[0]
    waves = [
        [float(f(ell, eta, k * r)) for f in (mpmath.coulombf, mpmath.coulombg)] for r in (18, 20)
    ]
    cos, sin = np.linalg.solve(waves, u)
    expected = np.degrees(np.arctan(sin / cos)) % 180
    mesh = scattering.solver.phases.FixedMesh(np.geomspace(1e-4, 20, 400))
    found = [
        scattering.phase_shifts(well, system, e_lab, ell),
        scattering.FamilySolver(family, system, e_lab, ell)(values)[0],
        scattering.phase_function(well, system, e_lab, 30, ell),
        mesh.solver(system, e_lab, ell)(well(mesh.r)[None])[0, 0],
    ]
    assert np.mod(found, 180) == pytest.approx([expected] * 4, abs=1e-3)


def test_the_size_of_charges_is_no_tensor_force():
    system = replace(scattering.PP, charge_radius=1.2)
    well = scattering.gaussians(1).potential([-30, 1.5])
    coupled = scattering.coupled_phase_shifts(well, np.zeros_like, system, [50], j=2)
    plain = [scattering.phase_shifts(well, system, 50, ell) for ell in (1, 3)]
    assert np.ravel(astuple(coupled)) == pytest.approx(np.r_[*plain, 0], abs=1e-3)


def test_nuclides_bring_their_masses_charges_and_spins():
    helium = find_system("⁴He-⁴He")
    assert helium.target_mass == pytest.approx(ALPHA_ALPHA.target_mass, abs=1e-3)
    assert (helium.charge_product, helium.total_spins(1)) == (4, [])
    assert find_system("n-4He") == find_system("n + He4") == find_system("n-α")
    assert find_system("d-16O").projectile_mass == pytest.approx(1875.6129, abs=1e-3)
    assert find_system("n-4He").spins == (0.5, 0) and find_system("p-7Li").spins is None
    assert (find_system("n-1H"), find_system("1H-1H")) == (NP, scattering.PP)
    assert find_system("p-208Pb,relativistic").relativistic


@pytest.mark.parametrize(
    "name, cause",
    [
        ("n-4Xx", "Unknown nuclide"),
        ("p-C", "Unknown nuclide"),
        ("n-40He", "no 40He"),
        ("6Li-6Li", "spin"),
    ],
)
def test_an_impossible_pair_of_nuclides_is_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        find_system(name)
