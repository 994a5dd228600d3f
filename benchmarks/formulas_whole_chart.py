"""The mass and radius formulas of the whole chart, beside their baselines and published tables."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import span, table
from nucbook import nuclei
from nucbook.io.cache import cached
from nucbook.nuclei.fitting import WHOLE_CHART
from nucbook.nuclei.term_names import UNKNOWN
from nucbook.studies.formulas import SEEDS, chart_split, published_median

FAR_SEEDS = range(10)  # The distance varies more than the test error, so it gets more splits.
WELL_MEASURED = 0.02  # fm
LIQUID_DROP = {"volume", "surface", "Coulomb", "symmetry"}

#: The options of `fit_formula` for each row, and the order that is scored if not the longest.
MASS_FORMULAS: list[tuple[str, dict[str, Any], int | None]] = [
    ("with symmetry and saturation", {"n_terms": 18}, None),
    ("with symmetry and saturation", {"n_terms": 20}, None),
    ("with symmetry and saturation", {}, 38),
    ("with symmetry and saturation (the default)", {}, None),
    ("with symmetry and saturation", {"n_terms": 60, "early_stopping": False}, None),
    ("the default without pseudo-data", {"tether": 0}, None),
    ("plain linear search", {"method": "plain", "n_terms": 20}, None),
    ("plain linear search", {"method": "plain"}, None),
]

Predictor = Callable[[Any, Any], Any]


@cached
def _fit(kind: str, seed: int, options: dict[str, Any]) -> tuple[dict[str, Any], float]:
    """The stored formula of a split, and the seconds of processor time that it took."""
    train, start = chart_split(kind, seed)[0], time.process_time()
    formula = nuclei.fit_formula(kind, train, seed, WHOLE_CHART, **options)
    return formula.to_dict(), time.process_time() - start


def _formulas(kind: str, seeds: Any, options: dict[str, Any]) -> list[nuclei.NuclearFormula]:
    return [nuclei.NuclearFormula.from_dict(_fit(kind, seed, options)[0]) for seed in seeds]


def _order(formula: nuclei.NuclearFormula, order: int | None) -> int:
    """The order that is scored. A search may stop a little short of the length asked for."""
    return min(order or formula.fitted.n_terms_, formula.fitted.n_terms_)


def _predictors(formulas: list[nuclei.NuclearFormula], order: int | None) -> Sequence[Predictor]:
    return [partial(f.predict, order=_order(f, order), extrapolate=True) for f in formulas]


def _constants(formulas: list[nuclei.NuclearFormula], order: int | None) -> int:
    return max(len(f.fitted.formula(_order(f, order)).constants) for f in formulas)


def _test_errors(kind: str, predictors: Sequence[Predictor], sigma: float = np.inf) -> pd.Series:
    """The RMSE on the test nuclei of each split whose error is at most `sigma`."""
    errors = []
    for seed, predict in zip(SEEDS, predictors, strict=False):
        test = chart_split(kind, seed)[1]
        test = test[test.sigma <= sigma]
        errors.append(np.sqrt(((predict(test.z, test.n) - test.value) ** 2).mean()))
    return pd.Series(errors)


def _masses() -> str:
    median, rows = published_median(), []

    def add(
        name: str, constants: object, predictors: Sequence[Predictor], far: bool = True
    ) -> None:
        errors = _test_errors("mass", predictors)
        worst = pd.Series([(p(median.z, median.n) - median.value).abs().max() for p in predictors])
        rows.append(
            {
                "model": name,
                "constants, at most": constants,
                "test RMSE (MeV)": f"{errors.median():.3f}",
                "range": span(errors, 3),
                "distance (MeV)": f"{worst.median():.1f}" if far else "",
                "largest": f"{worst.max():.1f}" if far else "",
            }
        )

    for name, options, order in MASS_FORMULAS:
        formulas = _formulas("mass", FAR_SEEDS, options)
        add(name, _constants(formulas, order), _predictors(formulas, order))
    for name, classic in [("liquid drop", nuclei.LiquidDrop()), ("DZ10", nuclei.DufloZuker())]:
        refits = [classic.refit(chart_split("mass", seed)[0]).predict for seed in FAR_SEEDS]
        add(f"{name}, refitted", len(classic.coefficients), refits)
    for name in nuclei.MASS_TABLES[:6]:
        published = partial(nuclei.look_up, nuclei.load_theory(name))
        add(f"{name}, published", "", [published] * len(SEEDS), far=name != "FRDM12")
    return table(pd.DataFrame(rows))


def _terms() -> str:
    rows = []
    for method in ("physics", "plain"):
        options = {} if method == "physics" else {"method": method}
        formulas = _formulas("mass", FAR_SEEDS, options)
        measured = nuclei.load_masses().query("z >= 8 and n >= 8")
        tables = [formula.term_table(measured.z, measured.n) for formula in formulas]
        found = sum(set(terms.name[:4]) == LIQUID_DROP for terms in tables)
        named = np.median([(terms.name != UNKNOWN).sum() for terms in tables])
        rows.append(
            {
                "method": f"`{method}`",
                "starts with the liquid drop": f"{found} of {len(tables)}",
                "terms with a name": f"{named:.0f}",
                "seconds": f"{np.median([_fit('mass', s, options)[1] for s in FAR_SEEDS]):.1f}",
            }
        )
    return table(pd.DataFrame(rows))


def _radii() -> str:
    models: dict[str, tuple[object, Sequence[Predictor]]] = {}
    for name, options in [("with saturation (the default)", {}), ("plain", {"method": "plain"})]:
        formulas = _formulas("radius", SEEDS, options)
        models[name] = (_constants(formulas, None), _predictors(formulas, None))
    refits = [nuclei.NerloPomorska().refit(chart_split("radius", s)[0]).predict for s in SEEDS]
    models["Nerlo-Pomorska, refitted"] = (5, refits)
    for name in nuclei.RADIUS_TABLES[:2]:  # The others hold only even-even nuclei.
        published = partial(nuclei.look_up, nuclei.load_theory(name, "radius"))
        models[f"{name}, published"] = ("", [published] * len(SEEDS))
    frame = pd.DataFrame({"model": list(models), "constants": [n for n, _ in models.values()]})
    for label, sigma in [("all", np.inf), ("well measured", WELL_MEASURED)]:
        errors = pd.DataFrame({k: _test_errors("radius", p, sigma) for k, (_, p) in models.items()})
        ratios = errors.div(errors.filter(like="published").min(axis=1), axis=0)
        frame[f"test RMSE, {label} (fm)"] = errors.median().map("{:.4f}".format).to_numpy()
        frame[f"÷ best table, {label}"] = ratios.median().map("{:.2f}".format).to_numpy()
    return table(frame)


def run() -> str:
    """Masses, the terms of their formulas, and radii."""
    return f"""## Formulas: the whole chart

