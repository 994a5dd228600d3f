"""From a table of phase shifts to a potential."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.scattering import potentials
from nucbook.scattering.family import Family
from nucbook.scattering.fitting.constraints import Constraint
from nucbook.scattering.fitting.fit import Fit, PoorFitWarning
from nucbook.scattering.fitting.least_squares import local_minima, multistart
from nucbook.scattering.fitting.measurements import Measurements, measurements
from nucbook.scattering.fitting.predictions import Budget, Predictions
from nucbook.scattering.fitting.selection import is_final, preferred, with_alternatives
from nucbook.scattering.fitting.waves import (
    CONVENTIONS,
    Waves,
    likeliest_wave,
    needs_spin_orbit,
    stated_constraints,
    stated_convention,
    tables_by_wave,
)
from nucbook.scattering.learning.models import NetworkChain, NoisyNetwork, Recipe
from nucbook.scattering.learning.sweep import network_input, sweep
from nucbook.scattering.learning.training_sets import training_set
from nucbook.scattering.potentials import nucleon_waves, pion_tail, with_spin_orbit
from nucbook.scattering.solver.phases import wave_numbers
from nucbook.scattering.system_names import find_system
from nucbook.scattering.systems import System
from nucbook.scattering.wave_names import orbital_momentum

METHODS = ("least-squares", "networks")

# The ceiling of the built-in families in MeV: about the rest energy of two nucleons.
_CEILING = 2_000.0
# The work that a search may do, in the units of `Budget`, of which 1e9 take about a second. That
# of the built-in families grows with the number of data, from the least to the most.
_WORK_PER_POINT, _LEAST_WORK, _MOST_WORK = 1.5e8, 1.7e9, 6e9
# Enough for a first guess, which least squares then refines.
_BRIEF_TRAINING = Recipe(epochs=150)


def built_in_families(system: System, ell: int | str = 0) -> list[Family]:
    """The families that `invert` tries when it is given none.

    Parameters
    ----------
    system : System
        The two particles.
    ell : int or str
        The orbital angular momentum, or a wave such as ``"3P0"``. Two nucleons also get families
        with the `pion_tail` of the wave, if this leaves no doubt about which it is. For ℓ = 0 they
        get that of ¹S₀, from which that of ³S₁ differs by under a tenth.

    Returns
    -------
    list of Family
        From the fewest parameters up, each with a ceiling of 2 GeV.
    """
    waves = list(nucleon_waves(system, ell))
    tail = pion_tail(system, waves[0]) if len(waves) == 1 or "1S0" in waves else None
    return [replace(f, ceiling=_CEILING) for f in potentials.standard_families(system, tail)]


def _default_families(system: System, data: Measurements) -> list[Family]:
    """`built_in_families`, with a pion's tail only if all the waves have the same."""
    each = [built_in_families(system, wave) for wave in data.waves]
    # At 5 fm a family differs from wave to wave only by its tail.
    tails = {tuple(float(f.evaluate(5.0, f.lower)) for f in families) for families in each}
    if len(tails) == 1:
        return each[0]
    return [family for family in each[0] if not family.name.startswith("pion")]


def _with_likeliest_waves(system: System, data: Measurements) -> tuple[Measurements, list[str]]:
    """The data with a spin for each wave of two nucleons that lacks one, and a note on each."""
    names, notes = {wave: wave for wave in data.waves}, []
    for wave in data.waves:
        if len(choices := list(nucleon_waves(system, wave))) > 1:
            names[wave] = likeliest_wave(choices, system, data.in_wave(wave))
            notes.append(
                f"The wave was not named, so the pion's tail is that of {names[wave]}, which suits "
                f"the data best. To be sure, give wave= one of {', '.join(choices)}."
            )
            if orbital_momentum(wave) > 0:
                warnings.warn(notes[-1], stacklevel=3)
    known = tuple(replace(k, wave=names.get(str(k.wave), k.wave)) for k in data.constraints)
    return replace(data, waves=tuple(names.values()), constraints=known), notes


def _fits(model: Predictions, values: FloatArray, convention: str) -> list[Fit]:
    if not len(values):
        return []
    family, system, data = model.family, model.system, model.data
    phases = Predictions(family, system, data, convention).phases(values)
    fits = [
        Fit(family, system, data, row, found, convention=convention)
        for row, found in zip(values, phases, strict=True)
    ]
    return [fit for fit in fits if np.isfinite(fit.cost)]


def _train_around(model: Predictions, bound_states: int | None, random_state: int) -> NetworkChain:
    from nucbook.scattering.networks import train_networks  # Loads TensorFlow.

    data, ell = model.data, orbital_momentum(model.data.waves[0])
    centre = data.unfolded
    if bound_states is not None:
        centre = centre + 180 * (bound_states - round(centre[0] / 180))
    window = (centre - 90, centre + 90)
    examples = training_set(
        model.family, model.system, data.e_lab, ell, window=window, random_state=random_state
    )
    return train_networks(examples, _BRIEF_TRAINING, random_state=random_state)


