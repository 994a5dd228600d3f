"""Formulas for binding energies and charge radii, found by MISR from Z and N alone."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook import symbolic
from nucbook.arrays import FloatArray
from nucbook.io.storage import Content, Format
from nucbook.nuclei.checks import checked_table
from nucbook.nuclei.domain import ChartDomain, checked_range
from nucbook.nuclei.features import MASS_FEATURES, MEANINGS, RADIUS_FEATURES, SYMBOLS, features
from nucbook.nuclei.nuclides import as_nuclei
from nucbook.nuclei.separation import SEPARATIONS
from nucbook.nuclei.term_names import term_name
from nucbook.symbolic import Fitted
from nucbook.symbolic.checks import check_number
from nucbook.symbolic.expression.export import to_text

if TYPE_CHECKING:
    from nucbook.symbolic import MISR, Auxiliary

FORMAT = Format("nucbook-nuclear-formula", 1, "mass or radius formula")

#: The features of each kind of formula, by the paper's method.
FEATURES = {"mass": MASS_FEATURES, "radius": RADIUS_FEATURES}

# How much an auxiliary value counts beside a binding energy or a radius. These weights and the
# options in `_paper_options` were tuned on the splits with seeds from 100.
_PER_NUCLEON_WEIGHT, _DIFFERENCE_WEIGHT = 0.3, 0.5
_DOMAIN_ROWS = 500  # A library has no poles to look for, so a sample of the domain serves it.
_ISOTOPE_SHIFTS = {"shift 1n": (0, 1), "shift 2n": (0, 2)}


def auxiliary_targets(kind: str, table: pd.DataFrame) -> list["Auxiliary"]:
    """The further targets of a fit, made only from pairs of nuclei that are both in `table`.

    Parameters
    ----------
    kind : {"mass", "radius"}
        What the table holds.
    table : DataFrame
        The training nuclei, in the columns ``z`` and ``n``.

    Returns
    -------
    list of Auxiliary
        For masses, BE/A and the four separation energies. For radii, the changes on adding one
        or two neutrons, which isotope shifts measure best.
    """
    z, n = table["z"].to_numpy(), table["n"].to_numpy()
    nuclei = pd.MultiIndex.from_arrays([z, n])
    found = (
        [symbolic.Auxiliary.scaled("BE/A", 1 / (z + n), _PER_NUCLEON_WEIGHT)]
        if kind == "mass"
        else []
    )
    for name, (dz, dn) in (SEPARATIONS if kind == "mass" else _ISOTOPE_SHIFTS).items():
        daughter = nuclei.get_indexer(pd.MultiIndex.from_arrays([z - dz, n - dn]))
        rows = np.flatnonzero(daughter >= 0)
        found.append(
            symbolic.Auxiliary.differences(name, rows, daughter[rows], len(z), _DIFFERENCE_WEIGHT)
        )
    return found


@dataclass(frozen=True, eq=False)
class NuclearFormula(ChartDomain):
    """A fitted formula for the binding energy in MeV, or the charge radius in fm.

    `fit_formula` makes one, and `with_error_bars` gives it errors that can be relied on. Its
    methods take the arguments that `predict` describes.

    Attributes
    ----------
    kind : {"mass", "radius"}
        What it computes.
    fitted : Fitted
        Holds the terms, and exports them.
    z_range : tuple of int
        The lightest and the heaviest element that it was made for.
    """

    kind: str
    fitted: Fitted
    z_range: tuple[int, int]

    @cached_property
    def misr(self) -> "MISR":
        """`fitted` as a scikit-learn regressor; after `fit_formula`, the one that searched."""
        if isinstance(self.fitted, symbolic.MISR):
            return self.fitted
        return symbolic.MISR.from_dict(self.fitted.to_dict())

    def _features(self, z: ArrayLike, n: ArrayLike, extrapolate: bool) -> pd.DataFrame:
        if not extrapolate:
            self._inside(z, n, "Pass extrapolate=True to evaluate the formula there unguarded.")
        return features(z, n)[list(self.fitted.feature_names_in_)]

    def predict(
        self,
        z: ArrayLike,
        n: ArrayLike,
        return_std: bool = False,
        order: int | None = None,
        extrapolate: bool = False,
    ) -> Any:
        """Evaluate the formula.

        Parameters
        ----------
        z, n : array_like of int
            Proton and neutron numbers, of shapes that broadcast.
        return_std : bool
            Whether to return the ``total`` of `errors` too.
        order : int, optional
            Use the best formula of this many terms; by default the longest.
        extrapolate : bool
            Accept nuclei outside the `domain`, where the formula may have poles.

        Returns
        -------
        values : ndarray
            Binding energies in MeV, or radii in fm, in the shape of `z` and `n`.
        std : ndarray
            Their errors; only with `return_std`.
        """
        shape = as_nuclei(z, n)[0].shape
        if 0 in shape:
            return (np.empty(shape), np.empty(shape)) if return_std else np.empty(shape)
        values = self.fitted.predict(self._features(z, n, extrapolate), order=order)
        if not return_std:
            return values.reshape(shape)[()]
        total = self.errors(z, n, order, extrapolate)["total"].to_numpy()
        return values.reshape(shape)[()], total.reshape(shape)[()]

    def errors(
        self, z: ArrayLike, n: ArrayLike, order: int | None = None, extrapolate: bool = False
    ) -> pd.DataFrame:
        """The errors without the model discrepancy, and so too small to use alone.

        Returns
        -------
        DataFrame
            For each nucleus the ``jackknife``, ``experimental`` and ``truncation`` errors, and
            their ``total`` in quadrature, in MeV or fm.
        """
        parts = self.fitted.errors(self._features(z, n, extrapolate), order).drop(columns="scatter")
        return parts.assign(total=np.linalg.norm(parts, axis=1))

    def error_factors(
        self, z: ArrayLike, n: ArrayLike, order: int | None = None, extrapolate: bool = False
    ) -> dict[str, FloatArray]:
        """The three `errors` with their correlations between nuclei.

        Returns
        -------
        dict of str to ndarray
            For each error a matrix F of shape (nuclei, any); the covariance is ``F @ F.T``.
        """
        return self.fitted.error_factors(self._features(z, n, extrapolate), order)

    def contributions(
        self, z: ArrayLike, n: ArrayLike, order: int | None = None, extrapolate: bool = False
    ) -> FloatArray:
        """Each term times its coefficient.

        Returns
        -------
        ndarray of shape (nuclei, terms)
            In MeV or fm, without the intercept.
        """
        return self.fitted.formula(order).contributions(self._features(z, n, extrapolate))

    def term_table(
        self, z: ArrayLike, n: ArrayLike, order: int | None = None, extrapolate: bool = False
    ) -> pd.DataFrame:
        """The terms, each with its physical name and its size on these nuclei.

        Returns
        -------
        DataFrame
            A row for each term, numbered from 1: its ``name``, or "we do not know"; its
            ``expression`` as text; its ``coefficient`` and the jackknife ``error`` of that; its
            ``size``, the standard deviation of its contribution, in MeV or fm; and ``latex``
            for the whole term, with its sign and coefficient.
        """
        formula, constants = self.fitted.formula(order), self.fitted.constants(order)
        bare = replace(formula, intercept=None, min_digits=())
        return pd.DataFrame(
            {
                "name": [term_name(self.kind, term, formula.names) for term in formula.terms],
                "expression": [to_text(term, formula.names) for term in formula.terms],
                "coefficient": formula.coefficients,
                "error": constants.query("role == 'coefficient'")["error"].to_numpy(),
                "size": self.contributions(z, n, order, extrapolate).std(axis=0),
                "latex": bare.latex_terms(4, SYMBOLS),
            },
            index=pd.RangeIndex(1, len(formula.terms) + 1, name="term"),
        )

    def to_dict(self) -> dict[str, Any]:
        """The formula as plain lists and numbers, ready for JSON."""
        return FORMAT.stamp(
            {"kind": self.kind, "z_range": list(self.z_range), "misr": self.fitted.to_dict()}
        )

    @classmethod
    def from_dict(cls, content: Content, source: str = "The stored formula") -> "NuclearFormula":
        """The inverse of `to_dict`. A `ValueError` names `source` if `content` is damaged."""

        def build(stored: Content) -> "NuclearFormula":
            fitted = Fitted.from_dict(stored["misr"], "its regressor")
            _check_names(stored["kind"], list(fitted.feature_names_in_))
            return cls(stored["kind"], fitted, checked_range(stored["z_range"]))

        return FORMAT.parse(content, source, build)


def check_mass_formula(formula: NuclearFormula | None) -> None:
    """Refuse a formula that cannot be a part of an ensemble."""
    if formula and formula.kind != "mass":
        raise ValueError(f"An ensemble needs a mass formula, not one for the {formula.kind}.")


def _check_names(kind: str, columns: Sequence[str]) -> None:
    if kind not in FEATURES:
        raise ValueError(f"Unknown kind {kind!r}; choose 'mass' or 'radius'.")
    if unknown := [name for name in columns if name not in MEANINGS]:
        raise ValueError(f"Unknown feature {unknown[0]!r}; choose from {', '.join(MEANINGS)}.")


def _paper_options(kind: str, n_terms: int, n_nuclei: int) -> dict[str, Any]:
    """The options of `MISR` with which a nuclear formula is sought term by term."""
    check_number("n_terms", n_terms, 1, 100, whole=True)
    fewest_nodes = 25  # Room for one real term.
    if kind == "mass":
        # Each of the first ten terms may spend 16 nodes, and each later correction 9.
        nodes = 16 * min(n_terms, 10) + 9 * max(n_terms - 10, 0)
        return {"engine": "enumerate", "max_nodes": max(nodes, fewest_nodes)}
    options: dict[str, Any] = {"engine": "enumerate", "max_nodes": max(11 * n_terms, fewest_nodes)}
    if n_nuclei >= 20 * n_terms:
        # The fine structure of radii sits in a few nuclei each, and would be taken for noise.
        # With twenty nuclei for each term, it is safe to search on.
        options |= {"parsimony": 0.5, "early_stopping": False}
    return options


def _method(method: str | None, columns: Sequence[str] | None, options: dict[str, Any]) -> str:
    """The method that is asked for: by name, or by an option that only the paper's has."""
    if method is None:
        engine = options.get("engine", "linear")
        is_linear = engine == "linear" or isinstance(engine, symbolic.Linear)
        return "physics" if is_linear and not columns else "paper"
    if method not in ("physics", "plain", "paper"):
        raise ValueError(f"Unknown method {method!r}; choose 'physics', 'plain' or 'paper'.")
    if columns and method != "paper":
        raise ValueError(f"The method {method!r} has its own features; only 'paper' takes columns.")
    return method


