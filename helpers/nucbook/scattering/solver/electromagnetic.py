"""The step from the electromagnetic convention of the pp tables to plain Coulomb waves."""

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Potential
from nucbook.scattering.potentials import pion_malfliet_tjon
from nucbook.scattering.solver.phases import phase_shifts
from nucbook.scattering.systems import E_SQUARED, ELECTRON_MASS, HBAR_C, PP

_ELECTRON = ELECTRON_MASS / HBAR_C  # fm^-1

# Fitted to PWA93 pp 1S0. Any potential that fits those phases gives the same shift to 0.002°.
_PROTON_PROTON = pion_malfliet_tjon(PP, tail=-10.9).potential([225.01, 40.724, 2.6443])


def vacuum_polarisation(r: ArrayLike) -> FloatArray:
    """The potential in MeV that virtual electron-positron pairs add between two protons.

    It is a few parts in a thousand of the Coulomb potential, and reaches to about 200 fm
    (Uehling, Phys. Rev. 48, 55 (1935)).
    """
    radii, step = np.asarray(r, dtype=float), 0.15
    # Uehling's integral over x = cosh t, for which the trapezium rule converges very fast.
    # Ending at t = 22 leaves nothing out at any radius above 1e-6 fm.
    integral = sum(
        step * (1 + 0.5 / x**2) * (1 - 1 / x**2) * np.exp(-2 * _ELECTRON * x * radii)
        for x in np.cosh(np.arange(step, 22, step))
    )
    return 2 / (3 * np.pi) * E_SQUARED**2 / HBAR_C * integral / radii


def electromagnetic_shift(e_lab: ArrayLike, nuclear: Potential = _PROTON_PROTON) -> FloatArray:
    """Degrees to add to a tabulated pp ¹S₀ phase before fitting it with the Coulomb force alone.

    The tables list δ(nuclear + vacuum polarisation) − δ(vacuum polarisation), each relative to
    Coulomb waves, and `phase_shifts` gives δ(nuclear). The other electromagnetic terms, such as
    the protons' size and magnetic moments, are short-ranged or tiny in this wave, and become
    part of the fitted potential.

    Parameters
    ----------
    e_lab : array_like
        Laboratory energies in MeV.
    nuclear : callable
        A potential that fits the pp phases, from fm to MeV; which one hardly matters.

    Returns
    -------
    numpy.ndarray
        Degrees, with the shape of `e_lab`.
    """
    both = phase_shifts(lambda r: np.add(nuclear(r), vacuum_polarisation(r)), PP, e_lab)
    tabulated = both - phase_shifts(vacuum_polarisation, PP, e_lab)
    return phase_shifts(nuclear, PP, e_lab) - tabulated