def _first_guess(networks: NetworkChain | NoisyNetwork, data: Measurements) -> FloatArray:
    if isinstance(networks, NoisyNetwork):
        family = networks.setting.family
        mean, _ = networks.predict(network_input(networks.setting, networks.network, data))
        return mean.clip(family.lower, family.upper)[None]
    trials = sweep(networks, {"e_lab": data.e_lab, "delta": data.delta})
    return trials.nsmallest(1, "mse").to_numpy()[:, :-1]


def _families(family: Family | Sequence[Family], data: Measurements) -> list[Family]:
    families = list(family) if isinstance(family, Sequence) else [family]
    if not families or not all(isinstance(f, Family) for f in families):
        raise TypeError(
            f"family is {family!r}; give a Family, such as scattering.gaussians(2), or a list."
        )
    if needs_spin_orbit(data):
        families = [f if f.spin_orbit else with_spin_orbit(f) for f in families]
    families.sort(key=lambda f: len(f.parameters))
    energies = sum(np.unique(data.e_lab[rows]).size for rows in data.rows.values())
    energies += sum(known.size for known in data.constraints)
    if energies <= len(families[0].parameters):
        raise ValueError(
            f"{families[0].name} has {len(families[0].parameters)} free parameters, and the data "
            f"only {energies} different energies. A fit needs more energies than parameters."
        )
    return [f for f in families if len(f.parameters) < energies]


