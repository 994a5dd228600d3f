"""The two particles as a reader names them, such as ``"np"`` or ``"p-12C"``."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nucbook.elements import ELEMENTS
from nucbook.paths import DATA
from nucbook.scattering.systems import NEUTRON_MASS, PP, PROTON_MASS, SYSTEMS, System

# Z and N of the particles that have a name of their own.
_PARTICLES = {"n": (0, 1), "p": (1, 0), "d": (1, 1), "t": (1, 2), "alpha": (2, 2)}
# Ground-state spins by Z and N. With both even the spin is 0; any other is left unstated.
_SPINS = {(0, 1): 0.5, (1, 0): 0.5, (1, 1): 1.0, (1, 2): 0.5, (2, 1): 0.5}


def _nuclide(name: str) -> tuple[int, int]:
    """Z and N of ``"p"``, ``"4he"`` or ``"c12"``."""
    if name in _PARTICLES:
        return _PARTICLES[name]
    symbol, mass_number = name.strip("0123456789").capitalize(), re.sub(r"\D", "", name)
    if symbol not in ELEMENTS or not mass_number:
        raise ValueError(f"Unknown nuclide {name!r}; write n, p, d, t, alpha, or the like of 12C.")
    z = ELEMENTS.index(symbol)
    return z, int(mass_number) - z


def _listed(table: str, nuclide: tuple[int, int]) -> float | None:
    return pd.read_csv(DATA / table, index_col=["z", "n"])["value"].get(nuclide)


def _mass_and_radius(z: int, n: int) -> tuple[float, float]:
    """A nucleus's mass in MeV/c² (AME2020), and its charge radius in fm."""
    binding = 0.0 if (z, n) in ((0, 1), (1, 0)) else _listed("ame2020.csv", (z, n))
    if binding is None:
        raise ValueError(f"The mass table has no {z + n}{ELEMENTS[z]}; give the masses as numbers.")
    # Where none was measured, that of a uniform sphere of radius 1.2 A^(1/3) fm.
    radius = _listed("radii.csv", (z, n)) or math.sqrt(3 / 5) * 1.2 * (z + n) ** (1 / 3)
    return float(z * PROTON_MASS + n * NEUTRON_MASS - binding), float(radius)


def _system_of(projectile: tuple[int, int], target: tuple[int, int]) -> System:
    pair = (projectile, target)
    masses, radii = zip(*(_mass_and_radius(z, n) for z, n in pair), strict=True)
    one, other = (_SPINS.get((z, n), None if z % 2 or n % 2 else 0.0) for z, n in pair)
    spins = None if one is None or other is None else (one, other)
    if projectile == target and spins is None:
        raise ValueError(
            "The spin of these identical nuclei is not known here. Give their masses in MeV/c², "
            'their charge product and their spin, as in "5601.5,5601.5,9,identical spin 1".'
        )
    charges = projectile[0] * target[0]
    radius = math.hypot(*radii) if charges else 0.0
    system = System(masses[0], masses[1], charges, identical=projectile == target, spins=spins)
    return system if system == PP else replace(system, charge_radius=radius)


def find_system(system: str | Sequence[float | str] | System) -> System:
    """Understand a system as a reader writes it.

    Parameters
    ----------
    system : str, sequence or System
        A name in `SYSTEMS`; or two nuclides, the projectile first, such as ``"n-4He"`` or
        ``"p-12C"``; or two masses in MeV/c² and a charge product, perhaps followed by ``distinct``
        or ``identical spin 0.5``. Nuclides and numbers may end in ``,relativistic``.

    Returns
    -------
    System
        The two particles. Nuclides bring their masses, the spins of even-even nuclei and of those
        up to A = 3, and the size of their charges. The pairs in `SYSTEMS` have point charges, so
        ``"4He-4He"`` differs from ``"alpha-alpha"``.

    Examples
    --------
    >>> pair = find_system("p-12C")
    >>> round(pair.target_mass, 1), pair.spins, round(pair.charge_radius, 2)
    (11174.9, (0.5, 0.0), 2.62)
    """
    if isinstance(system, System):
        return system
    text = unicodedata.normalize("NFKC", ",".join(map(str, np.ravel(system))))
    text = text.lower().replace(" ", "").replace("α", "alpha").replace("–", "-")
    by_letters = {name.replace("-", ""): known for name, known in SYSTEMS.items()}
    if known := by_letters.get(re.sub(r"[-_+]", "", text)):
        return known
    nuclide = r"(\d{0,3}[a-z]+|[a-z]+\d{1,3})"
    if match := re.fullmatch(rf"{nuclide}[-+]{nuclide}(,relativistic)?", text):
        pair = _system_of(_nuclide(match[1]), _nuclide(match[2]))
        return replace(pair, relativistic=True) if match[3] else pair
    number = r"(-?\d+\.?\d*)"
    words = rf"(?:,(distinct)|,identicalspin{number})?(,relativistic)?"
    if match := re.fullmatch(rf"\[?{number},{number}(?:,{number})?{words}]?", text):
        one, other, charges, distinct, spin, relativistic = match.groups()
        stated: dict[str, Any] = {"relativistic": True} if relativistic else {}
        if distinct or spin:
            stated |= {"identical": not distinct, "spins": (float(spin),) * 2 if spin else None}
        return System(float(one), float(other), float(charges or 0), **stated)
    raise ValueError(
        f"Unknown system {system!r}; choose from {list(SYSTEMS)}, name two nuclides as in "
        "p-12C, or give the two masses in MeV/c², the projectile's first, and the charge "
        "product, as in 938.27,3727.38,2."
    )
