"""Files of masses. The evaluators' files are imitated here, from the book's own table."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nucbook import nuclei
from nucbook.nuclei.masses import to_mass_excess
from nucbook.nuclei.nuclides import split_names

AME = nuclei.load_masses(estimates=True)
# Calcium-48 and tin-132, whose mass excesses are −44224.9 and −76546.6 keV.
TWO = pd.DataFrame({"z": [20, 50], "n": [28, 82], "value": [416.0012, 1102.8432]})


def read(tmp_path, text, **options):
    (tmp_path / "masses.txt").write_text(text, encoding="utf-8")
    return nuclei.read_masses(tmp_path / "masses.txt", **options)


def evaluators_lines(table, width=14, decimals=5, rounded=False):
    lines = ["1    x    A T O M I C   M A S S   A D J U S T M E N T", "0     DATE  1 Jan 2030", ""]
    last_a = 0
    for row in table.assign(a=table.z + table.n).sort_values(["a", "z"]).itertuples():
        excess = 1000 * to_mass_excess(row.z, row.n, row.value)
        numbers = excess, 1000 * row.sigma, 1000 * row.value / row.a, 0.1
        texts = [f"{x:.{decimals}f}" if row.measured else f"{x:.0f}#" for x in numbers]
        counts = f"{row.n - row.z:3}{row.n:5}{row.z:5}{row.a:5}"
        if rounded:
            counts = f"{row.n:8}{row.z:5}{row.a if row.a != last_a else '':5}"
        origin = ("", "x", "-", "++", "-3n", "2p-n", "IT")[row.Index % 7]
        whole, micro = divmod(row.a * 1e6 + excess / 0.93149410242, 1e6)
        lines.append(
            f"{'0' if row.a != last_a else ' '}{counts} {nuclei.ELEMENTS[row.z]:3}{origin:>4} "
            + "".join(text.rjust(width) for text in texts)
            + f" B-      *      {whole:3.0f} {micro:012.5f}    0.10000"
        )
        last_a = row.a
    return lines


@pytest.mark.parametrize("layout", [{}, {"width": 19, "decimals": 8}, {"rounded": True}])
def test_an_evaluators_file_is_read_whatever_its_widths(tmp_path, layout):
    text = "\r\n".join(evaluators_lines(AME, **layout))
    pd.testing.assert_frame_equal(read(tmp_path, text, estimates=True), AME, atol=1e-6)
    assert len(read(tmp_path, text)) == AME.measured.sum()


def test_lines_cut_from_an_evaluators_file_need_neither_header_nor_spacing(tmp_path):
    lines = evaluators_lines(AME.merge(TWO[["z", "n"]]))[3:]
    found = read(tmp_path, "\n".join(" ".join(line.split()) for line in lines))
    pd.testing.assert_frame_equal(found[["z", "n", "value"]], TWO, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "damage",
    [lambda line: line[:38], lambda line: line.replace("Sn", "Sb"), lambda line: line[:12]],
)
def test_a_damaged_line_of_an_evaluators_file_is_named_and_can_be_skipped(tmp_path, damage):
    *lines, last = evaluators_lines(AME.merge(TWO[["z", "n"]]))
    text = "\n".join([*lines, damage(last)])
    with pytest.raises(ValueError, match="row 5: .* skip=5"):
        read(tmp_path, text)
    assert read(tmp_path, text, skip=5).z.tolist() == [20]


@pytest.mark.parametrize(
    "text",
    [
        "nuclide,mass excess (keV),error (keV)\n48Ca,-44224.9,5\n132Sn,-76546.6,20",
        "Isotope;ME / MeV;δME / keV\nSn-132;−76,5466;20\nCa-48;−44,2249;5",
        "Z\tN\tBE [MeV]\tsigma\n20\t28\t416.0012\t0.005\n50\t82\t1102.8432\t0.02",
        "A,Z,binding_energy_keV,dBE\n48,20,416001.2,5\n132,50,1102843.2,20",
        "El A ME_exp unc\nCa 48 -44224.9 5\nSn 132 -76546.6 20",
        "N,A,B/A (keV),err\n28,48,8666.692,0.1041667\n82,132,8354.873,0.1515152",
        "¹³²Sn  -76546.6 ± 20\n⁴⁸Ca  -44224.9 ± 5",
        "48 Ca -44224.9 5\n132 Sn -76546.6 20",
        "Isotope  Mass excess (MeV)  Error (keV)\n48Ca     -44.2249  5\n132Sn    -76.5466  20",
        "48Ca 416.0012(50)\n132Sn 1102.8432(200)",
        "# Mass excesses in MeV\nname,Δ,σ\ncalcium-48,-44.2249,0.005\ntin-132,-76.5466,0.020",
        "nuclide,T (s),err,ME,err,ref\n48Ca,9,1,-44224.9,5,a\n132Sn,39.7,0.8,-76546.6,20,b",
        "z,n,value,sigma,measured\n20,28,416.0012,.005,1\n20,40,460,1,0\n50,82,1102.8432,.02,1",
    ],
)
def test_a_typed_table_gives_binding_energies_in_mev(tmp_path, text):
    expected = TWO.assign(sigma=[0.005, 0.02])
    pd.testing.assert_frame_equal(read(tmp_path, text), expected, atol=1e-4, rtol=0)


def test_a_workbook_with_one_column_of_numbers_is_read(tmp_path):
    book = openpyxl.Workbook()
    for row in [("nuclide", "ME (keV)"), ("48Ca", "-44224.9(50)")]:
        book.active.append(row)
    book.save(tmp_path / "new.xlsx")
    assert nuclei.read_masses(tmp_path / "new.xlsx").round(3).values.tolist() == [
        [20, 28, 416.001, 0.005]
    ]


@pytest.mark.parametrize(
    ("text", "cause", "way_out"),
    [
        ("20 28 -44224.9 5", "Say which is which", {"columns": "z:0,n:1,mass_excess:2,sigma:3"}),
        (
            "nuclide,ME,ME new\n48Ca,-44224(4),-44224.9(50)",
            "could all be",
            {"columns": "mass_excess:2"},
        ),
        (
            "nuclide,ME,BE\n48Ca,-44224.9(50),416(1)",
            "both 'ME' and 'BE'",
            {"columns": "mass_excess:ME"},
        ),
        ("nuclide,ME,stat err,total err\n48Ca,-44224.9,3,5", "whole error", {"columns": "sigma:3"}),
        ("nuclide,ME (MeV),err\n48Ca,-44224.9,5", "about 41. is expected", {"unit": "keV"}),
        (
            "nuclide,ME,err\n48Ca,-44224.9,5\n48Ca,-44220,9",
            "row 3: 48Ca appears twice",
            {"skip": 3},
        ),
        ("nuclide,ME,err\n48Ca,-44224.9,5\n60Ca,11000#,700#", "row 3: .*'11000#'", {"skip": 3}),
        ("nuclide,ME,err\n48Ca,-44224.9,5\n99mTc,-87185,1", "row 3: .*isomer", {"skip": 3}),
    ],
)
def test_an_ambiguous_table_names_the_cause_and_the_way_out_works(tmp_path, text, cause, way_out):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, text)
    found = read(tmp_path, text, **way_out)
    assert found.round(3).values.tolist() == [[20, 28, 416.001, 0.005]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nuclide,ME,err\n23F,3.29,0.03", "in keV or mass excesses in MeV"),
        ("nuclide,ME\n48Ca,-44224.9", "has no errors"),
        ("nuclide,ME,err\n48Ca,-44224.9,-5", "row 2: the error is missing or negative"),
        ("nuclide,BE (MeV),err (MeV)\n48Ca,416.0,50", "error of 50 MeV"),
        ("nuclide,BE (MeV),err\n48Ca,416.001,3", "Are they in keV"),
        ("nuclide,ME (keV),err\n12C,0,0\n48Ca,-44224.9,0", "row 3: the error is 0"),
        ("nuclide,BE (MeV),err\n48Ca,-416.0,0.1", "bound by -416"),
        ("nuclide,ME (µu),err\n48Ca,-47477,5", "no energy"),
        ("nuclide,ME (keV),err (%)\n48Ca,-44224.9,0.01", "no energy"),
        ("nuclide,Z,ME,err\n48Ca,22,-44224.9,5", "row 2: the columns disagree on Z"),
        ("Z,N,A,ME,err\n20,28,49,-44224.9,5", "disagree on A"),
        ("Z,ME,err\n20,-44224.9,5", "which nuclei"),
        ("Z,N,ME,err\n20.5,28,-44224.9,5", "Z is 20.5"),
        ("1 A T O M I C   M A S S\n 48 Ca 20 17227.9 2.2 29029.6 1.8", "no list of mass excesses"),
    ],
)
def test_a_table_that_cannot_be_right_is_refused(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, text)


def test_any_measured_masses_come_back_from_a_typed_table(tmp_path):
    random = np.random.default_rng(0)
    for _ in range(20):
        rows = nuclei.load_masses().sample(random.integers(1, 9), random_state=random).sort_index()
        unit, scale = [("keV", 1000), ("MeV", 1)][random.integers(2)]
        name = [nuclei.nuclide_name, nuclei.nuclide_label][random.integers(2)]
        typed = {
            "nuclide": list(map(name, rows.z, rows.n)),
            f"ME ({unit})": to_mass_excess(rows.z, rows.n, rows.value) * scale,
            "error": rows.sigma * scale,
        }
        text = pd.DataFrame(typed).to_csv(
            sep=",;\t"[random.integers(3)], index=False, float_format="%.9f"
        )
        pd.testing.assert_frame_equal(read(tmp_path, text), rows.reset_index(drop=True), atol=1e-6)


@pytest.mark.parametrize(
    "name", ["208Pb", "PB208", "pb-208", "Lead 208", "$^{208}\\mathrm{Pb}$", "Pb–208", "Z=82,N=126"]
)
def test_lead_208_has_many_spellings(name):
    assert nuclei.parse_nuclide(name) == (82, 126)


def test_names_that_look_alike_are_told_apart():
    names = ["n", "14n", "p", "31p", "55mn", "147Sm", "oganesson-294", "gold197"]
    assert [nuclei.parse_nuclide(name)[0] for name in names] == [0, 7, 1, 15, 25, 62, 118, 79]


@pytest.mark.parametrize("line", ["Z=82 A=208", "a = 208, n = 126", "N=126 Z=82 A=208", "Z82 N126"])
def test_any_two_of_z_n_and_a_name_a_nucleus(line):
    names = split_names(f"N14 N15 {line} 16O N 14".split())
    assert list(map(nuclei.parse_nuclide, names)) == [(7, 7), (7, 8), (82, 126), (8, 8), (7, 7)]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Z=82", "two of"),
        ("Z=8,Z=9", "two of"),
        ("Z=82,A=8", "Z \\+ N"),
        ("Z=1,N=1,A=3", "Z \\+ N"),
    ],
)
def test_counts_that_fix_no_nucleus_are_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        nuclei.parse_nuclide(name)


def test_a_new_mass_with_an_error_of_zero_is_refused():
    new = pd.DataFrame({"z": [50], "n": 90, "mass_excess_keV": -34_000, "sigma_keV": 0})
    with pytest.raises(ValueError, match="N = 90 has an error of 0"):
        nuclei.load_model("ensemble").updated(new)