def invert(
    data: Waves,
    system: System | str,
    ell: int | None = None,
    *,
    wave: str | None = None,
    convention: str | None = None,
    family: Family | Sequence[Family] | None = None,
    method: str | None = None,
    covariance: ArrayLike | None = None,
    constraints: Constraint | Sequence[Constraint] = (),
    bound_states: int | None = None,
    networks: NetworkChain | NoisyNetwork | None = None,
    polish: bool = True,
    random_state: int = 0,
) -> Fit:
    """Find one potential whose phase shifts match the data, in one wave or in several.

    Phases are compared modulo 180°, so deep and shallow potentials may both fit. Of those that
    the data cannot tell apart, the result has the fewest bound states, and lists the others. One
    that binds a state by more than the reduced mass is chosen only if nothing else was found.

    Parameters
    ----------
    data : pandas.DataFrame or mapping
        At most 2,000 rows, in any order: ``e_lab`` in MeV, ``delta`` in degrees, and perhaps its
        error, called ``sigma``, ``error`` or ``uncertainty``. Its ``attrs`` may state the ``wave``
        and the ``convention``. For several waves, a dictionary of such tables, such as
        ``{0: s, 2: d}`` or ``{"S1/2": s, "P1/2": p1, "P3/2": p3}``. If the waves have a j, as
        for spin ½ on spin 0, a family that has no spin-orbit term gets that of `with_spin_orbit`.
    system : System or str
        The two particles, or a name for `find_system`, such as ``"n-4He"``.
    ell : int, optional
        Their orbital angular momentum. By default that of the wave, or else 0.
    wave : str, optional
        Such as ``"3P0"``. For two nucleons it sets the pion's tail. If their spin is not stated,
        the tail is chosen from the data, and `Fit.summary` says so.
    convention : {"coulomb", "electromagnetic"}, optional
        The waves to which the phases are relative. The pp tables of PWA93 and AV18 use the second.
    family : Family or sequence of Family, optional
        The form of the potential, or several to choose from: they are tried from the fewest
        parameters up, until one is a `Fit.good_fit` with no needless bound state. By default
        `built_in_families`, or Malfliet-Tjon for networks.
    method : {"least-squares", "networks"}, optional
        The first searches all over the family's bounds, and is the default. The second takes one
        first guess from `networks`, and trains some if there are none.
    covariance : array_like, optional
        Of the phases, in deg² and in the order of the rows, wave after wave. It replaces ``sigma``.
    constraints : sequence of BoundState, ScatteringLength or Resonance
        What else is known. Each adds to χ² like one more phase.
    bound_states : int, optional
        If given, only potentials with this many bound states in the (first) wave count.
    networks : NetworkChain or NoisyNetwork, optional
        Trained for this system and wave at the energies of the data. They set the family.
    polish : bool
        If false, return the networks' guess as it is, without least squares.
    random_state : int
        The seed of the search.

    Returns
    -------
    Fit
        The potential, its χ², and its alternatives.

    Warns
    -----
    PoorFitWarning
        If the result is a `Fit.poor_fit`.
    UserWarning
        If the pion's tail had to be chosen from the data, beyond the S wave.

    References
    ----------
    Transtrum and Sethna, arXiv:1201.5885, for the local search.

    Examples
    --------
    >>> from nucbook import scattering
    >>> fit = scattering.invert(scattering.published_phase_shifts("PWA93", "np"), scattering.NP)
    >>> fit.family.name, fit.bound_states, fit.good_fit
    ('pion + 4 Yukawas', 0, True)

    One Gaussian for three waves of two α particles, with the ground state of ⁸Be:

    >>> names = ("1S0", "1D2", "1G4")
    >>> waves = {n: scattering.published_phase_shifts("Nilson58", "alpha-alpha", n) for n in names}
    >>> known = [scattering.Resonance(0.0918, 0.001, wave=0)]
    >>> fit = scattering.invert(waves, "4He-4He", family=scattering.gaussians(1), constraints=known)
    >>> fit.by_wave["bound states"].tolist()
    [2, 1, 0]
    """
    system = find_system(system) if isinstance(system, str) else system
    tables = tables_by_wave(data, ell, wave)
    measured = measurements(tables, covariance)
    wave_numbers(system, measured.e_lab)
    for name in tables:
        nucleon_waves(system, name)  # Refuses a wave that these particles lack.
    known = stated_constraints(constraints, measured.waves, system)
    measured = replace(measured, constraints=tuple(known))
    convention = stated_convention(list(tables.values()), system, convention)
    ell, family_named = orbital_momentum(measured.waves[0]), (family, networks) != (None, None)
    method = method or ("least-squares" if networks is None else "networks")
    if method not in METHODS:
        raise ValueError(f"method is {method!r}; choose from {METHODS}.")
    if method != "networks" and (networks is not None or not polish):
        raise ValueError('networks and polish=False go with method="networks" only.')
    if method == "networks" and len(tables) > 1:
        raise ValueError('Networks take one wave; for several, use method="least-squares".')
    if bound_states is not None and bound_states not in range(1000):
        raise ValueError(f"bound_states is {bound_states!r}; give a whole number from 0, or None.")
    notes = []
    if system.charge_product:
        notes.append(f"We took the phases as relative to {CONVENTIONS[convention]}.")
    if networks is not None:
        setting = networks.setting
        if (setting.system, setting.ell) != (system, ell) or family is not None:
            raise ValueError(
                f"The networks were trained for {setting.system} and ell = {setting.ell}. Give "
                "that system and wave, and no family: the networks bring their own."
            )
        family = setting.family
    elif family is None and method == "networks":
        family = potentials.malfliet_tjon(system)
    elif family is None:
        measured, guesses = _with_likeliest_waves(system, measured)
        family, notes = _default_families(system, measured), notes + guesses

    families, cut_short = _families(family, measured), False
    affordable = max(_LEAST_WORK, _WORK_PER_POINT * measured.e_lab.size) * (1 + len(known))
    left = _MOST_WORK if family_named else min(affordable, _MOST_WORK)
    tried: list[Fit] = []
    for _, group in groupby(enumerate(families), key=lambda pair: len(pair[1].parameters)):
        for i, member in group:
            # A family may take twice its share of what is left, and the global stage half of that.
            share = left * min(1, 2 / (len(families) - i + 0.5))
            budget = Budget(share / 2)
            model = Predictions(member, system, measured, convention, budget)
            if method == "networks":
                trained = networks or _train_around(model, bound_states, random_state)
                starts = _first_guess(trained, measured)
            else:
                hints = [min(tried, key=lambda fit: fit.cost).phases] if tried else []
                starts = multistart(model, bound_states, random_state, hints)
            budget.left += share / 2
            fits = _fits(model, local_minima(model, starts) if polish else starts, convention)
            left, cut_short = left - share + budget.left, cut_short or budget.ran_out
            if bound_states is not None:
                fits = [f for f in fits if f.in_wave(f.waves[0]).bound_states == bound_states]
            if fits:
                tried.append(with_alternatives(fits))
        best = preferred(tried) if tried else None
        if best and is_final(best, bound_states):
            break
        if best and best.good_fit and len(tables) > 1:  # Several waves seldom allow a rival.
            left = min(left, _LEAST_WORK)
    if best is None:
        wanted = "can be solved" if bound_states is None else f"has {bound_states} bound states"
        raise ValueError(
            f"The search found no potential near the data that {wanted}. "
            f"Try {'fewer points, ' * cut_short}other bounds or another family."
        )

    if cut_short and not best.good_fit:
        notes.append("The search reached its limit of work; with one family it goes further.")
    chosen = replace(best, tried=tuple(tried), notes=tuple(notes), family_named=family_named)
    if chosen.poor_fit:
        warnings.warn(chosen.summary(), PoorFitWarning, stacklevel=2)
    return chosen
