"""What each ingredient of MISR is worth, at full size."""

from typing import Any

import pandas as pd

from benchmarks.common import span, table
from benchmarks.formulas import fit_splits
from nucbook.nuclei.features import PAPER_FEATURES
from nucbook.studies.formulas import SEEDS

#: The options of `fit_split` that turn each ingredient off.
TURNED_OFF: dict[str, dict[str, Any]] = {
    "nothing": {},
    "boosting": {"n_terms": 1},
    "importance": {"importance": False},
    "folds": {"n_folds": 1},
    "Pareto tracing": {"pareto": False},
    "auxiliary targets": {"auxiliaries": False},
    "weights": {"weighted": False},
    "stopping rule": {"early_stopping": False},
    "backfitting": {"revisit": False},
    "our five features": {"columns": PAPER_FEATURES},
}


def run() -> str:
    """Ten-term mass formulas on the five splits, with one ingredient off at a time."""
    fits = {name: fit_splits("mass", tether=0, **off) for name, off in TURNED_OFF.items()}
    rows = []
    for name, found in fits.items():
        worse = (found["MAE"] > fits["nothing"]["MAE"] + 1e-6).sum()
        rows.append(
            {
                "turned off": name,
                "test MAE (MeV)": f"{found['MAE'].median():.2f}",
                "range": span(found["MAE"], 2),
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
