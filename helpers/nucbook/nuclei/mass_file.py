"""The mass file of the Atomic Mass Evaluation, in the evaluators' own format.

A line holds N, Z, A, the element, a flag for the origin of the mass, the mass excess in keV and
its error, and then quantities that follow from those. We read it by that order and not by column:
the widths change between editions, and the rounded files do not keep to their own format line.
"""

import re
from collections.abc import Sequence

import pandas as pd

from nucbook.elements import ELEMENTS
from nucbook.nuclei.masses import HYDROGEN_EXCESS, NEUTRON_EXCESS, is_exact

_NUMBER = r"-?(?:\d+[.#]?\d*|\.\d+)"  # A "#" in place of the decimal point marks an estimate.
_LINE = re.compile(
    r"(?P<counts>(?:\s*-?\d{1,3}(?=[\s-])){2,5})\s+(?P<element>[A-Za-z]{1,3})\s+"
    r"(?:[^\s.#]{1,4}(?<!\d)\s+)?"  # The origin, such as -2n or ++.
    rf"(?P<excess>{_NUMBER})\s+(?P<sigma>{_NUMBER}|a)"
    r"(?:\s+-?\d|(?<=\.\d{3})\d{7}[.#])"  # Before 2003 the next number can touch the error.
)
_STARTS_AS_DATA = re.compile(r"[\s\d-]*\d\s+\d")
# The atomic mass in micro-u, in two groups, and its error: no other table ends its lines so.
_ATOMIC_MASS = re.compile(r" \d{1,3} \d{6}[.#]?\d*\s+[\d.#a]+\s*$")
_LONGEST = 400  # characters, three times a line of 2020
_SMALLEST_SIGMA = "0.0005"  # keV. The rounded files write "a" for an error below this.


def is_mass_file(lines: Sequence[str]) -> bool:
    """Whether these are lines of the evaluators' file, with or without its header."""
    starts = (line[:_LONGEST] for line in lines)
    return any(_LINE.match(line) and _ATOMIC_MASS.search(line) for line in starts)


def is_companion_file(lines: Sequence[str]) -> bool:
    """Whether lines that are no mass file start with the banner of the evaluators' program."""
    return "A T O M I C" in "".join(lines[:1])


def _nucleus(counts: list[int], element: str) -> tuple[int, int] | None:
    """Z and N from the whole numbers before an element. The rounded files give each A only once.

    An element that had no name at the time has a symbol that we do not know.
    """
    *_, before, n, z = [-1, *counts]
    readings = [(n, before)] if before + n == z else []
    for protons, neutrons in [*readings, (z, n)]:
        if element not in ELEMENTS[:104] or ELEMENTS.index(element) == protons:
            return protons, neutrons
    return None


def parse_mass_file(lines: Sequence[str], name: str) -> pd.DataFrame:
    """The binding energies in a mass file.

    Parameters
    ----------
    lines : sequence of str
        The lines of the file.
    name : str
        Its name, for messages.

    Returns
    -------
    DataFrame
        ``z``, ``n``, ``value`` and ``sigma`` in MeV, and ``measured``; the index is the line
        number. The file's own neutron and hydrogen atom define the binding energy, and are left
        out. If it lacks them, those of AME2020 are used.
    """
    rows = {}
    for number, line in enumerate(lines, 1):
        match = _LINE.match(line[:_LONGEST])
        if not match and not _STARTS_AS_DATA.match(line[:_LONGEST]):
            continue  # The header, which may be repeated on each page.
        counts = list(map(int, re.findall(r"-?\d+", match["counts"]))) if match else []
        nucleus = match and _nucleus(counts, match["element"])
        if not match or not nucleus or min(nucleus) < 0:
            raise ValueError(
                f"{name}, row {number}: this is not N, Z, A, the element, the mass excess and its "
                f"error, as in the other rows; mend the row, or leave it out with skip={number}."
            )
        texts = match["excess"], match["sigma"].replace("a", _SMALLEST_SIGMA)
        excess, sigma = (float(text.replace("#", ".")) / 1000 for text in texts)
        if not is_exact(*nucleus):  # An error that is printed as 0.000 has been rounded too.
            sigma = sigma or float(_SMALLEST_SIGMA) / 1000
        rows[number] = (*nucleus, excess, sigma, "#" not in match["excess"])

    table = pd.DataFrame.from_dict(rows, "index", columns=["z", "n", "value", "sigma", "measured"])
    excesses = {(z, n): excess for z, n, excess, *_ in rows.values()}
    hydrogen, neutron = excesses.get((1, 0), HYDROGEN_EXCESS), excesses.get((0, 1), NEUTRON_EXCESS)
    table["value"] = table.z * hydrogen + table.n * neutron - table.value
    return table[table.z + table.n > 1]
