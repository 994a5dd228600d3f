"""Cross sections of unpolarised particles, from a central potential for each total spin."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import eval_legendre

from nucbook.arrays import FloatArray, IntArray
from nucbook.scattering.family import Potential
from nucbook.scattering.solver.coulomb import coulomb_phase
from nucbook.scattering.solver.mesh import ConvergenceError
from nucbook.scattering.solver.phases import MAX_ELL, phase_shifts
from nucbook.scattering.systems import System

#: One potential, or one for each total spin.
BySpin = Potential | Mapping[float, Potential]

_NEGLIGIBLE = 1e-7  # Radians. The sum over ℓ ends when two waves in a row are below this.


def _partial_waves(
    force: BySpin, system: System, e_lab: ArrayLike
) -> Iterator[tuple[float, IntArray, FloatArray]]:
    """For each total spin: its share of the collisions, its ℓ, and their phases in radians."""
    spins = sorted({*system.total_spins(0), *system.total_spins(1)})
    potentials = force if isinstance(force, Mapping) else {0.0: force}
    if set(potentials) != set(spins):
        example = ", ".join(f"{spin:g}: V_{2 * spin + 1:g}" for spin in spins)
        raise ValueError(
            f"A cross section averages over the total spins, and the System has {spins}. "
            f"Give a potential for each, as in {{{example}}}."
        )
    for spin in spins:
        ells = [ell for ell in range(MAX_ELL + 1) if not system.identical or (ell + spin) % 2 == 0]
        phases: list[FloatArray] = []
        while len(phases) < 3 or np.abs(phases[-2:]).max() > _NEGLIGIBLE:
            if len(phases) == len(ells):
                raise ConvergenceError(f"Waves beyond ell = {MAX_ELL} scatter; lower the energy.")
            delta = phase_shifts(potentials[spin], system, e_lab, ells[len(phases)])
            phases.append(np.radians(delta))
        share = (2 * spin + 1) / sum(2 * each + 1 for each in spins)
        yield share, np.array(ells[: len(phases)]), np.stack(phases, axis=-1)


def _stating(system: System, identical: bool | None) -> System:
    if identical is None:
        return system
    return replace(system, identical=identical, spins=system.spins or (0, 0))


def cross_section(
    potential: BySpin, system: System, e_lab: ArrayLike, identical: bool | None = None
) -> FloatArray:
    """The total cross section, summed over all partial waves and averaged over spins.

    Parameters
    ----------
    potential : callable or dict
        From radii in fm to MeV. Particles with spin need one for each total spin: for nucleons,
        ``{0: singlet, 1: triplet}``. Each acts in every ℓ. Real nucleons feel other forces in odd
        waves, and a tensor force, so this describes them only where S waves dominate.
    system : System
        The two particles, uncharged. If it states no spins, they have none.
    e_lab : array_like
        Laboratory energies in MeV.
    identical : bool, optional
        Takes the place of what `system` states.

    Returns
    -------
    numpy.ndarray
        In fm² (100 fm² make a barn), with the shape of `e_lab`.

    Examples
    --------
    Slow neutrons and protons that were hard spheres would have 4π(¼ 2² + ¾ 1²) = 7π fm².

    >>> from nucbook.scattering import NP
    >>> spheres = {0: lambda r: np.where(r < 2, np.inf, 0), 1: lambda r: np.where(r < 1, np.inf, 0)}
    >>> round(float(cross_section(spheres, NP, 1e-6)) / np.pi, 3)
    7.0
    """
    if system.charge_product:
        raise ValueError("With a charge the total is infinite; use differential_cross_section.")
    system, total = _stating(system, identical), 0.0
    for share, ell, delta in _partial_waves(potential, system, e_lab):
        total += share * np.sum((2 * ell + 1) * np.sin(delta) ** 2, axis=-1)
    return (8 if system.identical else 4) * np.pi / system.wave_number(e_lab) ** 2 * total


def differential_cross_section(
    potential: BySpin,
    system: System,
    e_lab: float,
    angles: ArrayLike,
    identical: bool | None = None,
) -> FloatArray:
    """dσ/dΩ in the centre-of-mass frame, averaged over spins, with the Coulomb amplitude.

    Parameters
    ----------
    potential : callable or dict
        As for `cross_section`.
    system : System
        The two particles. The Coulomb amplitude is non-relativistic.
    e_lab : float
        One laboratory energy in MeV.
    angles : array_like
        Centre-of-mass scattering angles in degrees, from 0 to 180.
    identical : bool, optional
        Takes the place of what `system` states.

    Returns
    -------
    numpy.ndarray
        In fm²/sr, with the shape of `angles`.
    """
    theta = np.radians(np.asarray(angles, dtype=float))
    if np.size(e_lab) != 1:
        raise ValueError("differential_cross_section takes one energy; call it once for each.")
    if not ((theta >= 0) & (theta <= np.pi)).all():
        raise ValueError("The angles must lie between 0 and 180 degrees.")
    system, energy = _stating(system, identical), np.ravel(e_lab)[0]
    k, eta = system.wave_number(energy), system.sommerfeld(energy)

    def amplitude(angle: FloatArray, ell: IntArray, delta: FloatArray) -> np.ndarray:
        sigma, sigma_0 = np.radians(coulomb_phase(ell, eta)), np.radians(coulomb_phase(0, eta))
        weights = (2 * ell + 1) * np.exp(2j * sigma + 1j * delta) * np.sin(delta) / k
        nuclear = eval_legendre(ell, np.cos(angle)[..., None]) @ weights
        if not eta:
            return nuclear
        if not angle.all():
            raise ValueError("The Coulomb cross section is infinite along the beam; leave it out.")
        s = np.sin(angle / 2) ** 2
        return nuclear - eta / (2 * k * s) * np.exp(2j * sigma_0 - 1j * eta * np.log(s))

    total = np.zeros_like(theta)
    for share, ell, delta in _partial_waves(potential, system, energy):
        # A detector cannot tell the projectile from a recoiling twin. The sign is the parity.
        recoil = (-1) ** ell[0] * amplitude(np.pi - theta, ell, delta) if system.identical else 0
        total = total + share * np.abs(amplitude(theta, ell, delta) + recoil) ** 2
    return total
