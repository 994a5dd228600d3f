"""From a reader's table to the arguments of `MISR.fit`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.io.tables import PREFIXES, UNITS, Pairs, Table, as_mapping, read_table
from nucbook.symbolic.auxiliary import Auxiliary
from nucbook.symbolic.units import BASE_UNITS, dimensions

MIN_ROWS = 6

# A unit ends a header: in brackets, after a slash, or after a gap if it cannot be a plain letter.
_PREFIX = f"[{''.join(PREFIXES)}]"
_UNIT = re.compile(rf"[(\[（]([^(\[]*)[)\]）]$|/ ?(\S{{1,20}})$|[ _]({_PREFIX}(?:{UNITS})|eV)$")
_NO_UNIT = re.compile(r"|stat|syst?|tot(al)?|abs|exp|1 ?(σ|sigma|sd)", re.IGNORECASE)
_PERCENT = re.compile(r"%|per ?cent|pct", re.IGNORECASE)
_NO_DEVIATION = re.compile(
    r"(?<![a-z])(rel|frac|var(iance)?(?![a-z])|weight|ppm)|\^ ?2|²|\*\*2", re.IGNORECASE
)
# To restrict a search, a unit must be beyond doubt. N(t), B/A and log P (Pa) only look as if they
# had one, so it must stand in square brackets, or in round ones after a space.
_CLEAR_UNIT = re.compile(r"(?!(?i:log|ln|lg)(?![a-z])).*?(?:\[([^\[]+)\]| \((.+)\))")

#: Columns, by header or position: one, a sequence, or one string with commas.
Names = str | int | Sequence[str | int]


@dataclass(frozen=True, eq=False)
class Dataset:
    """The numbers of a table, sorted by their role. Each index is the row number in the file.

    Attributes
    ----------
    X : pandas.DataFrame
        The features.
    y : pandas.Series
        The target.
    errors : pandas.Series or None
        The standard deviations of the target.
    ratios : pandas.DataFrame
        The columns by which the target is divided to make auxiliary targets.
    steps : pandas.DataFrame
        The columns along which its differences are auxiliary targets.
    left_out : dict of str to str
        The columns that were not used, each with the reason.
    summary : str
        One line on what was read from the file, and what was left out.
    weights : pandas.Series or None
        The weight of each row.
    units : dict of str to str, or None
        The unit of each feature, if the search is to obey units: the option `units` of `MISR`.
    target_unit : str or None
        Likewise the unit of the target.
    """

    X: pd.DataFrame
    y: pd.Series
    errors: pd.Series | None
    ratios: pd.DataFrame
    steps: pd.DataFrame
    left_out: dict[str, str]
    summary: str = ""
    weights: pd.Series | None = None
    units: dict[str, str] | None = None
    target_unit: str | None = None

    def take(self, positions: ArrayLike) -> "Dataset":
        """Some of the rows.

        Parameters
        ----------
        positions : array_like of int
            Counted from 0.

        Returns
        -------
        Dataset
        """
        by_row = ("X", "y", "errors", "ratios", "steps", "weights")
        parts = {name: getattr(self, name) for name in by_row}
        return replace(self, **{k: v.iloc[positions] for k, v in parts.items() if v is not None})

    def auxiliaries(self) -> list[Auxiliary]:
        """The auxiliary targets, made from these rows alone.

        Returns
        -------
        list of Auxiliary
        """
        found = [Auxiliary.scaled(f"per {name}", 1 / x) for name, x in self.ratios.items()]
        labels = self.steps.reset_index(drop=True)
        for name in labels:
            others = [other for other in labels if other != name]
            ordered = labels.sort_values([*others, name])
            change = ordered.diff()
            gap = change[name].where((change[others] == 0).all(axis=1))
            later = np.flatnonzero(np.isclose(gap, gap.min(), rtol=1e-6, atol=0))
            if later.size:
                pairs = ordered.index[later], ordered.index[later - 1]
                found.append(Auxiliary.differences(f"step in {name}", *pairs, len(labels)))
        return found

    def fit_arguments(self) -> dict[str, Any]:
        """What `MISR.fit` needs: ``MISR().fit(**dataset.fit_arguments())``.

        Returns
        -------
        dict
            ``X``, ``y``, ``errors``, ``auxiliaries`` and ``sample_weight``.
        """
        return {
            "X": self.X,
            "y": self.y,
            "errors": self.errors,
            "auxiliaries": self.auxiliaries(),
            "sample_weight": self.weights,
        }


def _columns(table: Table, names: Names) -> list[str]:
    if isinstance(names, str | int):
        names = [names] if names in table.cells else str(names).split(",")
    return list(dict.fromkeys(table.column(name) for name in names if str(name).strip()))


def _varies(values: FloatArray) -> bool:
    return bool((values != values[0]).any())


def _unit(header: str) -> str:
    match = _UNIT.search(header)
    return "".join(match.groups("")).strip() if match else ""


def _is_known(unit: str) -> bool:
    try:
        return dimensions([*BASE_UNITS, unit]).shape[1] == len(BASE_UNITS)
    except ValueError:
        return False


def _clear_unit(header: str) -> str:
    """The unit in a header, if it is clearly one and made of known units. Otherwise nothing."""
    match = _CLEAR_UNIT.fullmatch(header)
    unit = "".join(match.groups("")).strip() if match else ""
    if unit in ("-", "1", "%"):
        return "1"
    if unit in ("°C", "°F"):  # Their zero is not that of kelvin, so no product of them is sound.
        return ""
    if header.isupper() and _is_known(unit.lower()):  # TIME (S) is not in siemens.
        return ""
    return unit if _is_known(unit) else ""


def _units(table: Table, names: list[str], given: dict[str, str]) -> dict[str, str]:
    """The unit of each of these columns, as `given` or else from its header."""
    found = {name: given.get(name) or _clear_unit(name) for name in names}
    for name, unit in found.items():
        if not unit:
            raise table.error(
                f'the header {name!r} has no clear unit. Give it, as in units="{name}:m/s", or '
                f'units="{name}:1" for a pure number.'
            )
    return found


def _weights(table: Table, name: str) -> pd.Series:
    weights = pd.Series(table.numbers(name), table.cells.index, name=name)
    table.require(weights >= 0, "the weight is {}, but cannot be negative", weights)
    if (counted := np.count_nonzero(weights)) < MIN_ROWS:
        raise table.error(f"{counted} rows have a weight above 0; a search needs {MIN_ROWS}.")
    return weights


def _errors(table: Table, y: pd.Series, name: str, units: dict[str, str]) -> tuple[pd.Series, str]:
    """The column `name` as standard deviations in the unit of `y`, and how it was converted."""
    errors, target = pd.Series(table.numbers(name), y.index), str(y.name)
    table.require(errors >= 0, "the error is {}, but cannot be negative", errors)
    wanted, unit = (units.get(header, _unit(header)) for header in (target, name))
    text = units.get(name, name).replace(wanted, "")
    if _PERCENT.search(text) and not _PERCENT.search(target):
        return errors * y.abs() / 100, ", as per cent of the target"
    if units.get(name) == "relative":
        return errors * y.abs(), ", as a fraction of the target"
    if name in units or not _NO_DEVIATION.search(text):
        # The brackets of "error (stat)" and "sigma(y)" hold no unit.
        bare = _UNIT.sub("", target).strip()
        if unit in ("absolute", target, bare) or unit == wanted or _NO_UNIT.fullmatch(unit):
            return errors, ""
        if unit.casefold() == wanted.casefold() and name.isupper():
            return errors, ""
        scaled = re.fullmatch(rf"({_PREFIX}?)({UNITS}) ({_PREFIX}?)\2", f"{unit} {wanted}")
        if scaled:
            power = PREFIXES[scaled[1]] - PREFIXES[scaled[3]]
            return errors * 10.0**power, f", converted from {unit} to {wanted}"
    raise table.error(
        f"is {name!r} a standard deviation in the unit of {target!r}? If so, give "
        f'units="{name}:absolute". It may also be relative, %, or a unit such as keV, if the '
        "target has one too."
    )


def read_dataset(
    path: str | Path,
    target: str | int,
    error: str | int = "",
    features: Names = "",
    ratios: Names = "",
    steps: Names = "",
    *,
    weights: str | int = "",
    columns: Pairs = None,
    units: Pairs = None,
    skip: str | int | Iterable[int] = "",
    decimal: str = "",
    sheet: str = "",
) -> Dataset:
    """Read a table for `MISR` from CSV, tab- or space-separated text, or xlsx.

    A column is given by its header, in any letter case and with or without the unit in brackets,
    or by its position from 0. Several are given as a list, or as one string with commas. A file
    that could mean two things is refused, and the message names the argument that settles it.

    Parameters
    ----------
    path : str or pathlib.Path
        A file of 6 to 100,000 rows, and at most 200 columns and 20 MB.
    target : str or int
        The column to find a formula for. Cells such as ``1.23(4)`` bring their own errors.
    error : str or int, optional
        The column of the target's standard deviations. They are converted if its header gives
        them in per cent, or in the target's unit with another SI prefix.
    features : str or sequence, optional
        The columns that the formula may use. By default all the others, except those that are
        empty, constant, text or without a name.
    ratios : str or sequence, optional
        The target divided by each of these columns is an auxiliary target, as B/A is for B.
    steps : str or sequence, optional
        Columns that together label a row, as Z and N do. The change of the target over the
        smallest step in one, with the others fixed, is an auxiliary target, as S_n is for B.
    weights : str or int, optional
        The column of the rows' weights. A row of weight 2 counts twice as much as one of weight
        1, and one of weight 0 not at all.
    columns : mapping or str, optional
        New names for columns, as a file with no header needs: ``{"x": 0, "y": 1}`` or
        ``"x:0,y:1"``. The other arguments use the new names.
    units : mapping or str, optional
        Units that the headers do not give: ``"y:MeV,dy:keV"``. The error's may also be ``%``,
        ``relative`` or ``absolute``. Naming the unit of a feature, or giving ``"headers"``, asks
        for a search that obeys units. Every feature and the target then need one, here or in a
        header such as ``v (m/s)`` or ``v [m/s]``, and a constant column with a unit is a feature.
        Headers alone never ask for this, since the law may hold a constant that the table lacks.
    skip : str, int or iterable of int, optional
        Rows of the file to leave out, counted from 1: ``"1,20-25"``.
    decimal : {".", ","}, optional
        The decimal mark, for a file in which 1,234 can be read in two ways.
    sheet : str, optional
        The sheet of a workbook that holds several tables.

    Returns
    -------
    Dataset
        Its `summary` says in one line what was read and what was left out.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "mine.csv")
    ...     rows = [f"{x},{x * x},500" for x in range(6)]
    ...     _ = path.write_text("\\n".join(["x,Q (MeV),dQ (keV)", *rows]))
    ...     data = read_dataset(path, target="q", error="dq")
    >>> list(data.X), data.errors.tolist()[:2]
    (['x'], [0.5, 0.5])
    """
    table = read_table(path, skip=skip, decimal=decimal, sheet=sheet)
    names = {table.column(old): new for new, old in as_mapping(columns).items()}
    table = replace(table, cells=table.cells.rename(columns=names))
    nameless = [name for name in table.cells if re.fullmatch(r"#\d+", name)]
    if table.cells.columns.has_duplicates or len(nameless) == table.cells.shape[1]:
        raise table.error(
            f"it has no header that names each column once, but {list(table.cells)}; "
            'name them by their positions, as in columns="x:0,y:1".'
        )
    if len(table.cells) < MIN_ROWS:
        raise table.error(f"it has {len(table.cells)} rows; a search needs {MIN_ROWS}.")
    if not str(target).strip():
        raise ValueError(f"Name the target column; {table.name} has {list(table.cells)}.")
    target = table.column(target)
    error, weights = ("" if name in ("", None) else table.column(name) for name in (error, weights))
    chosen, ratios, steps = (_columns(table, names) for names in (features, ratios, steps))
    if target in (*chosen, error, weights):
        raise table.error(f"{target!r} is the target, so it can have no other role.")

    required = [target, *chosen, *ratios, *steps]
    candidates = chosen or [name for name in table.cells if name not in (target, error, weights)]
    pairs = {} if units == "headers" else as_mapping(units)
    given = {table.column(name): str(unit) for name, unit in pairs.items()}
    obeys_units = units == "headers" or any(name in given for name in candidates)
    # Such as G or c: they do not vary, but a formula needs them to make its units match.
    may_be_constant = [
        name for name in candidates if obeys_units and (name in given or _clear_unit(name))
    ]
    numbers, left_out = {}, {}
    for name in dict.fromkeys(required + candidates):
        fault = "has no name" if name in nameless and name not in required else table.fault(name)
        if not fault:
            numbers[name] = table.measurements(name)
            if not _varies(numbers[name][0]) and name not in may_be_constant:
                fault = "is constant"
        if fault and name in required:
            raise table.error(f"the column {name!r} {fault}; choose another.")
        if fault:
            left_out[name] = fault
    chosen = [name for name in candidates if name not in left_out]
    if not any(_varies(numbers[name][0]) for name in chosen):
        raise table.error(f"it has no column of varying numbers to explain {target!r}.")

    values = pd.DataFrame({name: pair[0] for name, pair in numbers.items()}, table.cells.index)
    for name in ratios:
        table.require(values[name] != 0, f"{name!r} is 0, so nothing can be per it")
    if steps:
        cause = f"an earlier row has the same {' and '.join(steps)}, but steps must label it alone"
        table.require(~values[steps].duplicated(), cause)

    y, errors, how = values[target], None, "no errors"
    if error:
        errors, conversion = _errors(table, y, error, given)
        how = f"errors {error!r}{conversion}"
    elif (has_error := np.isfinite(numbers[target][1])).any():
        table.require(has_error, f"{target!r} has no error, but other rows do")
        errors, how = pd.Series(numbers[target][1], y.index), "errors from the same cells"
    data = Dataset(values[chosen], y, errors, values[ratios], values[steps], left_out)
    roles = [f"target {target!r}", how, f"features {str(chosen)[1:-1]}"]
    if weights:
        data = replace(data, weights=_weights(table, weights))
        roles.append(f"weights {weights!r}")
    if obeys_units:
        found = _units(table, [*chosen, target], given)
        target_unit = found.pop(target)
        data = replace(data, units=found, target_unit=target_unit)
        roles.append(f"formulas must make {target_unit} from {', '.join(found.values())}")
    unused = [name for name in table.cells if name not in (*required, *chosen, error, weights)]
    return replace(data, summary=table.summary("; ".join(roles), unused))
