"""The partial waves of two nucleons, and what the operators of the force are worth in each."""

import functools
from typing import NamedTuple

import numpy as np

from nucbook.arrays import FloatArray
from nucbook.scattering.systems import NN, NP, PP, System
from nucbook.scattering.wave_names import plain_label

PAIRS = {"np": NP, "pp": PP, "nn": NN}

#: Waves above this J change no observable below 350 MeV by a measurable amount.
J_MAX = 19

#: The operators 1, L², S₁₂, L·S and (L·S)², in the order of every array that runs over them.
OPERATORS = ("central", "L²", "tensor", "spin-orbit", "(L·S)²")

#: The four states of spin and isospin, likewise. "Even" and "odd" refer to L.
SECTORS = ("singlet-odd", "singlet-even", "triplet-even", "triplet-odd")

_LETTERS = "SPDFGHIKLMNOQRTUVWXYZ"


class Channel(NamedTuple):
    """One partial wave, or two that the tensor force couples.

    Attributes
    ----------
    spin : int
        The total spin S: 0 or 1.
    j : int
        The total angular momentum.
    ells : tuple of int
        The orbital momenta: (J,), or (J − 1, J + 1), or (1,) for ³P₀.
    """

    spin: int
    j: int
    ells: tuple[int, ...]

    @property
    def isospin(self) -> int:
        """T, for which L + S + T is odd."""
        return (1 + self.spin + self.ells[0]) % 2

    @property
    def sector(self) -> int:
        """The index in `SECTORS`."""
        return 2 * self.spin + self.isospin

    @property
    def waves(self) -> tuple[str, ...]:
        """The names of its phases, such as ``("3S1", "3D1", "E1")``; E is the mixing angle."""
        letters = (_LETTERS[ell] if ell < len(_LETTERS) else f"[{ell}]" for ell in self.ells)
        names = tuple(f"{2 * self.spin + 1}{letter}{self.j}" for letter in letters)
        return (*names, f"E{self.j}") if len(names) == 2 else names

    @property
    def operators(self) -> FloatArray:
        """The matrices of the five `OPERATORS`, of shape (5, waves, waves)."""
        j, ell = self.j, np.array(self.ells)
        orbital = ell * (ell + 1)
        spin_orbit = (j * (j + 1) - orbital - 2 * self.spin) / 2
        diagonal = {j - 1: -2 * (j - 1), j: 2 * (2 * j + 1), j + 1: -2 * (j + 2)}
        tensor = np.full((ell.size, ell.size), 6 * np.sqrt(j * (j + 1)))
        np.fill_diagonal(tensor, [diagonal[value] for value in self.ells])
        tensor *= self.spin / (2 * j + 1)
        linear = np.diag(spin_orbit)
        return np.array([np.eye(ell.size), np.diag(orbital), tensor, linear, linear**2])


def pair(system: str) -> System:
    """The masses and charges of ``"np"``, ``"pp"`` or ``"nn"``."""
    if not isinstance(system, str) or system not in PAIRS:
        raise ValueError(f"Unknown system {system!r}; choose 'np', 'pp' or 'nn'.")
    return PAIRS[system]


def channels(system: str, j_max: int = J_MAX) -> list[Channel]:
    """The channels that Pauli's principle allows a pair of nucleons.

    Parameters
    ----------
    system : {"np", "pp", "nn"}
        Like nucleons have isospin 1 only.
    j_max : int
        The highest total angular momentum.

    Returns
    -------
    list of Channel
        In order of J.

    Examples
    --------
    >>> [channel.waves for channel in channels("pp", 2)]
    [('1S0',), ('3P0',), ('3P1',), ('1D2',), ('3P2', '3F2', 'E2')]
    """
    found = [Channel(0, 0, (0,)), Channel(1, 0, (1,))]
    for j in range(1, j_max + 1):
        found += [Channel(0, j, (j,)), Channel(1, j, (j,)), Channel(1, j, (j - 1, j + 1))]
    alike = pair(system).identical
    return [channel for channel in found if channel.isospin or not alike]


@functools.cache
def wave_names(system: str, j_max: int = J_MAX) -> tuple[str, ...]:
    """The names of all phases, in the order of every array that runs over them."""
    return tuple(wave for channel in channels(system, j_max) for wave in channel.waves)


def find_wave(system: str, wave: str) -> tuple[str, Channel]:
    """The plain spelling of a name such as ``"³P₂"`` or ``"E1"``, and its channel."""
    name = plain_label(wave)
    for channel in channels(system):
        if name in channel.waves:
            return name, channel
    raise ValueError(
        f"{system} has no wave {wave!r}. Its waves are {', '.join(wave_names(system, 2))}, "
        f"and so on to J = {J_MAX}."
    )
