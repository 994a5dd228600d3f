import numpy as np
import pytest

from nucbook.scattering import potentials
from nucbook.scattering.family import Family
from nucbook.scattering.potentials import PAPER_PARAMETERS
from nucbook.scattering.solver.phases import phase_shifts
from nucbook.scattering.systems import NP, PP


def test_the_papers_np_well_has_its_published_depth_and_position():
    r = np.linspace(0.5, 2, 1501)
    v = potentials.malfliet_tjon(NP).potential(PAPER_PARAMETERS["np"])(r)
    assert v.min() == pytest.approx(-89.168, rel=0.005)
    assert r[v.argmin()] == pytest.approx(0.836, abs=0.005)


def test_screening_changes_the_papers_pp_phase_by_degrees():
    family, values = potentials.malfliet_tjon(PP), PAPER_PARAMETERS["pp"]
    screened = phase_shifts(potentials.screened(family, PP).potential(values), PP.uncharged(), 5)
    assert screened == pytest.approx(52.31, abs=0.02)
    assert phase_shifts(family.potential(values), PP, 5) == pytest.approx(57.86, abs=0.02)


@pytest.mark.parametrize(
    ("family", "values", "r", "expected"),
    [
        (potentials.morse(), [50, 1.2, 0.4], 1.2, -50),
        (potentials.woods_saxon(), [-40, 3, 0.6], 3, -20),
        (potentials.gaussians(2), [100, 1, -30, 2], 2, 100 * np.exp(-4) - 30 / np.e),
        (
            potentials.pion_yukawas(2, tail=-10.9),
            [5, 7],
            1 / 0.7,
            -10.9 / np.e + 5 / np.e**2 + 7 / np.e**3,
        ),
        (potentials.pion_malfliet_tjon(NP, tail=-9), [0, 0, 2], 1 / 0.7, -9 / np.e),
    ],
)
def test_parameters_mean_what_their_names_say(family, values, r, expected):
    assert family.potential(values)(r) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("names", "bounds", "cause"),
    [(["a"], [(2, 1)], "lower one first"), (["a", "b"], [(0, 1)], "pair"), ([], [], "one or more")],
)
def test_a_bad_family_gets_an_error_that_names_the_cause(names, bounds, cause):
    with pytest.raises(ValueError, match=cause):
        Family("mine", names, bounds, np.multiply)


@pytest.mark.parametrize(
    ("wave", "ell", "e_lab", "pwa93"),
    [("1F3", 3, 10, -0.066), ("1F3", 3, 25, -0.415), ("3G4", 4, 25, 0.169), ("1G4", 4, 50, 0.13)],
)
def test_the_pion_alone_gives_the_peripheral_np_phases(wave, ell, e_lab, pwa93):
    tail = potentials.pion_tail(NP, wave)
    assert phase_shifts(tail, NP, e_lab, ell) == pytest.approx(pwa93, rel=0.02)


def test_two_protons_exchange_only_the_neutral_pion():
    r, mass = np.array([1.0, 4.0]), 134.9768
    expected = -0.075 * (mass / 139.5704) ** 2 * 197.327 * np.exp(-mass * r / 197.327) / r
    assert potentials.pion_malfliet_tjon(PP).potential([0, 0, 2])(r) == pytest.approx(expected)


@pytest.mark.parametrize(("letter", "ell"), [("P", 1), ("D", 2), ("F", 3)])
def test_the_tensor_force_averages_to_zero_over_a_triplet(letter, ell):
    js = np.array([ell - 1, ell, ell + 1])
    tails = [potentials.pion_tail(NP, f"3{letter}{j}")(2.0) for j in js]
    central, _ = potentials.one_pion_exchange(2.0, NP, isospin=ell % 2)
    assert np.average(tails, weights=2 * js + 1) == pytest.approx(central)


def test_a_tail_needs_the_spin():
    with pytest.raises(ValueError, match="1P1.*3P0"):
        potentials.pion_tail(NP, "P")
