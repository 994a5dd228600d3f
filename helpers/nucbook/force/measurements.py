"""Measured observables: reading the Granada database, checking a table, and normalisations."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray, IntArray
from nucbook.force.fetching import granada_path
from nucbook.force.observables import FORWARD, check_observable
from nucbook.force.solver import checked_energies
from nucbook.force.waves import find_wave, pair

COLUMNS = ["set", "system", "observable", "e_lab", "theta", "value", "error", "norm_error"]
PHASE_COLUMNS = ["system", "wave", "e_lab", "delta", "sigma"]

#: A set with a larger normalisation error fixes only a shape: its normalisation floats freely.
FLOATING = 0.25

#: The reference of a measurement that nobody made.
SIMULATED = "simulated"

_MAX_BYTES = 20_000_000
_ADVICE = "Mend the file, or delete it and run `nucbook fetch granada`."


def _rows(lines: list[str]) -> Iterator[tuple]:
    """Each measurement, with what the heading of its set says."""
    numbered = ((n, line.split()) for n, line in enumerate(lines, 1) if line.strip())
    for index, (number, words) in enumerate(numbered):
        try:
            count, norm_error, rejected, system, observable, year, *reference = words
            is_rejected = bool(("F", "T").index(rejected))
            heading = float(norm_error), int(year), " ".join(reference), is_rejected
            points = range(int(count))
        except ValueError:
            raise ValueError(
                f"line {number} should start a set, with its number of points, normalisation "
                "error, T or F, system, observable, year and reference."
            ) from None
        for _ in points:
            number, words = next(numbered, (0, []))
            if not number:
                raise ValueError(f"it ends inside a set of {count} points, so it is cut short.")
            try:
                e_lab, theta, value, error = map(float, words)
            except ValueError:
                raise ValueError(
                    f"line {number} should hold an energy, an angle, a value and its error."
                ) from None
            yield index, system, observable, e_lab, theta, value, error, *heading


def load_measurements(path: str | Path | None = None, *, rejected: bool = False) -> pd.DataFrame:
    """The np and pp scattering measurements of the Granada database, or of a file in its layout.

    The database's two entries for the deuteron's energy and for nn are left out.

    Parameters
    ----------
    path : str or Path, optional
        By default, where ``nucbook fetch granada`` puts the file.
    rejected : bool
        Whether to include the sets that its authors found inconsistent with the rest.

    Returns
    -------
    pandas.DataFrame
        A row for each measurement: the number of its ``set``, ``system``, ``observable``,
        ``e_lab`` in MeV, ``theta`` in degrees in the centre of mass, ``value``, ``error``, and the
        set's relative ``norm_error``, ``year``, ``reference`` and whether it is ``rejected``.

    References
    ----------
    R. Navarro Pérez, J. E. Amaro and E. Ruiz Arriola, Phys. Rev. C 88, 064002 (2013).
    """
    file = granada_path() if path is None else Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(
            f"There is no file {str(file)!r}. Run `nucbook fetch granada`, or name a copy."
        )
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is over {_MAX_BYTES // 10**6} MB.")
        rows = list(_rows(file.read_text(encoding="utf-8-sig", errors="replace").splitlines()))
        data = pd.DataFrame(rows, columns=[*COLUMNS, "year", "reference", "rejected"])
        wanted = (data["observable"] != "dbe") & (data["system"] != "nn")
        data = data[wanted & (rejected | ~data["rejected"].astype(bool))].reset_index(drop=True)
        checked(data)
    except ValueError as error:
        raise ValueError(f"{file.name} cannot be used: {error} {_ADVICE}") from None
    return data


def checked(data: pd.DataFrame) -> pd.DataFrame:
    """Measurements or a table of phases as `COLUMNS`, with a wave's name for its observable."""
    columns = getattr(data, "columns", [])
    are_phases = "wave" in columns
    needed = PHASE_COLUMNS if are_phases else COLUMNS
    if missing := [name for name in needed if name not in columns]:
        raise ValueError(
            f"The data lack the columns {missing}. Give a data frame of measurements, with "
            f"{COLUMNS}, or of phases, with {PHASE_COLUMNS}."
        )
    if data.empty:
        raise ValueError("There are no data.")
    if are_phases:
        names = {"wave": "observable", "delta": "value", "sigma": "error"}
        data = data[PHASE_COLUMNS].rename(columns=names).assign(set=0, theta=np.nan, norm_error=0.0)
    table = data[COLUMNS].reset_index(drop=True).astype(dict.fromkeys(COLUMNS[3:], float))
    for (system, name), rows in table.groupby(["system", "observable"], dropna=False):
        pair(system)
        if are_phases:
            table.loc[rows.index, "observable"] = find_wave(system, name)[0]
        else:
            check_observable(system, name)
        if name != "asl":
            checked_energies(system, rows["e_lab"])
    needs_angle = ~table["observable"].isin(FORWARD) & (not are_phases)
    sets = table.groupby("set")["norm_error"]
    faults = {
        "a finite value": ~np.isfinite(table["value"]),
        "a positive error": ~table["error"].between(0, np.inf, "neither"),
        "an angle between 0° and 180°": needs_angle & ~table["theta"].between(0, 180, "right"),
        "a normalisation error of zero or more": ~(table["norm_error"] >= 0),
        "a set, and that set's normalisation error": table["norm_error"] != sets.transform("first"),
    }
    for need, bad in faults.items():
        if bad.any():
            row = table[bad].iloc[0]
            where = f"{row['system']} {row['observable']} at {row['e_lab']:g} MeV"
            raise ValueError(f"The datum for {where} needs {need}.")
    return table