`fit_formula` on random 80/20 splits of the measured nuclei with Z, N ≥ 8. The test RMSE is the
median over five splits of AME2020. The *distance* is a model's largest difference from the median
of five published tables, over the nuclei up to Z = 110 that this median binds. We give its median
over ten splits, and the largest of the ten.

{_masses()}

Each term has one fitted constant. The features hold the shell closures and two more numbers, set
by hand, so the rows of 18 and 38 are those to compare with 20 and 40 on a stricter count. Neither
counts the choice of each term from about 2,000. The plain search has the same library, one
product at a time and with no symmetry, limit, ridge penalty or pseudo-data. It is as accurate among
the data, and strays beyond them.

The library and the options were chosen on other splits of AME2016, which holds most of the same
nuclei. The complexity penalty was changed once more after we had seen the first split here, to
favour plainer terms and to stop later; it was checked on AME2016 alone. No fit sees a published
table, but the distance on those splits guided the design, so it is no independent test. The
published tables were fitted to most of our test nuclei, and each is a part of the median from
which its distance is taken.

The next table is for the ten formulas of up to 40 terms. The liquid drop is the volume, surface,
Coulomb and symmetry terms, and the time is that of one fit on one core. The informed search takes
its first six terms from the two leading orders in A, which bars A^(1/3), the surface term's rival.
For the plain search we count its four largest terms; its best formula of four has A^(1/3).

{_terms()}

For radii there is one evaluation, and the options were chosen on other splits of it. A radius is
*well measured* if its stated error is at most {WELL_MEASURED} fm. Many of the others, such as
those of terbium and lutetium, share an error of calibration along an element, which no formula
should follow. We chose this cut after seeing the residuals of the tuning splits, so the columns for
all radii are the fair score.

{_radii()}
"""
