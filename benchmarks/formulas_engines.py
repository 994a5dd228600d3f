"""The engines of MISR, given about the same time."""

from typing import Any

import pandas as pd

from benchmarks.common import span, table
from benchmarks.formulas import fit_splits
from nucbook.symbolic import Enumerate, GPLearn, Operon

ENGINES: dict[str, dict[str, Any]] = {
    "enumerate, the default": {},
    "enumerate, effort 1.7": {"effort": 1.7},
    "gplearn": {"engine": GPLearn(population=25)},
    "enumerate and gplearn": {"engine": [Enumerate(beam=8), GPLearn(population=20, generations=2)]},
    "Operon": {"engine": Operon()},
}


def run() -> str:
    """Ten-term mass formulas on the five splits."""
    names = [name for name in ENGINES if name != "Operon" or Operon.available()]
    rows = []
    for name in names:
        found = fit_splits("mass", tether=0, **ENGINES[name])
        rows.append(
            {
                "engine": name,
                "seconds": f"{found['seconds'].median():.1f}",
                "test MAE (MeV)": f"{found['MAE'].median():.2f}",
                "range": span(found["MAE"], 2),
                "$S_n$ MAE (MeV)": f"{found['S_n'].median():.2f}",
                "nodes": f"{found['nodes'].median():.0f}",
            }
        )
    missing = "" if Operon.available() else "\nOperon is not installed here."
    return f"""## Formulas: the engines at equal time

The same loop seeks ten terms for the binding energy with each engine, on one core and without
pseudo-data. The last three rows are sized to take about as long as the first. The
figures are medians over the five splits.{missing}

{table(pd.DataFrame(rows))}
"""
