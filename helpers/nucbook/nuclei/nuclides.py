"""Naming nuclei, and checking the proton and neutron numbers that stand for them."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import IntArray
from nucbook.elements import ELEMENTS

_MOST_NUCLEONS = 1000
_DIGITS, _SUPERSCRIPTS = "0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"
_ROOTS = str.maketrans(_DIGITS, "nubtqphsoe")  # IUPAC spells out Z: nil, un, bi, tri, ...
_UNNAMED = range(len(ELEMENTS), _MOST_NUCLEONS + 1)
#: The symbol of each proton number, provisional ones included.
SYMBOLS = (*ELEMENTS, *(str(z).translate(_ROOTS).capitalize() for z in _UNNAMED))
_NAMES = """
neutron hydrogen helium lithium beryllium boron carbon nitrogen oxygen fluorine neon sodium
magnesium aluminium silicon phosphorus sulfur chlorine argon potassium calcium scandium titanium
vanadium chromium manganese iron cobalt nickel copper zinc gallium germanium arsenic selenium
bromine krypton rubidium strontium yttrium zirconium niobium molybdenum technetium ruthenium rhodium
palladium silver cadmium indium tin antimony tellurium iodine xenon caesium barium lanthanum cerium
praseodymium neodymium promethium samarium europium gadolinium terbium dysprosium holmium erbium
thulium ytterbium lutetium hafnium tantalum tungsten rhenium osmium iridium platinum gold mercury
thallium lead bismuth polonium astatine radon francium radium actinium thorium protactinium uranium
neptunium plutonium americium curium berkelium californium einsteinium fermium mendelevium nobelium
lawrencium rutherfordium dubnium seaborgium bohrium hassium meitnerium darmstadtium roentgenium
copernicium nihonium flerovium moscovium livermorium tennessine oganesson
"""
#: The proton number of each symbol and name, in lower case. So "n" is nitrogen.
PROTONS = {
    word.lower(): z for words in (SYMBOLS, _NAMES.split()) for z, word in enumerate(words)
} | {"aluminum": 13, "sulphur": 16, "cesium": 55}
_PARTICLES = {
    **dict.fromkeys(["n", "1n", "n1", "neutron"], (0, 1)),
    **dict.fromkeys(["p", "proton"], (1, 0)),
    **dict.fromkeys(["d", "deuteron", "deuterium"], (1, 1)),
    **dict.fromkeys(["t", "triton", "tritium"], (1, 2)),
    **dict.fromkeys(["α", "alpha"], (2, 2)),
}
_DECORATION = re.compile(r"\\(mathrm|text|rm)|[\s$^{}_‐‑–−-]")  # Hyphens, spaces and LaTeX.
_COUNT = re.compile(r"([ZNA])=?([0-9]{1,3})(?![0-9]),?", re.IGNORECASE)
_ISOMER = re.compile(r"\d+m\d?[A-Z][a-z]?|(\d+[A-Z][a-z]?|[A-Z][a-z]*\d+)(m\d?|\*)")


def as_nuclei(z: ArrayLike, n: ArrayLike) -> tuple[IntArray, IntArray]:
    """Check proton and neutron numbers, and return them as integer arrays of one shape."""
    checked = []
    for name, given in (("z", z), ("n", n)):
        try:
            numbers = np.asarray(given, dtype=float)
        except (TypeError, ValueError):
            raise ValueError(
                f"{name} must hold numbers; parse_nuclide('132Sn') turns a name into z and n."
            ) from None
        valid = (numbers >= 0) & (numbers <= _MOST_NUCLEONS) & (numbers == np.round(numbers))
        if not valid.all():
            raise ValueError(
                f"{name} is {numbers[~valid][0]:g}; it counts nucleons, "
                f"so it must be a whole number from 0 to {_MOST_NUCLEONS}."
            )
        checked.append(numbers.astype(np.int64))
    try:
        protons, neutrons = np.broadcast_arrays(*checked)
    except ValueError:
        raise ValueError(
            f"z has shape {checked[0].shape} and n has shape {checked[1].shape}; "
            "give them the same shape, or a single number for one of them."
        ) from None
    return protons, neutrons


def nuclide_name(z: int, n: int) -> str:
    """The plain name of a nucleus.

    Parameters
    ----------
    z, n : int
        Proton and neutron numbers.

    Returns
    -------
    str
        Such as ``"132Sn"``. An element without a name has its provisional IUPAC symbol.

    Examples
    --------
    >>> nuclide_name(50, 82), nuclide_name(120, 184)
    ('132Sn', '304Ubn')
    """
    z, n = map(int, as_nuclei(z, n))
    return f"{z + n}{SYMBOLS[z]}"


def nuclide_label(z: int, n: int) -> str:
    """The name of a nucleus for prose and figures.

    Parameters
    ----------
    z, n : int
        Proton and neutron numbers.

    Returns
    -------
    str
        Such as ``"¹³²Sn"``.
    """
    return nuclide_name(z, n).translate(str.maketrans(_DIGITS, _SUPERSCRIPTS))


def _from_counts(name: str, counts: list[tuple[str, int]]) -> tuple[int, int]:
    """Z and N from two or three of Z, N and A."""
    given = dict(counts)
    if not 1 < len(given) == len(counts):
        raise ValueError(f"{name!r} needs two of Z, N and A, once each, as in 'Z=82,A=208'.")
    z = given["Z"] if "Z" in given else given["A"] - given["N"]
    n = given["N"] if "N" in given else given["A"] - z
    if min(z, n) < 0 or given.get("A", z + n) != z + n:
        raise ValueError(f"{name!r} is no nucleus: A must be Z + N, and neither can be negative.")
    return z, n


def split_names(words: Sequence[str]) -> list[str]:
    """The names among the words of a command line, where the shell splits "Pb 208" in two."""
    # A run of counts in which no letter comes twice. Without its equals sign, N14 is nitrogen.
    counts = r"Z\d+[, ]*N\d+|([ZNA])=\d+[, ]*(?!\1)([ZNA])=\d+(?:[, ]*(?!\1|\2)[ZNA]=\d+)?"
    line = re.sub(r"\s*=\s*", "=", " ".join(words))
    names: list[str] = []
    for match in re.finditer(rf"{counts}|[^\s,]+", line, re.IGNORECASE):
        halves = sorted([names[-1], match[0]], key=str.isdigit) if names else ["", ""]
        if halves[0].isalpha() and halves[1].isdigit():
            names[-1] += match[0]
        else:
            names.append(match[0])
    return names or [""]


def parse_nuclide(name: str) -> tuple[int, int]:
    """The nucleus that a name stands for.

    Parameters
    ----------
    name : str
        Such as ``"132Sn"``, ``"Sn-132"``, ``"¹³²Sn"``, ``"tin 132"``, ``"^{132}Sn"`` or
        ``"Z=50,N=82"`` (any two of Z, N and A), in any case; or ``"n"``, ``"p"``, ``"d"``,
        ``"t"`` or ``"alpha"``.

    Returns
    -------
    z, n : int
        Proton and neutron numbers.

    Examples
    --------
    >>> parse_nuclide("132Sn")
    (50, 82)
    """
    text = _DECORATION.sub("", str(name)).translate(str.maketrans(_SUPERSCRIPTS, _DIGITS))
    if text in _PARTICLES:
        return _PARTICLES[text]
    counts = _COUNT.findall(text)
    if not _COUNT.sub("", text) and (len(counts) > 1 or "=" in text):  # N14 alone is nitrogen.
        return _from_counts(name, [(letter.upper(), int(count)) for letter, count in counts])
    match = re.fullmatch(r"([0-9]{1,3})([A-Za-z]+)|([A-Za-z]+)([0-9]{1,3})", text)
    element = (match[2] or match[3]) if match else ""
    if element.lower() not in PROTONS and _ISOMER.fullmatch(text):
        raise ValueError(f"{name!r} is an isomer; the models and tables hold ground states only.")
    if not match:
        raise ValueError(f"Cannot read {name!r} as a nucleus; write it like '132Sn' or 'Sn-132'.")
    if element.lower() not in PROTONS:
        raise ValueError(f"Unknown element {element!r} in {name!r}; use a symbol such as 'Sn'.")
    a, z = int(match[1] or match[4]), PROTONS[element.lower()]
    if a < z:
        raise ValueError(f"{name!r} has mass number {a}, but {SYMBOLS[z]} has {z} protons.")
    return z, a - z
