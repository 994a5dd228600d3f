"""The search for the whole force: grow it from a rough start, prune it, and refit it."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nucbook.force.measurements import provenance
from nucbook.force.model import Force
from nucbook.force.objective import J_SOLVED, Objective
from nucbook.force.solver import Solver, bar_phases
from nucbook.force.terms import CONSTANTS, OperatorTerm
from nucbook.force.walk import Walk, has_deep_state
from nucbook.force.waves import J_MAX
from nucbook.scattering.fitting.fit import PoorFitWarning
from nucbook.scattering.potentials import PION_COUPLING
from nucbook.threads import on_one_thread

#: The fewest and the most parameters that a search can be asked for.
MIN_PARAMETERS, MAX_PARAMETERS = 8, 60

# A rough force must not be steered by a few very precise data, so all errors start with a floor.
# The next is taken once χ² per datum is below 3, and in any case from 12 terms on.
_FLOORS, _ROUGH_FIT, _ROUGH_TERMS = (0.1, 0.05, 0.025, 0.0125), 3, 12
_LOST = 1.03  # Pruning that is this much worse than growth was goes on from the grown force.
_STARTS = 3  # Searches, each from another core, until one ends with no spurious state.
_STUCK = 10  # χ² per datum above which a refit has not found the minimum.
_POOR = 2  # χ² per datum above which `fit_force` warns.


def starting_force(
    core: float = 2000.0, radius: float = 0.7, coupling: float = PION_COUPLING
) -> Force:
    """The pion, a repulsive core, and in each S wave enough attraction for its phase at 1 MeV.

    Parameters
    ----------
    core : float
        The height of the Gaussian core, in MeV.
    radius : float
        Its radius, in fm.
    coupling : float
        The pion's f².

    Returns
    -------
    Force
        Of three terms. It binds the deuteron, and just fails to bind ¹S₀.
    """
    energy, depths = np.ones(1), np.linspace(0, 25, 151)  # MeV
    solver, terms = Solver("np", energy, 1, 1), [OperatorTerm("central", "all", "G", core)]
    for scope, wave, wanted in (("singlet-even", "1S0", 62), ("triplet-even", "3S1", 148)):
        wells = [OperatorTerm("central", scope, "T²", -depth) for depth in depths]
        forces = (Force((terms[0], well), radius=radius, coupling=coupling) for well in wells)
        t = np.vstack([solver.t_matrix(force.components("np", solver.r)) for force in forces])
        phases = bar_phases("np", 1, t, energy)[:, solver.names.index(wave)]
        rising = np.unwrap(np.append(0, np.degrees(phases)), period=180)[1:]
        terms.append(wells[0]._replace(strength=-float(np.interp(wanted, rising, depths))))
    return Force(tuple(terms), radius=radius, coupling=coupling)


def _search(data: pd.DataFrame, smallest: int, largest: int, start: Force) -> dict[int, Force]:
    objective = Objective(data, start, refinement=1)
    if objective.n_data <= 2 * largest:
        raise ValueError(
            f"{objective.n_data} data are too few to choose {largest} parameters from. Give over "
            "two data for each, or lower `largest`."
        )
    walk = Walk(objective, start, _FLOORS[0])
    for floor in _FLOORS:
        walk.restart(walk.force, floor)
        while walk.loss > _ROUGH_FIT * objective.n_data:
            if len(walk.force.terms) >= min(_ROUGH_TERMS, largest - 2):
                break
            walk.grow()
    walk.restart(replace(walk.force, free=("cutoff", "radius")), 0.0)
    best = {walk.force.n_parameters: (walk.force, walk.loss)}
    while walk.force.n_parameters < largest:
        walk.grow()
        best[walk.force.n_parameters] = walk.force, walk.loss
    for size in range(largest - 1, smallest - 1, -1):
        walk.prune()
        grown, loss = best.get(size, (walk.force, np.inf))
        if walk.loss < loss:
            best[size] = walk.force, walk.loss
        elif walk.loss > _LOST * loss:
            walk.restart(grown, 0.0)
    finer = Objective(data, start)
    return {n: _polished(finer, best[n][0], data) for n in range(smallest, largest + 1)}


def _polished(objective: Objective, force: Force, data: pd.DataFrame) -> Force:
    """`force` at its minimum, with the covariance there."""
    force, _ = objective.minimise(force)
    jacobian = objective.jacobian(force)
    lengths = np.linalg.norm(jacobian, axis=0)
    root = np.linalg.inv(np.linalg.qr(jacobian / lengths, mode="r")) / lengths[:, None]
    return replace(force, covariance=root @ root.T, fitted_to=provenance(data))


def search_forces(
    data: pd.DataFrame,
    smallest: int = 15,
    largest: int = 40,
    random_state: int = 0,
    coupling: float = PION_COUPLING,
) -> dict[int, Force]:
    """The best force of each size that one search meets.

    Now and then a search strays to forces with deep, spurious bound states, which no measurement
    can see. It is then repeated from another core, twice at most.

    Parameters
    ----------
    data : pandas.DataFrame
        As for `fit_force`.
    smallest : int
        The fewest parameters; at least 8.
    largest : int
        The most; at most 60. The search grows to this size, and is then pruned.
    random_state : int
        Picks the core of the starting force. Another start ends in other terms.
    coupling : float
        The pion's f², which is held fixed; from 0.05 to 0.1.

    Returns
    -------
    dict of int to Force
        By number of parameters.
    """
    sizes = range(MIN_PARAMETERS, MAX_PARAMETERS + 1)
    if smallest not in sizes or largest not in sizes or smallest > largest:
        raise ValueError(
            f"The search takes whole numbers of parameters from {MIN_PARAMETERS} to "
            f"{MAX_PARAMETERS}, the smaller first; it was given {smallest!r} and {largest!r}."
        )
    if not 0.05 <= coupling <= 0.1:
        raise ValueError(f"coupling is {coupling!r}; the search needs an f² from 0.05 to 0.1.")
    rng = np.random.default_rng(random_state)
    for _ in range(_STARTS):
        start = starting_force(rng.uniform(1500, 2500), rng.uniform(0.6, 0.8), coupling)
        forces = on_one_thread(_search, data, int(smallest), int(largest), start)
        if not any(map(has_deep_state, forces.values())):
            break
    return forces


def fit_force(
    data: pd.DataFrame, n_parameters: int = 25, random_state: int = 0, largest: int = 40
) -> Force:
    """Search for one potential for all waves: the pion's tail, and the terms that the data demand.

    Parameters
    ----------
    data : pandas.DataFrame
        Measurements, with the first eight columns of `load_measurements`. Or a table of bar
        phases, with ``system``, ``wave``, ``e_lab`` in MeV, and ``delta`` and ``sigma`` in
        degrees. Waves and energies that the data leave out are not determined.
    n_parameters : int
        From 8 to 60: the strengths of the terms, the pion's cutoff and the radius of the shapes.
    random_state : int
        Picks the core of the starting force. Another start ends in other terms.
    largest : int
        The search grows to this many parameters, if that is more, and is then pruned.

    Returns
    -------
    Force
        With its covariance.

    Warns
    -----
    PoorFitWarning
        If χ² per datum is above 2, or the force binds anything but one deuteron.
    """
    forces = search_forces(data, n_parameters, max(largest, n_parameters), random_state)
    force = forces[n_parameters]
    faults = []
    if (chi2 := np.divide(*Objective(data, force).report(force))) > _POOR:
        faults.append(f"χ² per datum is {chi2:.3g}: check the errors, or allow more parameters.")
    bound = [wave for system in ("np", "nn") for wave, _ in force.bound_states(system)]
    if bound != ["3S1"]:
        faults.append(f"The force binds {bound}, not one deuteron: give data on np in all waves.")
    if faults:
        warnings.warn(" ".join(faults), PoorFitWarning, stacklevel=2)
    return force


def refit_force(force: Force, data: pd.DataFrame, free: Sequence[str] | None = None) -> Force:
    """Fit the parameters of a force to data, without changing its terms.

    The fit is local. It needs a start that binds the deuteron, and just fails to bind ¹S₀; a
    change of the pion's masses by a few per cent already spoils that. With all the terms of
    `unselected_force` the minimum is so flat that the fit can stop some tens of χ² above it.

    Parameters
    ----------
    force : Force
        The starting point, such as `argonne_v18`.
    data : pandas.DataFrame
        As for `fit_force`.
    free : sequence of str, optional
        The constants to fit besides the strengths, out of ``"cutoff"``, ``"radius"``,
        ``"coupling"``, ``"neutral_mass"`` and ``"charged_mass"``. By default the force's own.

    Returns
    -------
    Force
        With its covariance.

    Warns
    -----
    PoorFitWarning
        If χ² per datum ends above 10.
    """
    names = force.free if free is None else tuple(dict.fromkeys(free))
    if not set(names) <= set(CONSTANTS):
        raise ValueError(f"free is {free!r}; give a list of names out of {CONSTANTS}.")
    # A pion that changes must be solved for in the high waves too.
    j_solved = J_MAX if set(names) - {"cutoff", "radius"} else J_SOLVED
    objective = Objective(data, force, j_solved=j_solved)
    fitted = on_one_thread(_polished, objective, replace(force, free=names), data)
    if (chi2 := np.divide(*objective.report(fitted))) > _STUCK:
        message = f"The refit is stuck at χ² per datum {chi2:.3g}, so its errors mean nothing."
        warnings.warn(f"{message} Start nearer to the data.", PoorFitWarning, stacklevel=2)
    return fitted
