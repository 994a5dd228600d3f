"""The forces that ship with the book, and reading any saved force."""

from pathlib import Path

import numpy as np

from nucbook.force.argonne import Argonne
from nucbook.force.measurements import load_measurements
from nucbook.force.model import FORMAT, Force
from nucbook.force.terms import CONSTANTS, OperatorTerm
from nucbook.io.storage import Content
from nucbook.paths import DATA

#: The values of `random_state` whose forces are shipped.
SEEDS = range(5)

_MAX_TERMS = 200
# A constant outside these limits, or a strength in MeV above the next, is no nuclear force.
_CONSTANT_LIMITS, _STRONGEST = (1e-4, 1e4), 1e9


def _build(content: Content) -> Force:
    family = {kind.FAMILY: kind for kind in (Force, Argonne)}[content["family"]]
    terms = tuple(
        OperatorTerm(term["operator"], term["scope"], term["shape"], float(term["strength"]))
        for term in content["terms"]
    )
    if len(terms) > _MAX_TERMS or not all(abs(term.strength) < _STRONGEST for term in terms):
        raise ValueError("its terms are too many, or too strong")
    constants: dict = {name: float(content["constants"][name]) for name in CONSTANTS}
    if not all(_CONSTANT_LIMITS[0] < value < _CONSTANT_LIMITS[1] for value in constants.values()):
        raise ValueError(f"its constants {constants} are out of range")
    free = tuple(content["free"])
    if len(set(free) & set(CONSTANTS)) != len(free):
        raise ValueError(f"its free constants must be different ones out of {CONSTANTS}")
    covariance = content["covariance"]
    if covariance is not None:
        covariance = np.array(covariance, dtype=float)
        if covariance.shape != (len(terms) + len(free),) * 2 or not np.isfinite(covariance).all():
            raise ValueError("its covariance needs a finite entry for each pair of parameters")
        if not np.allclose(covariance, covariance.T):
            raise ValueError("its covariance is not symmetric")
        np.linalg.cholesky(covariance)  # It refuses a matrix that is not positive.
    fields: dict = {"free": free, "covariance": covariance, "fitted_to": str(content["fitted_to"])}
    force = family(terms, **constants, **fields)
    force.components("np", 1.0)  # It refuses an unknown term.
    return force


def load_force(path: str | Path | None = None, *, seed: int = 0) -> Force:
    """The force that ships with the book, or one that `Force.save` wrote.

    Parameters
    ----------
    path : str or Path, optional
        A saved force.
    seed : int
        Without a path, the `random_state`, from 0 to 4, with which `fit_force` found 25 parameters
        on the Granada database. The five differ in their terms, and fit about equally well.

    Returns
    -------
    Force

    Examples
    --------
    >>> force = load_force()
    >>> force.n_parameters, round(float(force.phases("np", "1S0", 10)))
    (25, 60)
    """
    if path is None:
        if seed not in SEEDS:
            raise ValueError(f"seed is {seed!r}; the shipped forces have {list(SEEDS)}.")
        path = DATA / "forces" / f"seed-{int(seed)}.json"
    return FORMAT.load(path, _build)


def refit_forces(folder: Path) -> None:
    """Search the Granada database again, and write what ``data/forces`` holds to a new folder."""
    from nucbook.force.search import fit_force  # Loading a force needs none of the search.

    data = load_measurements()
    folder.mkdir()
    forces = [fit_force(data, random_state=seed) for seed in SEEDS]
    for seed, force in zip(SEEDS, forces, strict=True):
        force.save(folder / f"seed-{seed}.json")
    heading = (
        "# The force of seed-0.json: V in MeV against r in fm, without the Coulomb force.\n"
        "# E1 couples 3S1 to 3D1, and so on, with S12 = +6 sqrt(J(J+1))/(2J+1) between them.\n"
    )
    table = forces[0].table().to_csv(float_format="%.7g", lineterminator="\n")
    (folder / "potential.csv").write_text(heading + table, encoding="utf-8")
