"""Binding energies, atomic mass excesses and Q values, and how each follows from the others.

The constants are those of AME2020: Wang, Huang, Kondev, Audi and Naimi, Chin. Phys. C 45, 030003
(2021).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nucbook.arrays import FloatArray

#: The mass excesses of the neutron and of the hydrogen atom, in MeV.
NEUTRON_EXCESS, HYDROGEN_EXCESS = 8.07131806, 7.288971064
_HELIUM_EXCESS = 2.42491587  # MeV
_ELECTRON_MASS = 0.51099895  # MeV

#: How to go on after "the error is 0".
EXACT = "which would make that mass exact; give its real error, or a bound on it"


def is_exact(z: ArrayLike, n: ArrayLike) -> NDArray[np.bool_]:
    """Whether a mass has no error: carbon-12 defines the unit, and one nucleon has no binding."""
    return (np.equal(z, 6) & np.equal(n, 6)) | (np.add(z, n) == 1)


def to_mass_excess(z: ArrayLike, n: ArrayLike, binding: ArrayLike) -> FloatArray:
    """Atomic mass excesses from total binding energies.

    Parameters
    ----------
    z, n : array_like of int
        Proton and neutron numbers.
    binding : array_like
        Binding energies in MeV.

    Returns
    -------
    ndarray
        In MeV.

    Examples
    --------
    >>> print(f"{to_mass_excess(8, 8, 127.6193):.3f} MeV")
    -4.737 MeV
    """
    return np.asarray(z) * HYDROGEN_EXCESS + np.asarray(n) * NEUTRON_EXCESS - np.asarray(binding)


def to_binding(z: ArrayLike, n: ArrayLike, excess: ArrayLike) -> FloatArray:
    """Total binding energies from atomic mass excesses.

    Parameters
    ----------
    z, n : array_like of int
        Proton and neutron numbers.
    excess : array_like
        Mass excesses in MeV.

    Returns
    -------
    ndarray
        In MeV.
    """
    return to_mass_excess(z, n, excess)  # The relation is its own inverse.


class Decay(NamedTuple):
    """A decay whose Q value is BE(Z − dz, N − dn) − BE(Z, N) + offset.

    Attributes
    ----------
    dz, dn : int
        The protons and the neutrons that the nucleus loses.
    offset : float
        In MeV.
    """

    dz: int
    dn: int
    offset: float


def _decay(dz: int, dn: int, emitted: float = 0.0) -> Decay:
    """`emitted` is the mass excess, in MeV, of what the daughter atom does not keep."""
    return Decay(dz, dn, dz * HYDROGEN_EXCESS + dn * NEUTRON_EXCESS - emitted)


#: The decays by name. ``"ec"`` is electron capture, and ``"2beta-"`` is double β⁻ decay.
DECAYS = {
    "alpha": _decay(2, 2, _HELIUM_EXCESS),
    "beta-": _decay(-1, 1),
    "beta+": _decay(1, -1, 2 * _ELECTRON_MASS),  # The positron, and the atom's spare electron.
    "ec": _decay(1, -1),
    "2beta-": _decay(-2, 2),
}
