"""Checks of what a user hands to `MISR`."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from nucbook.arrays import FloatArray

#: The largest table that `MISR` accepts.
MAX_ROWS, MAX_FEATURES, MAX_CELLS = 200_000, 200, 2_000_000


def check_number(
    name: str, value: Any, least: float, most: float = np.inf, whole: bool = False
) -> None:
    """Refuse an option that is not a finite number between `least` and `most`."""
    kind = Integral if whole else Real
    if not (isinstance(value, kind) and np.isfinite(float(value)) and least <= value <= most):  # type: ignore[operator]
        noun = "a whole number" if whole else "a number"
        limits = f"at least {least}" if most == np.inf else f"from {least} to {most}"
        raise ValueError(f"{name} is {value!r}; it must be {noun}, {limits}.")


def check_frame(X: Any, what: str = "X") -> Any:
    """Name the column and row of a bad cell in a data frame. Anything else passes through."""
    if not isinstance(X, pd.DataFrame):
        return X
    if any(isinstance(name, str) for name in X.columns):
        X = X.rename(columns=str)
    if X.columns.has_duplicates:
        twice = X.columns[X.columns.duplicated()][0]
        raise ValueError(f"{what} has two columns named {twice!r}; rename one.")
    for name, column in X.items():
        if pd.api.types.is_complex_dtype(column):
            continue  # scikit-learn has its own message.
        values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        if len(bad := np.flatnonzero(~np.isfinite(values))):
            cell = column.iloc[bad[0]]
            cause = "is empty (NaN)" if pd.isna(cell) else f"holds {str(cell)!r}"
            raise ValueError(
                f"{what}, column {name!r}, row {X.index[bad[0]]}: the cell {cause}. "
                "Features must be finite numbers; drop the row or the column."
            )
    return X


def check_target(y: Any) -> Any:
    """Name the row of a target that is empty or infinite. Anything else passes through."""
    values = np.asarray(y)
    if values.dtype.kind == "f" and values.ndim == 1 and not np.isfinite(values).all():
        first = np.flatnonzero(~np.isfinite(values))[0]
        row = y.index[first] if isinstance(y, pd.Series) else first
        cause = "empty (NaN)" if np.isnan(values[first]) else "infinite"
        raise ValueError(f"y, row {row}: the target is {cause}; drop the row.")
    return y


def row_labels(X: Any, y: Any, n: int) -> list[int | str]:
    """The names of the rows: the index of `X`, else that of `y`, else their positions."""
    indexed = [part.index for part in (X, y) if isinstance(part, pd.DataFrame | pd.Series)]
    labels = indexed[0].tolist() if indexed else range(n)
    return [label if type(label) is int else str(label) for label in labels]


def check_size(X: FloatArray, what: str = "X") -> FloatArray:
    """Refuse a table beyond the stated limits."""
    if len(X) > MAX_ROWS or X.shape[1] > MAX_FEATURES or X.size > MAX_CELLS:
        raise ValueError(
            f"{what} has {len(X):,} rows and {X.shape[1]} columns; the limits are {MAX_ROWS:,} "
            f"rows, {MAX_FEATURES} columns and {MAX_CELLS:,} cells. "
            "Use a sample of the rows, or fewer columns."
        )
    return X


def one_a_row(name: str, given: Any, n: int) -> FloatArray:
    """A number that is not negative for each of n rows, from one or from n."""
    values = np.asarray(given, float)
    if values.shape not in ((), (n,)):
        raise ValueError(f"{name} has shape {values.shape}; give one number, or {n}, one a row.")
    values = np.broadcast_to(values, n)
    if len(bad := np.flatnonzero(~np.isfinite(values) | (values < 0))):
        raise ValueError(
            f"{name}[{bad[0]}] is {values[bad[0]]}; {name} must be finite and not negative."
        )
    return values


def check_weights(weights: Any, n: int) -> FloatArray:
    """One weight for each row; ones if none are given."""
    values = one_a_row("sample_weight", 1.0 if weights is None else weights, n)
    if not values.any():
        raise ValueError("Every sample_weight is zero; at least one row must have some weight.")
    return values
