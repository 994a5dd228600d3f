"""The files that hand an inversion to others: a table of V(r), and the parameters as JSON."""

import warnings
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.io import storage
from nucbook.scattering.family import in_wave
from nucbook.scattering.fitting.fit import Fit, count_bound_states
from nucbook.scattering.fitting.posterior import Posterior
from nucbook.scattering.fitting.tabulation import TabulatedPotential, tabulate
from nucbook.scattering.potentials import PION_STRENGTH, standard_families
from nucbook.scattering.solver.phases import checked_ell
from nucbook.scattering.systems import saved_system

_FORMAT = storage.Format("nucbook potential", 2, "potential", max_bytes=20_000_000)


def potential_table(posterior: Posterior) -> pd.DataFrame:
    """The best V(r) with the bands of `Posterior.potential_band`.

    Parameters
    ----------
    posterior : Posterior
        From `sample_posterior`.

    Returns
    -------
    pandas.DataFrame
        r in fm, in steps of 0.05 until V is below 1 keV, and at least to 5 fm. V, and the ends of
        its 68% and 95% bands, in MeV. Last, if there is a spin-orbit term, the factor of ℓ·s.
    """
    r = np.arange(1, 2001) / 20
    last = np.flatnonzero((np.abs(posterior.fit.potential(r)) > 1e-3) | (r < 5)).max()
    r = r[: last + 2]
    columns = {"r (fm)": r, "V (MeV)": posterior.fit.potential(r)}
    for level in (68, 95):
        band = posterior.potential_band(r, level / 100)
        columns |= {f"{side} {level}% (MeV)": band[side].to_numpy() for side in ("lower", "upper")}
    if posterior.fit.spin_orbit is not None:
        columns["V_so (MeV)"] = posterior.fit.spin_orbit(r)
    return pd.DataFrame(columns)


def _solution(fit: Fit) -> dict[str, object]:
    return {
        "parameters": fit.parameters,
        "chi2": fit.chi2 if fit.data.has_errors else None,
        "mse_deg2": fit.mse,
        "bound_states": fit.bound_states,
    }


def _description(posterior: Posterior) -> dict[str, object]:
    fit, interval = posterior.fit, posterior.summary(0.68)[["lower", "upper"]]
    spin_orbit = fit.spin_orbit
    return {
        "system": asdict(fit.system),
        "ell": fit.ell if len(fit.waves) == 1 else None,
        "wave": fit.wave,
        "waves": fit.waves,
        "constraints": [{"kind": type(k).__name__} | asdict(k) for k in fit.data.constraints],
        "convention": fit.convention,
        "family": fit.family.name,
        **_solution(fit),
        "units": dict(zip(fit.family.parameters, fit.family.units, strict=True)),
        "intervals_68": {name: row.tolist() for name, row in interval.iterrows()},
        "covariance": posterior.samples.cov().to_numpy().tolist(),
        "points": fit.phases.size,
        "poor_fit": fit.poor_fit,
        "error_scale": fit.error_scale,
        "band": posterior.label,
        "band_conditional_on_family": posterior.conditional,
        "sampler_converged": bool(posterior.converged),
        "alternatives": [_solution(other) for other in fit.alternatives],
        "chebyshev_pieces": tabulate(fit.potential),
        "spin_orbit_pieces": None if spin_orbit is None else tabulate(spin_orbit),
    }


def save_results(posterior: Posterior, folder: str | Path) -> Path:
    """Write ``potential.csv`` and ``parameters.json`` into a new folder.

    The first is `potential_table`. The second holds the parameters with their errors, and V(r)
    itself to about ten digits, so that `load_potential` needs no formula.

    Parameters
    ----------
    posterior : Posterior
        From `sample_posterior`, for any family.
    folder : str or pathlib.Path
        If it exists, a number is added to its name: earlier results are never replaced.

    Returns
    -------
    pathlib.Path
        The folder that was written.
    """

    def write(scratch: Path) -> None:
        scratch.mkdir()
        table, text = potential_table(posterior), _FORMAT.text(_description(posterior), indent=2)
        table.to_csv(
            scratch / "potential.csv", index=False, float_format="%.6g", lineterminator="\n"
        )
        (scratch / "parameters.json").write_text(text, encoding="utf-8")

    return storage.save(folder, write)


def _from_version_1(path: Path, saved: storage.Content) -> Callable[[ArrayLike], FloatArray]:
    """Version 1 only names its family. Check the built-in one against all else that was saved."""
    system, ell, name = saved_system(saved["system"]), checked_ell(saved["ell"]), saved["family"]
    table = path.with_name("potential.csv")
    mismatch = storage.MismatchError(
        f"{path.name} is of version 1, which holds no formula, and its potential is not the "
        f"built-in {name!r:.60}. Take V(r) from {table.name}, or give the parameters to the "
        "family that was fitted."
    )
    tail = PION_STRENGTH * (-3 if ell % 2 else 1)  # It took every wave for a spin singlet.
    family = {each.name: each for each in standard_families(system, tail)}.get(name)
    if not family or saved["units"] != dict(zip(family.parameters, family.units, strict=True)):
        raise mismatch
    potential = family.potential([saved["parameters"][name] for name in family.parameters])
    if count_bound_states(potential, system, ell) != saved["bound_states"]:
        raise mismatch
    if not table.is_file():
        doubt = f"{path.name} is of version 1, and without {table.name} beside it nothing confirms"
        warnings.warn(f"{doubt} that it means the built-in {name!r}.", stacklevel=5)
        return potential
    r, v = pd.read_csv(_FORMAT.open(table), usecols=[0, 1]).to_numpy(dtype=float).T
    if not np.allclose(potential(r), v, rtol=1e-5, atol=1e-9):  # The table has six digits.
        raise mismatch
    return potential


def load_potential(
    path: str | Path, wave: str | int | None = None
) -> Callable[[ArrayLike], FloatArray]:
    """Read a potential that `save_results` wrote. The file holds no code.

    Parameters
    ----------
    path : str or pathlib.Path
        Of ``parameters.json``. A file of version 1 is checked against the ``potential.csv``
        beside it.
    wave : str or int, optional
        Needed if the potential has a spin-orbit term, and then such as ``"P3/2"``. An S wave
        gives the central part.

    Returns
    -------
    callable
        From r in fm to V in MeV.

    Raises
    ------
    ValueError
        If the file is damaged, or is of version 1 and does not hold a built-in potential.
    """

    def build(saved: storage.Content) -> list[Callable[[ArrayLike], FloatArray]]:
        if saved["version"] == 1:
            return [_from_version_1(Path(path).expanduser(), saved)]
        central, spin_orbit = saved["chebyshev_pieces"], saved.get("spin_orbit_pieces")
        parts = [central] if spin_orbit is None else [central, spin_orbit]
        return [TabulatedPotential(pieces) for pieces in parts]

    central, *spin_orbit = _FORMAT.load(path, build)
    if not spin_orbit:
        return central
    if wave is None:
        raise ValueError(
            f'{Path(path).name} has a spin-orbit term; say which wave you want, as in wave="P3/2".'
        )
    return in_wave(central, spin_orbit[0], wave)
