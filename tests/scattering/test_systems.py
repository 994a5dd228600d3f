import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from nucbook.scattering.system_names import find_system
from nucbook.scattering.systems import (
    ALPHA_ALPHA,
    HBAR_C,
    NN,
    NP,
    PP,
    SYSTEMS,
    System,
    saved_system,
)
from nucbook.scattering.wave_names import orbital_momentum, total_spin

PION_PROTON = System(139.57, 938.27, 1)


def test_nucleons_have_their_textbook_kinematics():
    assert NP.hbar2_over_2m == pytest.approx(41.47, abs=0.005)
    assert NP.wave_number(10) == pytest.approx(0.347231, rel=5e-4)  # That takes equal masses.
    assert PP.coulomb_strength == pytest.approx(0.0347, abs=5e-5)


def test_a_heavy_target_leaves_most_of_the_energy_in_the_centre_of_mass():
    system = System(1000, 4000)
    assert system.e_cm(10) == pytest.approx(8)
    assert system.e_lab(8) == pytest.approx(10)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((4, 4), "931.494"), ((938, np.nan), "target_mass"), ((938, 938, np.inf), "charge_product")],
)
def test_bad_particles_get_an_error_that_names_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        System(*arguments)


def test_systems_and_waves_are_understood_as_people_write_them():
    assert [find_system(s) for s in ("n-p", "PP", "α-α")] == [NP, PP, ALPHA_ALPHA]
    assert find_system([938, 3727, 2]) == find_system("938, 3727.0,2") == System(938, 3727, 2)
    assert [orbital_momentum(w) for w in ("1S0", "¹D₂", "p3/2", "G", 10)] == [0, 2, 1, 4, 10]
    with pytest.raises(ValueError, match="alpha-alpha"):
        find_system("pd")
    with pytest.raises(ValueError, match="Unknown wave 'E1'"):
        orbital_momentum("E1")
    assert [total_spin(w) for w in ("1S0", "³P₂", "2P3/2", "D", 1)] == [0, 1, 0.5, None, None]


def test_text_can_state_identity_and_relativity():
    assert find_system("938,938,0,distinct") == System(938, 938, identical=False)
    assert find_system([3727, 3727, 4, "identical spin 0"]).total_spins(1) == []
    assert find_system("139.57, 938.27, 1, relativistic") == replace(PION_PROTON, relativistic=True)


@pytest.mark.parametrize(
    "stated",
    [
        {"identical": True},
        {"identical": True, "spins": (0, 1)},
        {"identical": True, "spins": (0, 0), "target_mass": 2000},
        {"identical": True, "spins": (0, 0), "charge_product": -1},
        {"identical": "no"},
        {"spins": (0.3, 0)},
        {"spins": 0.5},
    ],
)
def test_statements_that_contradict_each_other_are_refused(stated):
    with pytest.raises(ValueError, match="dentical|spins"):
        replace(System(938, 938), **stated)


@pytest.mark.parametrize(
    ("system", "allowed", "forbidden"),
    [
        (PP, ["1S0", "3P0", "1D2", "3F3", "P", 1], ["3S1", "1P1", "3D2"]),
        (NN, ["1S0", "3P1"], ["3S1", "1F3"]),
        (NP, ["1S0", "3S1", "1P1", "3P1"], ["5S2", "2P1/2"]),
        (ALPHA_ALPHA, ["S", "1D2", 4], ["P", 3, "3S1"]),
        (System(1875.6, 1875.6, 1, identical=True, spins=(1, 1)), ["5S2", "3P0"], ["3S1", "5P1"]),
    ],
)
def test_spins_and_the_pauli_principle_decide_which_waves_exist(system, allowed, forbidden):
    for wave in allowed:
        system.check_wave(wave)
    for wave in forbidden:
        with pytest.raises(ValueError, match="forbidden"):
            system.check_wave(wave)


@pytest.mark.parametrize("target", [3727.38, 3727.4, 3727])
def test_an_odd_wave_of_particles_that_may_be_identical_needs_a_statement(target):
    system = System(3727.38, target, 4)
    with pytest.raises(ValueError, match="identical=False"):
        system.check_wave("P")
    assert system.total_spins(2) == replace(system, identical=False).total_spins(1) == [0]


def test_mirror_nuclei_cannot_be_identical():
    assert System(2808.92, 2808.39, 2).total_spins(1) == [0]  # ³H and ³He


def test_a_fast_pion_gets_its_relativistic_momentum_or_a_refusal():
    with pytest.raises(ValueError, match="relativistic=True"):
        PION_PROTON.wave_number([5, 312])
    for relativistic, momentum in [(True, 304.8), (False, 257)]:  # p_lab m_p / √s, and m v.
        k = replace(PION_PROTON, relativistic=relativistic).wave_number(312)
        assert HBAR_C * k == pytest.approx(momentum, abs=0.5)


def test_relativistic_kinematics_conserve_energy_and_momentum():
    rng = np.random.default_rng(0)
    for one, other, e_lab in 10 ** rng.uniform([2, 2, 0], [5, 5, 4], (100, 3)):
        system = System(one, other, relativistic=True)
        p = HBAR_C * system.wave_number(e_lab)
        total = np.hypot(p, one) + np.hypot(p, other)
        assert total**2 == pytest.approx((e_lab + one + other) ** 2 - e_lab * (e_lab + 2 * one))
        assert system.e_cm(e_lab) == pytest.approx(total - one - other)
        assert system.e_lab(system.e_cm(e_lab)) == pytest.approx(e_lab)


@pytest.mark.parametrize("system", SYSTEMS.values())
def test_equal_masses_have_the_same_wave_number_in_both_mechanics(system):
    exact = replace(system, relativistic=True).wave_number([1, 350, 1e5])
    assert system.wave_number([1, 350, 1e5]) == pytest.approx(exact, rel=1e-6)


@pytest.mark.parametrize("system", [*SYSTEMS.values(), PP.uncharged(), System(938, 3727, 2)])
def test_a_system_saved_in_either_version_comes_back_equal(system):
    fields = json.loads(json.dumps(asdict(system)))
    first = {name: fields[name] for name in ("projectile_mass", "target_mass", "charge_product")}
    assert saved_system(fields) == saved_system(first) == system
