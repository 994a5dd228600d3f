"""Training sets: random potentials from one family, each with its phase shifts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Family
from nucbook.scattering.solver.batch import batch_phase_shifts
from nucbook.scattering.solver.phases import checked_ell
from nucbook.scattering.systems import System

#: The most phases that one training set may hold, which is 400 MB.
MAX_PHASES = 50_000_000
# A window that keeps a smaller share than this, of at least so many draws, is refused.
_RAREST, _ENOUGH_DRAWS = 0.005, 2_000


@dataclass(frozen=True, eq=False)
class Setting:
    """What a training set covers, and so the only question that its networks can answer.

    Attributes
    ----------
    family : Family
        The form of the potentials, with the bounds of the prior.
    system : System
        The two particles.
    e_lab : numpy.ndarray
        The laboratory energies in MeV.
    ell : int
        The orbital angular momentum.
    """

    family: Family
    system: System
    e_lab: FloatArray
    ell: int

    def __post_init__(self) -> None:
        if self.e_lab.ndim != 1 or not np.all((self.e_lab > 0) & (self.e_lab < np.inf)):
            raise ValueError("e_lab must be a flat list of positive energies in MeV.")
        object.__setattr__(self, "ell", checked_ell(self.ell))

    def checked_phases(self, phases: ArrayLike) -> FloatArray:
        """`phases` as an array, after checking that its last axis has one for each energy."""
        array = np.asarray(phases, dtype=float)
        if array.shape[-1:] != self.e_lab.shape or not np.isfinite(array).all():
            raise ValueError(
                f"These networks need {self.e_lab.size} finite phases along the last axis, one for "
                f"each of the energies {self.e_lab.tolist()} MeV; the shape is {array.shape}."
            )
        return array

    def checked_errors(self, sigma: ArrayLike) -> FloatArray:
        """One positive error for each energy, from `sigma`, which may be a single number."""
        errors, shape = np.asarray(sigma, dtype=float), self.e_lab.shape
        if errors.shape not in ((), shape) or not np.all((errors > 0) & (errors < np.inf)):
            raise ValueError(f"sigma must be one positive error in degrees, or {shape[0]} of them.")
        return np.full(shape, errors)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Potentials and their phases, in random order, split 70/20/10 by position.

    Attributes
    ----------
    setting : Setting
        The ``family``, the ``system``, the energies ``e_lab`` and the partial wave ``ell``.
    values : numpy.ndarray
        The parameters, of shape (size, n_parameters).
    phases : numpy.ndarray
        Degrees, of shape (size, n_energies).
    kept : float
        The share of the random draws whose phases lay inside the window.
    """

    setting: Setting
    values: FloatArray
    phases: FloatArray
    kept: float

    @property
    def train(self) -> slice:
        """The rows that set the scales and the weights."""
        return slice(0, len(self.values) * 7 // 10)

    @property
    def validation(self) -> slice:
        """The rows that are watched during training."""
        return slice(self.train.stop, len(self.values) * 9 // 10)

    @property
    def test(self) -> slice:
        """The rows that are kept for the final score."""
        return slice(self.validation.stop, len(self.values))

    def link(self, parameter: str) -> tuple[FloatArray, FloatArray]:
        """What one network of a chain sees, and what it is to find.

        Parameters
        ----------
        parameter : str
            The name of its target.

        Returns
        -------
        inputs : numpy.ndarray
            For each example, the parameters that come later in the family, and then the phases.
        target : numpy.ndarray
            The column of `parameter`.
        """
        names = list(self.setting.family.parameters)
        if parameter not in names:
            raise ValueError(f"parameter is {parameter!r}; choose from {names}.")
        i = names.index(parameter)
        return np.hstack([self.values[:, i + 1 :], self.phases]), self.values[:, [i]]


def training_set(
    family: Family,
    system: System,
    e_lab: ArrayLike,
    ell: int = 0,
    *,
    size: int = 10_000,
    window: tuple[ArrayLike, ArrayLike] = (-np.inf, np.inf),
    random_state: int = 0,
) -> TrainingSet:
    """Draw potentials uniformly within the bounds of `family`, and solve them on all cores.

    Parameters
    ----------
    family : Family
        The form of the potentials. Its bounds and `window` make the prior.
    system : System
        The two particles.
    e_lab : array_like
        The laboratory energies in MeV.
    ell : int
        The orbital angular momentum.
    size : int
        How many potentials to keep.
    window : tuple of array_like
        The lowest and highest phase to keep, in degrees: numbers, or one for each energy.
        A potential with any phase outside is replaced by a new draw.
    random_state : int
        The seed.

    Returns
    -------
    TrainingSet

    Examples
    --------
    >>> from nucbook.scattering import NP, malfliet_tjon
    >>> examples = training_set(malfliet_tjon(NP), NP, [1, 10, 100], size=100, window=(-135, 135))
    >>> examples.phases[examples.train].shape
    (70, 3)
    """
    energies = np.array(e_lab, dtype=float, ndmin=1)
    setting = Setting(family, system, energies, ell)
    system.check_wave(setting.ell)
    if not isinstance(size, int | np.integer) or size < 10:
        raise ValueError(f"size is {size!r}; a 70/20/10 split needs a whole number of at least 10.")
    if size * energies.size > MAX_PHASES:
        raise ValueError(
            f"{size:,} potentials at {energies.size} energies exceed the limit of "
            f"{MAX_PHASES:,} phases; ask for fewer."
        )
    low, high = np.asarray(window[0]), np.asarray(window[1])
    if {low.shape, high.shape} - {(), energies.shape} or not np.all(low < high):
        raise ValueError("window must be (lowest, highest): two numbers, or two for each energy.")

    rng = np.random.default_rng(random_state)
    values, phases, found, drawn = [], [], 0, 0
    while found < size:
        draw = rng.uniform(family.lower, family.upper, (size, len(family.parameters)))
        solved = batch_phase_shifts(family, draw, system, energies, ell)
        inside = np.all((low < solved) & (solved < high), axis=1)
        values.append(draw[inside])
        phases.append(solved[inside])
        found, drawn = found + int(inside.sum()), drawn + size
        if drawn >= _ENOUGH_DRAWS and found < _RAREST * drawn:
            raise ValueError(
                f"Only {found} of {drawn:,} {family.name} potentials have their phases inside the "
                "window. Widen the window, or narrow the family with `with_bounds`."
            )
    return TrainingSet(setting, np.vstack(values)[:size], np.vstack(phases)[:size], found / drawn)
