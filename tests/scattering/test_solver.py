"""Phase shifts against closed forms, reference values and scipy; and the traps of other solvers."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from scipy.special import erf, loggamma, spherical_jn, spherical_yn

from nucbook.scattering.potentials import PAPER_PARAMETERS, hulthen, malfliet_tjon
from nucbook.scattering.published import E_LAB
from nucbook.scattering.solver.mesh import ConvergenceError
from nucbook.scattering.solver.phases import FixedMesh, phase_shifts
from nucbook.scattering.systems import ALPHA_ALPHA, E_SQUARED, HBAR_C, NP, PP, System

UNIT = 41.47  # The reference values take ħ²/2m = 41.47 MeV fm² and equal masses.
MASS = HBAR_C**2 / UNIT
PAIR = System(MASS, MASS)
PAPER_NP = malfliet_tjon(PAIR).potential(PAPER_PARAMETERS["np"])


def at_k(u, k, ell=0):
    """The phase in radians for U in fm^-2, at wave numbers in fm^-1."""
    return np.radians(phase_shifts(lambda r: UNIT * u(r), PAIR, 2 * UNIT * np.square(k), ell))


def modulo_pi(angle):
    return (angle + np.pi / 2) % np.pi - np.pi / 2


def shell_phase(depth, inner, outer, k):
    """The exact S-wave phase, modulo π, of U = −depth between two radii."""
    q = np.sqrt(k**2 + depth + 0j)
    u, du, x = np.sin(k * inner), k * np.cos(k * inner), q * (outer - inner)
    u, du = u * np.cos(x) + du * np.sin(x) / q, du * np.cos(x) - u * q * np.sin(x)
    return np.arctan2(k * u.real, du.real) - k * outer


def test_the_papers_np_potential_has_the_reference_phases():
    expected = [61.429720, 64.707041, 61.500227, 52.431183, 41.495714, 26.853243]
    expected += [16.617164, 8.654553, 2.101518, -3.484980, -8.364365]
    assert_allclose(phase_shifts(PAPER_NP, PAIR, E_LAB), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("ell", "energy", "expected"), [(1, 50, 13.641254), (2, 350, 16.118288), (4, 350, 1.784863)]
)
def test_higher_waves_have_the_reference_phases(ell, energy, expected):
    assert phase_shifts(PAPER_NP, PAIR, energy, ell) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("attraction", "expected"), [(513.968, 61.41676), (626.885, 147.133973)])
def test_one_bound_state_starts_the_phase_at_180_degrees(attraction, expected):
    def v(r):
        return (1438.72 * np.exp(-3.11 * r) - attraction * np.exp(-1.55 * r)) / r

    assert phase_shifts(v, PAIR, 1) == pytest.approx(expected, abs=1e-4)


def test_a_square_well_and_a_thin_shell_have_the_reference_phases():
    well = at_k(lambda r: np.where(r < 1, -4, 0), 0.1)
    shell = at_k(lambda r: np.where((r > 3) & (r < 3.2), -2, 0), 0.5)
    assert_allclose(np.degrees([well, shell]), [168.083765, 38.720288], atol=1e-5, rtol=0)


def test_no_thin_shell_is_stepped_over_wherever_it_lies():
    rng, k = np.random.default_rng(0), np.array([0.1, 0.5, 2.0])
    for inner in np.exp(rng.uniform(np.log(0.2), np.log(90), 40)):
        outer = inner + 1.05 * (max(0.01, inner / 1000) if inner < 20 else inner / 100)
        depth = rng.uniform(-1, 1) / (outer - inner)
        found = at_k(lambda r, a=inner, b=outer, d=depth: -d * ((r > a) & (r < b)), k)
        assert np.abs(modulo_pi(found - shell_phase(depth, inner, outer, k))).max() < 1e-6


@pytest.mark.parametrize("ell", [0, 1, 5, 10, 30])
def test_a_sharp_edge_may_fall_anywhere_between_mesh_points(ell):
    rng, k = np.random.default_rng(ell), np.array([0.05, 0.7, 3.0, 9.0])
    for radius, depth in rng.uniform([0.5, 0.1], [9, 8], (8, 2)):
        q = np.sqrt(k**2 + depth)
        inside, slope = spherical_jn(ell, q * radius), q * spherical_jn(ell, q * radius, True)
        j, y = (
            k * f(ell, k * radius, True) * inside - slope * f(ell, k * radius)
            for f in (spherical_jn, spherical_yn)
        )
        found = at_k(lambda r, a=radius, d=depth: np.where(r < a, -d, 0), k, ell)
        assert np.abs(modulo_pi(found - np.arctan(j / y))).max() < 1e-6


@pytest.mark.parametrize("height", [np.inf, 1e300, 1e12])
def test_a_hard_core_pushes_the_phase_to_minus_kr_without_folding(height):
    k = np.array([0.01, 1.0, 10.0])
    assert_allclose(at_k(lambda r: np.where(r < 1.37, height, 0), k), -1.37 * k, atol=2e-5)


def test_a_core_that_rises_as_a_power_matches_scipy():
    def u(r):
        return 4 * (r**-12 - r**-6)

    k, start = np.array([0.5, 2.0]), 0.45
    exact = solve_ivp(
        lambda r, d: -u(r) / k * np.sin(k * r + d) ** 2, (start, 60), -k * start, "LSODA",
        rtol=1e-11, atol=1e-11,
    )  # fmt: skip
    assert_allclose(at_k(u, k), exact.y[:, -1], atol=1e-6)


@pytest.mark.parametrize("radius", [5.0, 300.0])
def test_a_long_hulthen_tail_is_not_cut_short(radius):
    k = PP.wave_number([0.1, 1, 100])
    x, root = k * radius, np.sqrt((k * radius) ** 2 + PP.coulomb_strength * radius)
    exact = loggamma(1 + 2j * x) - loggamma(1 + 1j * (x + root)) - loggamma(1 + 1j * (x - root))
    found = phase_shifts(lambda r: hulthen(r, PP, radius), PP.uncharged(), [0.1, 1, 100])
    assert_allclose(np.radians(found), exact.imag, atol=1e-6)


def test_a_weak_polarisation_tail_has_its_born_phase():
    k, strength = 0.05, 1e-3
    born = np.pi * strength / (4 * k) * (1 - (1 + 2 * k) * np.exp(-2 * k)) / 2
    assert at_k(lambda r: -strength / (1 + r**2) ** 2, k) == pytest.approx(born, rel=2e-3)


@pytest.mark.parametrize("potential", [lambda r: 1.44 / r, lambda r: 5 / (1 + r**2), np.ones_like])
def test_a_tail_that_never_ends_is_refused(potential):
    with pytest.raises(ConvergenceError, match="falls too slowly"):
        phase_shifts(potential, NP, 10)


def test_a_potential_that_swallows_the_wave_is_refused():
    with pytest.raises(ConvergenceError, match="fall together"):
        phase_shifts(lambda r: -np.exp(-r) / r**3, NP, 10)


def test_noise_and_absurd_energies_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ConvergenceError, match="too rough"):
        phase_shifts(lambda r: rng.normal(size=r.size) * (r < 5), NP, 10)
    with pytest.raises(ConvergenceError, match="did not converge.*are in MeV"):
        phase_shifts(PAPER_NP, NP, 1e14)


def test_phases_never_jump_between_neighbouring_energies():
    k = np.geomspace(1e-4, 60, 1500)
    delta = at_k(lambda r: np.where(r < 2, -30, 0), k)  # sqrt(30) * 2 = 3.49 π binds three.
    assert delta[0] == pytest.approx(3 * np.pi, abs=0.01)
    assert np.abs(np.diff(delta)).max() < 0.1
    assert delta[-1] == pytest.approx(30 / 60, abs=0.01)


def test_a_phase_does_not_depend_on_the_other_energies_asked_for():
    together = phase_shifts(PAPER_NP, PAIR, [[350, 1], [0.001, 50]])
    assert together.shape == (2, 2)
    assert together[0, 1] == pytest.approx(phase_shifts(PAPER_NP, PAIR, 1), abs=1e-5)


def test_a_narrow_resonance_is_resolved_and_adds_180_degrees():
    def exact(k):
        return shell_phase(-60, 2, 2.9, k)

    def wall(r):
        return 60.0 * ((r > 2) & (r < 2.9))

    centre = brentq(lambda k: np.tan(2 * k) + k / np.sqrt(60 - k**2), 1.3, 1.57, xtol=1e-15)
    k = centre + np.linspace(-2e-6, 2e-6, 41)  # Its width is about 1e-7 of k.
    delta = at_k(wall, k)
    assert delta[-1] - delta[0] == pytest.approx(np.pi, abs=0.2)
    assert np.abs(modulo_pi(delta - exact(k))).max() < 5e-3


def test_the_beryllium_8_resonance_rises_by_180_degrees_near_92_kev():
    def buck(r):
        return -122.6225 * np.exp(-0.22 * r**2) + 4 * E_SQUARED * (erf(0.75 * r) - 1) / r

    # The potential was made for ħ²/2m = 10.368 MeV fm², from four nucleon masses.
    system = System(HBAR_C**2 / 10.368, HBAR_C**2 / 10.368, 4)
    delta = phase_shifts(buck, system, system.e_lab([0.001, 0.085, 0.1]))
    assert_allclose(delta, [360, 360, 540], atol=0.1)


def test_a_resonance_narrower_than_rounding_is_named_and_can_be_stepped_over():
    def well(r):
        return -120.34455712211266 * np.exp(-((r / 2.2022200500503586) ** 2))

    energy = 0.06786496364836811
    beside = phase_shifts(well, ALPHA_ALPHA, energy * np.array([1 - 1e-5, 1 + 1e-5]))
    assert_allclose(beside, [360, 540], atol=0.1)
    try:  # Whether two meshes happen to agree depends on the processor's rounding.
        outcome = 360 < phase_shifts(well, ALPHA_ALPHA, energy) < 540
    except ConvergenceError as error:
        outcome = "resonance" in str(error) and "MeV" not in str(error)
    assert outcome


def test_a_fixed_mesh_gives_the_reference_phases_of_many_potentials_at_once():
    mesh = FixedMesh(np.geomspace(1e-4, 15, 300))
    solve = mesh.solver(PAIR, [50], ell=1)
    assert_allclose(solve(np.array([PAPER_NP(mesh.r), 0 * mesh.r])), [[13.641254], [0]], atol=1e-4)
    with pytest.raises(ValueError, match="increasing"):
        FixedMesh([0, 1, 2])


def test_the_pp_phase_is_relative_to_coulomb_waves():
    charged = System(MASS, MASS, 0.03472 * UNIT / E_SQUARED)
    nuclear = malfliet_tjon(charged).potential(PAPER_PARAMETERS["pp"])
    assert phase_shifts(nuclear, charged, 1) == pytest.approx(33.946747, abs=1e-5)


@pytest.mark.parametrize("charges", [-4, 4, 40])
@pytest.mark.parametrize("ell", [0, 3, 10])
def test_a_charged_hard_sphere_matches_mpmath(charges, ell):
    system, energies = System(3727.4, 3727.4, charges), np.array([2.0, 30.0, 400.0])
    exact = [
        -float(mpmath.atan(mpmath.coulombf(ell, eta, 4 * k) / mpmath.coulombg(ell, eta, 4 * k)))
        for k, eta in zip(system.wave_number(energies), system.sommerfeld(energies), strict=True)
    ]
    found = phase_shifts(lambda r: np.where(r < 4, np.inf, 0), system, energies, ell)
    assert np.abs(modulo_pi(np.radians(found) - exact)).max() < 1e-6


@pytest.mark.parametrize(("energy", "ell"), [(1e-6, 0), (0.01, 0), (1e-3, 300), (50, 500)])
def test_nothing_overflows_far_below_a_barrier(energy, ell):
    alpha_lead = System(3727.4, 193729.0, 164)
    with np.errstate(all="raise", under="ignore"):
        delta = phase_shifts(lambda r: -20 / (1 + np.exp(2 * (r - 7))), alpha_lead, energy, ell)
    assert abs(delta) < 1e-6


def test_energies_are_in_the_laboratory_frame():
    def v(r):
        return -30 * np.exp(-(r**2) / 4)

    light, heavy = 939.0, 4 * 939.0
    forward = phase_shifts(v, System(light, heavy), 10)
    assert forward == pytest.approx(phase_shifts(v, System(heavy, light), 40), abs=1e-6)
    assert abs(forward - phase_shifts(v, System(heavy, light), 10)) > 5


def test_a_linearly_interpolated_table_and_an_overflowing_formula_are_solved():
    def surface(r):
        return -80 * np.exp(2 * r - 4) / (1 + np.exp(2 * r - 4)) ** 2  # NaN far out.

    grid = np.linspace(0, 15, 1501)
    exact = phase_shifts(lambda r: -20 / np.cosh(r - 2) ** 2, NP, E_LAB)
    assert_allclose(phase_shifts(surface, NP, E_LAB), exact, atol=1e-6)
    table = phase_shifts(lambda r: np.interp(r, grid, surface(grid), right=0), NP, E_LAB)
    assert_allclose(table, exact, atol=2e-3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((PAPER_NP, NP, [1, -5]), "-5 MeV"),
        ((PAPER_NP, NP, [np.nan]), "nan MeV"),
        ((PAPER_NP, NP, []), "empty"),
        ((PAPER_NP, PP, 1e-16), "Sommerfeld"),
        ((PAPER_NP, ALPHA_ALPHA, 1, 1), "forbidden"),
        ((PAPER_NP, System(139.57, 938.27, 1), 312), "relativistic=True"),
        ((PAPER_NP, NP, 1, -1), "ell is -1"),
        ((PAPER_NP, NP, 1, 0.5), "ell is 0.5"),
        ((lambda r: np.where(r < 2, np.nan, 0), NP, 1), "nan at r"),
        ((lambda r: np.where(r < 30, -1, np.nan), NP, 1), "nan at r"),
        ((lambda r: -30 if r < 2 else 0, NP, 1), "np.where"),
        ((lambda r: -30j * np.exp(-r), NP, 1), "must be real"),
    ],
)
def test_bad_arguments_get_an_error_that_names_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        phase_shifts(*arguments)


@pytest.mark.parametrize(("system", "ell"), [(NP, 0), (NP, 2), (PP, 0)])
def test_a_potential_may_overwrite_the_radii_that_it_is_given(system, ell):
    def careless(r):
        r /= 0.3
        return -900 * np.exp(-(r**2))

    expected = phase_shifts(lambda r: -900 * np.exp(-((r / 0.3) ** 2)), system, E_LAB, ell)
    assert_allclose(phase_shifts(careless, system, E_LAB, ell), expected, atol=1e-10)


@pytest.mark.parametrize("count", [1, 2, 3, 7, 8, 9, 17])
def test_any_number_of_energies_gives_the_exact_phases_of_a_square_well(count):
    k = np.linspace(0.2, 3, count)
    found = at_k(lambda r: np.where(r < 2, -3, 0), k)
    assert np.abs(modulo_pi(found - shell_phase(3, 0, 2, k))).max() < 1e-8
