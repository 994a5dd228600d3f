"""Multi-objective iterated symbolic regression as a scikit-learn regressor."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import partial
from operator import ne
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from nucbook.arrays import FloatArray
from nucbook.symbolic import checks
from nucbook.symbolic.auxiliary import Auxiliary, check_auxiliaries
from nucbook.symbolic.conclusion import Conclusion, UserRows
from nucbook.symbolic.discovery import discover, term_by_term
from nucbook.symbolic.expression.export import default_names
from nucbook.symbolic.expression.trees import ONE, Node
from nucbook.symbolic.fitted import Fitted
from nucbook.symbolic.formula import Formula
from nucbook.symbolic.knowledge import Knowledge, Limit, Symmetry
from nucbook.symbolic.operators import check_operators, uses_only
from nucbook.symbolic.result import Result
from nucbook.symbolic.sample import Sample
from nucbook.symbolic.search.engines import Engine, Linear, as_engines
from nucbook.symbolic.search.source import Settings
from nucbook.symbolic.uncertainty import Refit
from nucbook.symbolic.units import is_sound, table_dimensions
from nucbook.symbolic.verdict import PoorFormulaWarning
from nucbook.threads import on_one_thread

_LAWS = "laws"


@dataclass(eq=False, repr=False)
class MISR(Fitted, RegressorMixin, BaseEstimator):
    """Find a short formula for a table.

    By default there are two searches. The first seeks whole laws, such as nested and rational
    forms. If it leaves more than noise, the second builds a sum one term at a time: each step
    samples features by their importance for the residual, lets an engine propose terms in each of
    k folds, and picks from the Pareto front of their cross-validated errors on all targets. That
    is the method of Munoz et al., to which we add a joint refit of all constants, backfitting of
    the earlier terms, pruning, and pseudo-data regularisation.

    Of all formulas found, the answer has the shortest description length. The same measure decides
    whether the noise is absolute or relative, which rows are set aside as wrong, and which
    constants are simple numbers. Tables may have up to 200,000 rows, 200 columns and two million
    cells. `Fitted` lists the methods that predict, export and save.

    Parameters
    ----------
    n_terms : int
        The most terms, not counting the intercept.
    engine : str, Engine or a list of them
        ``"laws"`` is the first search. ``"enumerate"``, ``"gplearn"`` and ``"operon"`` propose
        terms for the second, and their proposals are pooled. Without ``"laws"``, and with
        auxiliary targets or without `early_stopping`, only the second search runs, and its last
        formula is the answer as it stands. ``"linear"``, or a `Linear` with a library of your
        own, replaces the second search by sparse regression.
    operators : sequence of str, optional
        What formulas may hold besides sums, products, ratios and whole powers; by default all of
        ``"sqrt"``, ``"exp"``, ``"log"``, ``"sin"``, ``"cos"``, ``"tanh"`` and ``"pow"``, which is
        a power with any exponent.
    units : mapping of str to str, or list of str, optional
        The unit of each column, such as ``"kg m/s^2"`` or ``"J/(mol K)"``; ``"1"`` for a pure
        number. Only dimensionally sound formulas are then tried. Their fitted constants are pure
        numbers, so a constant of nature must be given as a column.
    target_unit : str, optional
        The unit of `y`, which `units` needs.
    symmetry : Symmetry or a list of them, optional
        Swaps and changes of sign of the features that leave the target as it is, or reverse it.
        A term that lacks the symmetry is joined to its mirror image, under one coefficient.
    exponents : float or a list of them, optional
        Every exponent is a whole multiple of one of these: ``1`` allows whole powers, and
        ``[1/2, 1/3]`` halves and thirds too.
    limit : Limit or a list of them, optional
        How fast the target may grow far from the data. No term grows faster.
    fit_intercept : bool
        Whether the formula may have a constant term.
    effort : float
        Scales the work of the search; 0.2 gives a quick fit.
    max_nodes : int, optional
        The most nodes in the formula; by default ``15 * n_terms + 10``, except for `Linear`.
    parsimony : float
        The complexity penalty of the second search: how far chi-squared must fall to pay for one
        node. A constant inside a term pays twice.
    n_folds : int
        The folds in which terms are sought and scored; 1 uses all rows for both.
    max_features : float
        The share of the features offered to each search, but from 4 to 24 of them.
    importance : bool
        Sample features by importance; if false, evenly.
    pareto : bool
        Follow the three best of the Pareto front; if false, take the best on the main target.
    revisit : bool
        Backfitting: search earlier terms again after each new one. With the engine
        ``"enumerate"``, a short formula must also beat the best single curve and the best sum of
        two plain products.
    early_stopping : bool
        Stop when three searches in a row find no term that is worth its nodes, and drop the terms
        that are consistent with zero.
    tether : float
        The weight of the pseudo-data, which tie the formula on `domain` to the median of a
        committee of short formulas. With 0 it is only kept free of poles there.
    n_jobs : int, optional
        Workers for the folds and the committee. The formula does not depend on it.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    formula_ : Formula
        The formula that `predict` evaluates.
    formulas_ : tuple of Formula
        The best formula of one term, two terms, and so on. They need not share terms.
    front_ : DataFrame
        Accuracy against complexity: for each number of ``nodes``, the best ``formula`` if it fits
        better than all shorter ones, its ``constants``, the ``rms`` of its residuals over
        ``abs(y)**noise_power_``, its ``description length`` in nats, and whether it is ``chosen``.
        Empty for a file of format version 1 or 2.
    rivals_ : DataFrame
        Each other ``formula`` that fits about as well, and its ``weight`` in the error bars.
    noise_power_ : float
        The scatter grows as the target to this power: 0 for absolute noise, 0.5 for counts, and 1
        for relative noise.
    verdict_ : Verdict or None
        How well `formula_` describes the training rows. None for a file of format version 1.
    n_terms_ : int
        The terms of `formula_`.
    complexity_ : int
        Its nodes.
    stop_reason_ : str
        Why the search ended.
    history_ : DataFrame
        For each order: nodes, training errors, and how the second search found its newest term.
    importances_ : DataFrame
        For each order, the importance of the features for the residual of the order before.

    References
    ----------
    Munoz, Udrescu and Garcia Ruiz, Discovering nuclear models from symbolic machine learning,
    arXiv:2404.11477.

    Examples
    --------
    >>> import numpy as np
    >>> radius = np.linspace(0.4, 30, 40)[:, None]
    >>> model = MISR(random_state=0).fit(radius, 2 * radius[:, 0] ** 1.5)
    >>> print(model.formula_)
    2 * x0**1.5
    >>> model.verdict_.exact
    True
    """

    n_terms: int = 10
    _: KW_ONLY
    engine: str | Engine | Linear | Sequence[str | Engine | Linear] = (_LAWS, "enumerate")
    operators: Sequence[str] | None = None
    units: Mapping[str, str] | Sequence[str] | None = None
    target_unit: str | None = None
    symmetry: Symmetry | Sequence[Symmetry] | None = None
    exponents: float | Sequence[float] | None = None
    limit: Limit | Sequence[Limit] | None = None
    fit_intercept: bool = True
    effort: float = 1.0
    max_nodes: int | None = None
    parsimony: float = 2.5
    n_folds: int = 3
    max_features: float = 0.6
    importance: bool = True
    pareto: bool = True
    revisit: bool = True
    early_stopping: bool = True
    tether: float = 1.0
    n_jobs: int | None = None
    random_state: Any = None

    def _engines(self) -> tuple[bool, tuple[Engine | Linear, ...]]:
        """Whether whole laws are asked for, and the engines of the term-by-term search."""
        given = list(self.engine) if isinstance(self.engine, list | tuple) else [self.engine]
        others = [one for one in given if not (isinstance(one, str) and one == _LAWS)]
        laws = len(others) < len(given)
        return laws, () if laws and not others else as_engines(others)

    def _settings(self, engines: tuple[Engine | Linear, ...]) -> Settings:
        checks.check_number("n_terms", self.n_terms, 1, 100, whole=True)
        checks.check_number("n_folds", self.n_folds, 1, whole=True)
        checks.check_number("effort", self.effort, 0.01, 100)
        checks.check_number("parsimony", self.parsimony, 0)
        checks.check_number("max_features", self.max_features, 0, 1)
        checks.check_number("tether", self.tether, 0)
        # The terms of a library are as long as it makes them.
        share = 100 if any(isinstance(engine, Linear) for engine in engines) else 15
        max_nodes = share * self.n_terms + 10 if self.max_nodes is None else self.max_nodes
        checks.check_number("max_nodes", max_nodes, 5, whole=True)
        options = {**self.get_params(), "max_nodes": max_nodes, "engines": engines}
        return Settings(**{name: options[name] for name in Settings.__dataclass_fields__})

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        errors: ArrayLike | None = None,
        auxiliaries: Sequence[Auxiliary] = (),
        domain: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Search for a formula.

        Parameters
        ----------
        X : array or data frame of shape (rows, features)
            Columns may have any names and units. Constant columns are used only with `units`.
            The index of a frame names the rows in `verdict_`.
        y : array of shape (rows,)
            The target.
        errors : float or array of shape (rows,), optional
            The standard deviations of `y`. A row's weight is 1/(error² + scatter²), where the
            scatter is the part of the residuals that the errors cannot explain.
        auxiliaries : sequence of Auxiliary
            Further targets, fitted together with `y`.
        domain : array or data frame of shape (any, features), optional
            Rows without a known `y` at which the formula will be used. It has no pole there,
            and pseudo-data keep it from blowing up.
        sample_weight : array of shape (rows,), optional
            Divides the variance of each row; only the ratios matter. A row of weight 0 is left
            out, and equal rows count as one with the sum of their weights.

        Returns
        -------
        MISR
            This model, fitted.

        Warns
        -----
        PoorFormulaWarning
            If ``verdict_.poor_fit`` is true.
        """
        laws, engines = self._engines()
        settings, operators = self._settings(engines), check_operators(self.operators)
        table = self._table(X, y, errors, sample_weight)
        auxiliaries, names = check_auxiliaries(auxiliaries, len(table.y)), self._names()
        if auxiliaries and sample_weight is not None:
            raise ValueError("With auxiliary targets, weigh the rows by errors, not sample_weight.")
        laws = laws and self.early_stopping and not auxiliaries
        if not (laws or engines):
            raise ValueError(
                "The engine 'laws' takes no auxiliary targets and needs early_stopping; "
                "add another, such as 'enumerate'."
            )
        domain = table.X[:0] if domain is None else self._rows(domain, "domain")
        everywhere = np.vstack([table.X[table.weights > 0], checks.check_size(domain, "domain")])
        dimensions = table_dimensions(self.units, self.target_unit, names)
        known = self._knowledge(everywhere, operators, dimensions)
        sample = Sample.of(
            *table[:4], names=names, auxiliaries=auxiliaries, domain=domain, knowledge=known
        )

        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        rng = np.random.default_rng(seed)
        if laws:
            found = on_one_thread(discover, sample, settings, operators, dimensions, rng)
        else:
            found = on_one_thread(term_by_term, sample, sample.problem(), settings, rng)
        self._conclude(Conclusion(found, table, found.answer, rng.spawn(1)[0], laws))
        if self.verdict_ and self.verdict_.poor_fit:
            warnings.warn(str(self.verdict_), PoorFormulaWarning, stacklevel=2)
        return self

    def _knowledge(
        self, X: FloatArray, operators: Sequence[str], dimensions: FloatArray | None
    ) -> Knowledge:
        """All that the options demand of a term, which is to be used at the rows X."""
        rules: list[Callable[[Node], bool]] = []
        if self.operators is not None:
            rules.append(partial(uses_only, operators))
        if dimensions is not None:
            rules.append(partial(is_sound, dimensions))
        if not self.fit_intercept:
            rules.append(partial(ne, ONE))
        return Knowledge.of(self._names(), X.T, self.symmetry, self.exponents, self.limit, rules)

    def _table(self, X: Any, y: Any, errors: Any, weights: Any) -> UserRows:
        frame, y = checks.check_frame(X), checks.check_target(y)
        rows, values = validate_data(
            self, frame, y, dtype=np.float64, y_numeric=True, ensure_min_samples=3
        )
        n = len(checks.check_size(rows))
        errors = checks.one_a_row("errors", 0.0 if errors is None else errors, n)
        weights = checks.check_weights(weights, n)
        return UserRows(
            rows, np.asarray(values, float), errors, weights, checks.row_labels(X, y, n)
        )

    def _conclude(self, conclusion: Conclusion) -> Self:
        self._conclusion = conclusion
        self._result = on_one_thread(conclusion.result, hasattr(self, "feature_names_in_"))
        self.history_ = conclusion.history()
        return self

    @property
    def importances_(self) -> pd.DataFrame:
        return self._conclusion.importances

    def _fitted(self) -> Result:
        check_is_fitted(self)
        return self._result

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_result")

    def _adopt(self, result: Result) -> Self:
        self.n_terms = max(1, len(result.estimates) - 1)
        return super()._adopt(result)

    def _with_rows(self) -> Conclusion:
        check_is_fitted(self)
        if not hasattr(self, "_conclusion"):
            raise ValueError("A stored model has no training rows to refit; fit it again.")
        return self._conclusion

    def _names(self) -> tuple[str, ...]:
        default = default_names(self.n_features_in_)
        return tuple(map(str, getattr(self, "feature_names_in_", default)))

    def _rows(self, X: Any, what: str = "X") -> FloatArray:
        """Check rows against those of training."""
        X = checks.check_frame(X, what)
        names = list(getattr(self, "feature_names_in_", []))
        if what == "domain" and isinstance(X, pd.DataFrame) and set(names) == set(X.columns):
            X = X[names]
        return validate_data(self, X, dtype=np.float64, reset=False)

    def choose(self, nodes: int) -> Self:
        """The model for another row of `front_`. This one stays as it is.

        Parameters
        ----------
        nodes : int
            The label of that row.

        Returns
        -------
        MISR
            With that formula, its errors and its verdict.
        """
        return copy(self)._conclude(self._with_rows().choosing(nodes))

    def jackknife(
        self, rows: Sequence[int] | None = None, order: int | None = None, exact: bool = False
    ) -> list[Formula] | list[Refit]:
        """The formula refitted without each training row in turn.

        Parameters
        ----------
        rows : sequence of int, optional
            The positions of the rows to leave out; by default all.
        order : int, optional
            The number of terms; by default the most.
        exact : bool
            Run each refit to convergence, and return it as a `Formula`. Otherwise it is one Newton
            step from the full fit, and predicts to first order in that step.

        Returns
        -------
        list
            The refits. Each has ``predict`` and ``constants``.
        """
        index = self._order(order)
        return on_one_thread(self._with_rows().jackknife, index, rows, exact)
