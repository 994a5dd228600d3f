"""The accuracy of the paper's method for masses and radii, and the time of one fit."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from benchmarks.common import span, table
from nucbook import nuclei
from nucbook.nuclei.formulas import FEATURES, fit_formula
from nucbook.studies.formulas import SEEDS, for_each, held_out_errors, split


def fit_split(kind: str, seed: int, weighted: bool = True, **options: Any) -> dict[str, Any]:
    """The formula of one split, with its `held_out_errors`, its size and the seconds it took."""
    train, test = split(kind, seed)
    given = train if weighted else train.assign(sigma=0.0)
    start = time.perf_counter()
    formula = fit_formula(kind, given, seed, nuclei.REGION, method="paper", **options)
    return {
        "seconds": time.perf_counter() - start,
        **held_out_errors(formula.predict, train, test),
        "terms": formula.misr.n_terms_,
        "nodes": formula.misr.complexity_,
        "formula": formula,
    }


def fit_splits(kind: str, seeds: Sequence[int] = SEEDS, **options: Any) -> pd.DataFrame:
    """A row of `fit_split` for each seed. Each fit runs on one core."""
    return pd.DataFrame(for_each(partial(fit_split, kind, **options), seeds), index=list(seeds))


def _baselines(fits: pd.DataFrame, classic: Any) -> pd.DataFrame:
    """The test MAE of a classic formula: refitted, and with as many constants as each of `fits`."""
    rows = []
    for seed, formula in fits["formula"].items():
        train, test = split(formula.kind, seed)
        n_constants = len(formula.misr.formula_.constants)
        models = {
            "refitted": classic.refit(train),
            "monomials": classic.with_monomials(train, FEATURES[formula.kind], n_constants),
        }
        rows.append({k: held_out_errors(m.predict, train, test)["MAE"] for k, m in models.items()})
    return pd.DataFrame(rows)


def run() -> str:
    """Medians over the five splits."""
    mass, long, radius = fit_splits("mass"), fit_splits("mass", n_terms=20), fit_splits("radius")
    drop, dz10 = _baselines(mass, nuclei.LiquidDrop()), _baselines(mass, nuclei.DufloZuker())
    nerlo = _baselines(radius, nuclei.NerloPomorska())
    seconds = fit_split("mass", 0, n_jobs=2)["seconds"]
    rows = [
        [name, f"{values.median():.{digits}f}", span(values, digits)]
        for name, values, digits in [
            ("mass, 10 terms: MAE (MeV)", mass["MAE"], 2),
            ("mass, 10 terms: nodes", mass["nodes"], 0),
            ("$S_n$: MAE (MeV)", mass["S_n"], 2),
            ("$S_{2n}$: MAE (MeV)", mass["S_2n"], 2),
            ("mass, up to 20 terms: MAE (MeV)", long["MAE"], 2),
            ("mass, up to 20 terms: nodes", long["nodes"], 0),
            ("DZ10, refitted: MAE (MeV)", dz10["refitted"], 2),
            ("liquid drop + monomials: MAE (MeV)", drop["monomials"], 2),
            ("DZ10 + monomials: MAE (MeV)", dz10["monomials"], 2),
            ("radius, 10 terms: MAE (fm)", radius["MAE"], 4),
            ("radius, 10 terms: nodes", radius["nodes"], 0),
            ("Nerlo-Pomorska + monomials: MAE (fm)", nerlo["monomials"], 4),
        ]
    ]
    return f"""## Formulas: accuracy

`fit_formula(..., method="paper")`, on five random 80/20 splits of the measured nuclei with
12 ≤ Z ≤ 50. The options were chosen on other splits of the same nuclei. Errors are those of the
test nuclei, and a separation energy counts if one of its two nuclei is a test nucleus. Each
feature, number and operator is one node. A baseline "+ monomials" has the features of the
ten-term formula, and as many constants.

{table(pd.DataFrame(rows, columns=["", "median", "range"]))}

One ten-term mass fit on two cores takes {seconds:.0f} s.
"""
