import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import odeint

from nucbook.scattering import potentials
from nucbook.scattering.family import Family
from nucbook.scattering.potentials import PAPER_BOX, malfliet_tjon
from nucbook.scattering.published import E_LAB
from nucbook.scattering.solver.batch import FamilySolver, batch_phase_shifts
from nucbook.scattering.solver.mesh import ConvergenceError
from nucbook.scattering.solver.phases import phase_shifts
from nucbook.scattering.systems import ALPHA_ALPHA, NP, PP


def draw(family, n):
    return np.random.default_rng(0).uniform(family.lower, family.upper, (n, len(family.lower)))


def test_99_percent_of_the_papers_box_is_within_1e_4_rad_of_scipy():
    family, energies = malfliet_tjon(NP, PAPER_BOX), [1, 25, 350]
    values, k = draw(family, 100), NP.wave_number(energies)

    def slope(delta, r, v_r, v_a, mu):
        return (
            -(v_r * np.exp(-2 * mu * r) - v_a * np.exp(-mu * r))
            / r
            / k
            * np.sin(k * r + delta) ** 2
        )

    options = {"rtol": 1e-11, "atol": 1e-11, "mxstep": 10**6}
    exact = [odeint(slope, 0 * k, [1e-9, 22 / v[2]], tuple(v), **options)[-1] for v in values]
    error = np.abs(np.radians(batch_phase_shifts(family, values, NP, energies)) - exact)
    assert np.mean(error.max(axis=1) < 1e-4) >= 0.99


@pytest.mark.parametrize(
    ("family", "system", "ell"),
    [
        (malfliet_tjon(NP, PAPER_BOX), NP, 0),
        (potentials.screened(malfliet_tjon(PP), PP), PP.uncharged(), 0),
        (potentials.pion_malfliet_tjon(PP), PP, 0),
        (potentials.pion_yukawas(5), NP, 3),
        (potentials.gaussians(2), ALPHA_ALPHA, 2),
        (potentials.woods_saxon(), ALPHA_ALPHA, 0),
        (potentials.morse(), NP, 1),
    ],
)
def test_shared_meshes_agree_with_a_mesh_for_each_potential(family, system, ell):
    values = draw(family, 30)
    alone = [phase_shifts(family.potential(v), system, E_LAB, ell) for v in values]
    together = FamilySolver(family, system, E_LAB, ell)(values)
    assert_allclose(np.radians(together), np.radians(alone), atol=5e-6, rtol=0)


def test_a_readers_family_with_a_moving_edge_is_right_by_default():
    family = Family("well", ["depth", "R"], [(5, 20), (1, 2)], lambda r, d, a: -d * (r < a))
    values, k = draw(family, 20), NP.wave_number(10)
    q, radius = np.sqrt(k**2 + values[:, 0] / NP.hbar2_over_2m), values[:, 1]
    exact = np.arctan2(k * np.sin(q * radius), q * np.cos(q * radius)) - k * radius
    assert_allclose(
        np.radians(batch_phase_shifts(family, values, NP, [10]))[:, 0], exact, atol=1e-7
    )


def test_phases_depend_on_neither_the_workers_nor_the_other_rows():
    family = malfliet_tjon(NP)
    values = draw(family, 6000)
    serial = batch_phase_shifts(family, values, NP, E_LAB, n_jobs=1)
    assert_array_equal(batch_phase_shifts(family, values, NP, E_LAB, n_jobs=2), serial)
    assert_allclose(FamilySolver(family, NP, E_LAB)(values[4321]), serial[4321], atol=1e-10)


def test_an_unsolvable_row_is_nan_in_a_search_and_an_error_in_a_batch():
    family, values = malfliet_tjon(NP), [[100, 30, 2], [100, 30, 0], [100, 30, -1]]
    assert np.isnan(FamilySolver(family, NP, [1])(values)).ravel().tolist() == [False, True, True]
    with pytest.raises(ConvergenceError, match="2 of 3 .* row 1"):
        batch_phase_shifts(family, values, NP, [1])


@pytest.mark.parametrize(
    ("values", "cause"), [([[1, 2]], "V_R, V_A, mu"), ([[1, 2, np.nan]], "NaN")]
)
def test_bad_parameters_get_an_error_that_names_the_cause(values, cause):
    with pytest.raises(ValueError, match=cause):
        batch_phase_shifts(malfliet_tjon(NP), values, NP, E_LAB)
