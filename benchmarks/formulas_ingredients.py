"""What each ingredient of MISR is worth, at full size."""

from typing import Any

import pandas as pd

from benchmarks.common import table
from nucbook import nuclei
from nucbook.nuclei.features import PAPER_FEATURES
from nucbook.studies.formulas import SEEDS, for_each, held_out_errors, split

#: The options of `fit_formula` that turn each ingredient off. Without weights, no errors are given.
TURNED_OFF: dict[str, dict[str, Any]] = {
    "nothing": {},
    "boosting": {"n_terms": 1},
    "importance": {"importance": False},
    "folds": {"n_folds": 1},
    "Pareto tracing": {"pareto": False},
    "auxiliary targets": {"auxiliaries": False},
    "weights": {},
    "stopping rule": {"early_stopping": False},
    "backfitting": {"revisit": False},
    "our five features": {"columns": PAPER_FEATURES},
}


def _fit_without(case: tuple[str, int]) -> dict[str, float]:
    name, seed = case
    train, test = split("mass", seed)
    given = train.assign(sigma=0.0) if name == "weights" else train
    formula = nuclei.fit_formula(
        "mass", given, seed, nuclei.REGION, method="paper", tether=0, **TURNED_OFF[name]
    )
    return {**held_out_errors(formula.predict, train, test), "nodes": formula.misr.complexity_}


def run() -> str:
    """Ten-term mass formulas on the five splits, with one ingredient off at a time."""
    fits = {
        name: pd.DataFrame(for_each(_fit_without, [(name, seed) for seed in SEEDS]))
        for name in TURNED_OFF
    }
    rows = []
    for name, found in fits.items():
        worse = (found["MAE"] > fits["nothing"]["MAE"] + 1e-6).sum()
        rows.append(
            {
                "turned off": name,
                "test MAE (MeV)": f"{found['MAE'].median():.2f}",
                "range": f"{found['MAE'].min():.2f} to {found['MAE'].max():.2f}",
                "splits made worse": "" if name == "nothing" else f"{worse} of {len(SEEDS)}",
                "$S_n$ MAE (MeV)": f"{found['S_n'].median():.2f}",
                "nodes": f"{found['nodes'].median():.0f}",
            }
        )
    return f"""## Formulas: turning each ingredient off

We turn off each part of [MISR](../2-nuclei/03-misr.ipynb) in turn, with ten terms: medians
over the five splits of the binding energies, without pseudo-data. Any change sends the search down
another path, so a difference within the range of the first row may be chance.

{table(pd.DataFrame(rows))}
"""
