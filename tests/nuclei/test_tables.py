import numpy as np
import pytest

from nucbook import nuclei
from nucbook.nuclei.checks import checked_table


def test_ame2020_has_its_published_size():
    listed = nuclei.load_masses(estimates=True)
    # The free neutron and the hydrogen atom are left out.
    assert (len(listed), listed.measured.sum()) == (3558 - 2, 2550 - 2)
    assert len(nuclei.in_region(listed)) == 1291
    assert len(nuclei.in_region(nuclei.load_masses())) == 940


@pytest.mark.parametrize("edition", nuclei.EDITIONS)
def test_every_edition_gives_the_known_binding_energies(edition):
    table = nuclei.load_masses(edition)
    assert list(table) == ["z", "n", "value", "sigma"]
    assert not table.duplicated(["z", "n"]).any() and (table.sigma >= 0).all()
    found = nuclei.look_up(table, [1, 2, 20, 50], [1, 2, 20, 82])
    assert found == pytest.approx([2.224566, 28.2957, 342.0522, 1102.8432], abs=0.01)


@pytest.mark.parametrize(("edition", "count"), [(2003, 130), (2012, 51), (2016, 28), (2020, 0)])
def test_later_measurements_are_not_in_the_older_edition(edition, count):
    later = nuclei.in_region(nuclei.measured_since(edition))
    assert len(later) == count
    assert later.merge(nuclei.load_masses(edition), on=["z", "n"]).empty


def test_radii_are_those_of_angeli_and_marinova():
    radii = nuclei.load_radii()
    assert len(nuclei.in_region(radii)) == 315
    assert nuclei.look_up(radii, [20, 82], [20, 126]) == pytest.approx([3.4776, 5.5012])


def test_half_lives_are_in_seconds():
    lives = nuclei.look_up(nuclei.load_ground_states(), [6, 26], [8, 30], "half_life")
    assert lives == pytest.approx([5700 * 3.156e7, np.inf], rel=0.01)


def test_bismuth_212_has_a_known_alpha_branch():
    (row,) = nuclei.load_ground_states().query("z == 83 and n == 129").itertuples()
    assert (row.half_life, row.half_life_sigma, row.alpha) == pytest.approx((3633, 3.6, 0.3594))


@pytest.mark.parametrize(
    ("name", "mae"),
    [("WS3+RBF", 0.243), ("DZ28", 0.363), ("HFB24", 0.489), ("FRDM12", 0.595), ("UNEDF1", 1.78)],
)
def test_published_models_have_their_known_errors(name, mae):
    table = nuclei.in_region(nuclei.load_masses())
    values = nuclei.look_up(nuclei.load_theory(name), table.z, table.n)
    assert np.nanmean(np.abs(table.value - values)) == pytest.approx(mae, rel=0.03)


def test_the_ws3_table_carries_a_correction_learned_from_neighbours():
    """Plain WS3 has 0.336 MeV on these nuclei, and like any model errs alike on neighbours."""
    measured = nuclei.load_masses(2003).query("z >= 8 and n >= 8")
    rmse, correlation = {}, {}
    for name in ("WS3+RBF", "DZ28", "FRDM95"):
        found = nuclei.residuals(nuclei.load_theory(name), measured)
        pairs = found.merge(found.assign(n=found.n + 1), on=["z", "n"])
        rmse[name] = np.sqrt(np.mean(found.residual**2))
        correlation[name] = pairs.residual_x.corr(pairs.residual_y)
    assert len(measured) == 2149 and rmse["WS3+RBF"] < 0.6 * 0.336
    assert correlation["WS3+RBF"] < 0 and min(correlation["DZ28"], correlation["FRDM95"]) > 0.5


def test_no_even_even_alpha_emitter_strays_a_hundredfold_from_the_geiger_nuttall_law():
    states = nuclei.load_ground_states().query("z % 2 == 0 and n % 2 == 0 and alpha > 0.5")
    states = states.query("z >= 84 and n >= 128")
    alphas = nuclei.measured_separation(nuclei.load_masses(), dz=2, dn=2)
    states = states.assign(q=28.296 - nuclei.look_up(alphas, states.z, states.n))
    states = states.dropna(subset=["q", "half_life"])
    # The coefficients of Sobiczewski, Patyk and Cwiok, Phys. Lett. B 224, 1 (1989).
    law = (1.66175 * states.z - 8.5166) / np.sqrt(states.q) - 0.20228 * states.z - 33.9069
    assert len(states) > 50 and np.abs(np.log10(states.half_life / states.alpha) - law).max() < 2