def fit_formula(
    kind: str,
    table: pd.DataFrame,
    random_state: int | None = 0,
    z_range: tuple[int, int] | None = None,
    columns: Sequence[str] | None = None,
    auxiliaries: bool | None = None,
    method: str | None = None,
    **options: Any,
) -> NuclearFormula:
    """Search for a formula with `MISR`, with the features, auxiliary targets and domain set up.

    Parameters
    ----------
    kind : {"mass", "radius"}
        What the table holds.
    table : DataFrame
        Columns ``z``, ``n``, ``value`` and, if known, ``sigma``: total binding energies in MeV,
        or charge radii in fm. Every row is fitted.
    random_state : int or None
        The seed of the search.
    z_range : tuple of int, optional
        The lightest and the heaviest element for which it will be used; by default the table's.
    columns : sequence of str, optional
        For the paper's method, the features to build on, from
        ``nucbook.nuclei.features.MEANINGS``. By default they are the paper's seven and variables
        of the liquid drop and of the Duflo-Zuker formula.
    auxiliaries : bool, optional
        Whether to fit BE/A and the separation energies, or the isotope shifts, as well. By default
        only the paper's method does.
    method : {"physics", "plain", "paper"}, optional
        ``"physics"`` chooses up to 40 terms for masses, or 15 for radii, from a library. Each has
        one constant, has thirds as exponents, and obeys saturation and, for masses, charge
        symmetry. ``"plain"`` is its baseline: the same library without that knowledge. ``"paper"``
        grows ten free-form terms, as Munoz et al. do. The default is ``"physics"``, unless
        `columns` or an ``engine`` that proposes terms is given.
    **options
        Passed to `MISR`, such as ``n_terms`` or ``effort``.

    Returns
    -------
    NuclearFormula
        The formula. `fit_model` is this function followed by `with_error_bars`.

    Notes
    -----
    No formula fits masses or radii within their experimental errors, so none is warned of for
    that. Its ``misr.verdict_`` gives χ², and names the outlying nuclei.

    References
    ----------
    J. M. Munoz, S. M. Udrescu and R. F. Garcia Ruiz, arXiv:2404.11477.

    Examples
    --------
    >>> from nucbook import nuclei
    >>> formula = fit_formula("radius", nuclei.load_radii().query("z >= 8 and n >= 8"), n_terms=4)
    >>> print(abs(formula.predict(26, 30) - 3.74) < 0.05)  # Iron-56 measures 3.74 fm.
    True
    """
    # The libraries need scikit-learn, which a stored formula should not have to wait for.
    from nucbook.nuclei import physics

    _check_names(kind, columns or ())
    table = checked_table(table, kind)
    method = _method(method, columns, options)
    if method == "paper":
        names, n_domain = list(columns or FEATURES[kind]), None
        auxiliaries = auxiliaries is None or auxiliaries
        options = _paper_options(kind, options.get("n_terms", 10), len(table)) | options
    else:
        names, n_domain = list(physics.FEATURES[kind]), _DOMAIN_ROWS
        options = physics.library_options(kind, informed=method == "physics") | options
    misr = symbolic.MISR(random_state=random_state, **options)
    z_range = checked_range(z_range or (table["z"].min(), table["z"].max()))
    formula = NuclearFormula(kind, misr, z_range)
    rows = features(table["z"], table["n"])[names]
    rows.index = [f"Z = {z}, N = {n}" for z, n in zip(table["z"], table["n"], strict=True)]
    domain = formula.domain
    if n_domain and len(domain) > n_domain:
        domain = domain.sample(n_domain, random_state=0)
    with warnings.catch_warnings(action="ignore", category=symbolic.PoorFormulaWarning):
        misr.fit(
            rows,
            table["value"],
            errors=table["sigma"],
            auxiliaries=auxiliary_targets(kind, table) if auxiliaries else (),
            domain=features(domain["z"], domain["n"])[names],
        )
    return formula
