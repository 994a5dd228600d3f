"""What the potentials of a posterior imply, with errors: low-energy constants and states."""

from contextlib import suppress

import numpy as np
import pandas as pd

from nucbook.scattering.family import Potential
from nucbook.scattering.fitting.posterior import Posterior
from nucbook.scattering.solver.mesh import ConvergenceError
from nucbook.scattering.solver.observables import binding_energies, low_energy
from nucbook.scattering.solver.poles import resonances
from nucbook.scattering.systems import System
from nucbook.scattering.wave_names import orbital_momentum

# Resonances of the best fit are listed up to this multiple of the data's highest energy. In the
# other potentials they may have moved, and are sought up to its square.
_BEYOND_DATA = 1.5
# For a and r₀, the potential ends at the last of these radii in fm where it exceeds so many MeV.
_RADII, _NEGLIGIBLE = np.geomspace(1, 1000, 100), 1e-12
# If the square of the Coulomb wave has grown by more than e to this power there, rounding errors
# decide r₀.
_GROWTH = 18


def _low_energy(potential: Potential, system: System) -> dict[str, float]:
    """a and r₀, unless the Coulomb barrier is too high for them."""
    end = 1.1 * _RADII[np.abs(potential(_RADII)) > _NEGLIGIBLE].max(initial=1)
    if 4 * np.sqrt(system.coulomb_strength * end) < _GROWTH:
        with suppress(ConvergenceError):
            low = low_energy(lambda r: np.where(r < end, potential(r), 0), system)
            return {"a (fm)": low.scattering_length, "r0 (fm)": low.effective_range}
    return {}


def _states(
    potential: Potential, system: System, ell: int, e_max: float, wanted: float = np.inf
) -> list[list[float]]:
    """The energy and width of at least the `wanted` deepest states. A bound one has no width."""
    states = []
    with suppress(ConvergenceError):
        if wanted and system.charge_product >= 0:
            states += [[-energy, np.nan] for energy in binding_energies(potential, system, ell)]
        if len(states) < wanted:
            states += resonances(potential, system, ell, e_max=e_max).to_numpy().tolist()
    return states


def _named(states: list[list[float]], n_bound: int) -> dict[str, float]:
    """States are named by their order, the first `n_bound` as bound, so one may cross zero."""
    found = {}
    for i, (energy, width) in enumerate(states, start=1):
        if i <= n_bound:
            found[f"binding energy {i} (MeV)"] = -energy
        else:
            found[f"resonance {i - n_bound}: e_cm (MeV)"] = energy
            found[f"resonance {i - n_bound}: width (MeV)"] = width
    return found


def derived_quantities(posterior: Posterior, n: int = 100, level: float = 0.68) -> pd.DataFrame:
    """The scattering length, effective range, bound states and resonances, with their errors.

    Each is computed for `n` of the `Posterior.potentials`, so the errors assume what the bands
    assume. Resonances are listed up to 1.5 times the highest energy of the data.

    Parameters
    ----------
    posterior : Posterior
        From `sample_posterior`.
    n : int
        The number of potentials. The errors are good to about 1/√n of themselves.
    level : float
        The probability within the interval.

    Returns
    -------
    pandas.DataFrame
        A row for each wave and each quantity of the best fit. ``best`` is its value there;
        ``lower`` and ``upper`` end its interval, and ``error`` is half of that. ``best``
        belongs to the formula and may lie outside, so quote the ``median``. ``share`` is the
        share of the potentials that have the quantity: a resonance may dissolve, or lose its
        width by becoming bound. a and r₀ are those of `low_energy`, and are left out under a
        high Coulomb barrier. Opposite charges get resonances only.

    Examples
    --------
    >>> from nucbook import scattering
    >>> data = {"e_lab": [1, 5, 10], "delta": [147.7, 118.2, 102.6], "sigma": 0.3}
    >>> fit = scattering.invert(data, scattering.NP, family=scattering.gaussians(1))
    >>> table = derived_quantities(scattering.sample_posterior(fit, min_samples=100), n=20)
    >>> table["best"].round(1).droplevel("wave").to_dict()
    {'a (fm)': 5.4, 'r0 (fm)': 1.7, 'binding energy 1 (MeV)': 2.2}
    """
    if not 0 < level < 1 or n < 2:
        raise ValueError("level must be a probability, such as 0.68, and n at least 2.")
    fit, system = posterior.fit, posterior.fit.system
    known = fit.data.constraints
    energies = [system.e_cm(fit.data.e_lab.max()), *(getattr(each, "e_cm", 0) for each in known)]
    e_max, tables = _BEYOND_DATA * float(max(energies)), {}
    for wave in dict.fromkeys([*fit.waves, *(str(each.wave) for each in known)]):
        potential, ell = fit.family.in_wave(wave).potential(fit.values), orbital_momentum(wave)
        low = _low_energy(potential, system) if system.charge_product >= 0 and ell == 0 else {}
        states = _states(potential, system, ell, e_max)
        n_bound = sum(energy < 0 for energy, _ in states)
        best = low | _named(states, n_bound)
        rows = [
            (_low_energy(each, system) if low else {})
            | _named(_states(each, system, ell, _BEYOND_DATA * e_max, len(states)), n_bound)
            for each in posterior.potentials(n, wave)
        ]
        draws = pd.DataFrame(rows, columns=list(best), dtype=float)
        lower, upper = draws.quantile((1 - level) / 2), draws.quantile((1 + level) / 2)
        columns = {"best": best, "error": (upper - lower) / 2, "lower": lower, "upper": upper}
        columns["median"] = draws.median()
        tables[wave] = pd.DataFrame(columns | {"share": draws.notna().mean()}, index=list(best))
    return pd.concat(tables, names=["wave", "quantity"]).astype(float)
