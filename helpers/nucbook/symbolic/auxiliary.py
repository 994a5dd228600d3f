"""Auxiliary targets: further quantities that the same formula must reproduce."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Auxiliary:
    """A target that is linear in the main one: its values are ``matrix @ y``.

    It is built from the training rows alone, so it cannot leak a held-out value.

    Parameters
    ----------
    name : str
        What to call it in tables.
    matrix : sparse array of shape (values, training rows)
        The combinations of the main target.
    weight : float
        How much one of its values counts beside one of the main target. Each is first measured
        against the typical residual of its own kind, so units play no part.
    """

    name: str
    matrix: sparse.csr_array
    weight: float = 1.0

    def __post_init__(self) -> None:
        matrix = sparse.csr_array(self.matrix, dtype=float, copy=True)
        if not np.isfinite(matrix.data).all():
            raise ValueError(
                f"The auxiliary target {self.name!r} has a NaN or infinite factor; "
                "leave out the rows where it is undefined."
            )
        if not 0 < self.weight < np.inf:
            raise ValueError(f"The weight of {self.name!r} is {self.weight}; it must be positive.")
        matrix.eliminate_zeros()
        object.__setattr__(self, "matrix", matrix[np.flatnonzero(np.diff(matrix.indptr))])

    @classmethod
    def scaled(cls, name: str, factors: ArrayLike, weight: float = 1.0) -> "Auxiliary":
        """The target ``factors * y``.

        Parameters
        ----------
        name : str
        factors : array of shape (training rows,)
        weight : float

        Returns
        -------
        Auxiliary
        """
        return cls(name, sparse.diags_array(np.asarray(factors, float).ravel()).tocsr(), weight)

    @classmethod
    def differences(
        cls, name: str, rows: ArrayLike, earlier_rows: ArrayLike, n_rows: int, weight: float = 1.0
    ) -> "Auxiliary":
        """The target ``y[rows] - y[earlier_rows]``.

        Parameters
        ----------
        name : str
        rows : array of int
            Positions in the training table.
        earlier_rows : array of int
            The position to subtract from each.
        n_rows : int
            The length of the training table.
        weight : float

        Returns
        -------
        Auxiliary
        """
        pick = sparse.eye_array(n_rows, format="csr")
        return cls(name, pick[np.asarray(rows, int)] - pick[np.asarray(earlier_rows, int)], weight)


def check_auxiliaries(auxiliaries: Any, n: int) -> tuple[Auxiliary, ...]:
    """The auxiliary targets, each made for this many rows."""
    found = [auxiliaries] if isinstance(auxiliaries, Auxiliary) else auxiliaries
    found = [] if found is None else list(found)
    for one in found:
        if not isinstance(one, Auxiliary):
            raise TypeError(
                f"An auxiliary target is a {type(one).__name__}; "
                "make each with Auxiliary.scaled or Auxiliary.differences."
            )
        if one.matrix.shape[1] != n:
            raise ValueError(
                f"The auxiliary target {one.name!r} was made for {one.matrix.shape[1]} rows, "
                f"but X has {n}. Make it from the training rows."
            )
    return tuple(found)