def test_every_table_of_the_book_passes_as_what_it_is():
    tables = [(nuclei.load_masses(edition, True), "mass") for edition in nuclei.EDITIONS]
    tables += [(nuclei.load_theory(name), "mass") for name in nuclei.MASS_TABLES]
    tables += [(nuclei.load_theory(name, "radius"), "radius") for name in nuclei.RADIUS_TABLES]
    for seed, (table, quantity) in enumerate([*tables, (nuclei.load_radii(), "radius")]):
        for rows in (table, table.sample(30, random_state=seed)):
            assert len(checked_table(rows, quantity)) == len(rows)


@pytest.mark.parametrize(
    ("quantity", "slip"),
    [
        ("mass", lambda z, n, value: 7.289 * z + 8.071 * n - value),  # The mass excess.
        ("mass", lambda z, n, value: 1000 * value),
        ("mass", lambda z, n, value: value / (z + n)),
        ("mass", lambda z, n, value: -value),
        ("mass", lambda z, n, value: value + 10),
        ("radius", lambda z, n, value: value**2),
        ("radius", lambda z, n, value: value * np.sqrt(5 / 3)),  # That of a uniform ball.
        ("radius", lambda z, n, value: value * 1e-15),
    ],
)
def test_any_row_of_another_quantity_or_unit_is_refused_by_name(quantity, slip):
    table = nuclei.in_region(nuclei.load_masses() if quantity == "mass" else nuclei.load_radii())
    for row in table.sample(10, random_state=0).itertuples():
        values = table.value.mask(table.index == row.Index, slip(row.z, row.n, row.value))
        with pytest.raises(ValueError, match=f"Z = {row.z}, N = {row.n} has the value"):
            checked_table(table.assign(value=values), quantity)


def test_separation_energies_look_backwards():
    masses = nuclei.load_masses()
    neutron, protons = (
        nuclei.measured_separation(masses, **step) for step in ({"dn": 1}, {"dz": 2})
    )
    assert nuclei.look_up(neutron, 20, [20, 21]) == pytest.approx([15.635, 8.363], abs=0.002)
    assert nuclei.look_up(protons, 12, 7) < 0  # 19Mg emits two protons.


def test_every_stable_nucleus_is_between_the_drip_lines():
    stable = nuclei.in_region(nuclei.load_ground_states()).query("half_life == inf")
    inside = nuclei.between_drip_lines(nuclei.load_theory("HFB24"))
    assert len(stable.merge(inside)) == len(stable) > 100
    assert np.isnan(nuclei.look_up(inside, 26, 19))  # 45Fe emits two protons.


def test_names_survive_a_round_trip():
    rng = np.random.default_rng(0)
    for z, n in zip(rng.integers(1, 171, 50), rng.integers(0, 180, 50), strict=True):
        assert nuclei.parse_nuclide(nuclei.nuclide_name(z, n)) == (z, n)
        assert nuclei.parse_nuclide(nuclei.nuclide_label(z, n)) == (z, n)
    assert nuclei.parse_nuclide("sn-132") == (50, 82)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nuclei.load_masses(1995), "no edition 1995"),
        (lambda: nuclei.load_theory("DZ28", "radius"), "no radius table 'DZ28'"),
        (lambda: nuclei.load_theory("WS3"), r"choose from WS3\+RBF"),
        (lambda: nuclei.parse_nuclide("132Xx"), "Unknown element 'Xx'"),
        (lambda: nuclei.parse_nuclide("12Sn"), "50 protons"),
        (lambda: nuclei.parse_nuclide("tin"), "Cannot read 'tin'"),
        (lambda: nuclei.LiquidDrop().predict(np.nan, 3), "z is nan"),
        (lambda: nuclei.LiquidDrop().predict(20, -1), "n is -1"),
        (lambda: nuclei.LiquidDrop().predict(20, 20.5), "whole number"),
        (lambda: nuclei.LiquidDrop().predict([1, 2], [1, 2, 3]), "same shape"),
        (lambda: nuclei.DufloZuker().predict(0, 5), "at least one proton"),
        (lambda: nuclei.DufloZuker().predict("Sn", 82), "parse_nuclide"),
    ],
)
def test_bad_arguments_name_their_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