class Normalisations:
    """The factor Z by which each set is scaled: the one that makes its χ² least.

    A set adds ((Z − 1)/norm_error)² to χ², as one more datum. Without an error Z is 1. All that
    does not depend on the theory is worked out once, so that a fit is quick.

    Parameters
    ----------
    data : pandas.DataFrame
        Rows of `load_measurements`.
    """

    def __init__(self, data: pd.DataFrame) -> None:
        self.labels, first, sets = np.unique(data["set"], return_index=True, return_inverse=True)
        self.sets: IntArray = sets
        self._values, self.errors = data["value"].to_numpy(float), data["error"].to_numpy(float)
        widths = data["norm_error"].to_numpy(float)[first]
        self.varies = widths > 0
        is_datum = self.varies & (widths <= FLOATING)
        # 1/norm_error, or zero for a set whose normalisation is no datum.
        self.stiffness = np.divide(1, widths, np.zeros(widths.size), where=is_datum)
        self._counted = np.append(np.ones(len(data), dtype=bool), self.stiffness > 0)

    def fit(
        self, theory: FloatArray, errors: FloatArray, stiffness: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        # The residuals of the points and then of every set, and Z for every set.
        t, y = theory / errors, self._values / errors
        overlap, square = (np.bincount(self.sets, t * x) + stiffness**2 for x in (y, t))
        z = np.divide(overlap, square, np.ones(square.size), where=self.varies & (square > 0))
        return np.concatenate([z[self.sets] * t - y, (z - 1) * stiffness]), z

    def residuals(self, theory: ArrayLike) -> FloatArray:
        """The first result of `normalised_residuals`.

        Parameters
        ----------
        theory : array_like
            The prediction for each row.

        Returns
        -------
        numpy.ndarray
        """
        return self._counted_and_z(theory)[0]

    def _counted_and_z(self, theory: ArrayLike) -> tuple[FloatArray, FloatArray]:
        if np.shape(theory) != self.errors.shape:
            raise ValueError(f"theory must hold one value for each of the {self.errors.size} rows.")
        residuals, z = self.fit(np.asarray(theory), self.errors, self.stiffness)
        return residuals[self._counted], z


def normalised_residuals(data: pd.DataFrame, theory: ArrayLike) -> tuple[FloatArray, pd.Series]:
    """(Z × theory − value)/error, with the best normalisation Z for each set.

    Parameters
    ----------
    data : pandas.DataFrame
        Rows of `load_measurements`.
    theory : array_like
        The prediction for each row.

    Returns
    -------
    residuals : numpy.ndarray
        One for each row, then (Z − 1)/norm_error for each set with a norm_error above 0 and up to
        0.25. With a larger one Z is free, and with none it is 1. χ² is their sum of squares.
    z : pandas.Series
        Z, by the number of the set.
    """
    norms = Normalisations(data)
    residuals, z = norms._counted_and_z(theory)
    return residuals, pd.Series(z, norms.labels)


def is_simulated(data: pd.DataFrame) -> bool:
    """Whether any of these measurements were made by `simulate_measurements`.

    Parameters
    ----------
    data : pandas.DataFrame

    Returns
    -------
    bool
    """
    return "reference" in data and bool((data["reference"] == SIMULATED).any())


def provenance(data: pd.DataFrame) -> str:
    """A line that says what these data are, to stand beside each figure and number made of them.

    Parameters
    ----------
    data : pandas.DataFrame
        Measurements, or a table of phases.

    Returns
    -------
    str
    """
    if is_simulated(data):
        return "SIMULATED measurements. For the real ones, run: nucbook fetch granada"
    return f"{len(data):,} " + ("tabulated phases" if "wave" in data else "measurements")
