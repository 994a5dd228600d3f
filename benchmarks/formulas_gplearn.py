"""The accuracy of MISR when gplearn is its only engine."""

import pandas as pd

from benchmarks.common import span, table
from benchmarks.formulas import fit_splits


def run() -> str:
    """Medians over the five splits."""
    rows = []
    for kind, nodes, unit, digits in [
        ("mass", 150, "MeV", 2),
        ("radius", 110, "fm", 4),
    ]:
        found = fit_splits(kind, engine="gplearn", tether=0, max_nodes=nodes)
        mae = found["MAE"]
        rows.append(
            {
                "ten terms": kind,
                "test MAE": f"{mae.median():.{digits}f} {unit}",
                "range": span(mae, digits),
                "nodes": f"{found['nodes'].median():.0f}",
                "seconds": f"{found['seconds'].median():.0f}",
            }
        )
    return f"""## Formulas: MISR on gplearn alone

Every candidate term is bred by gplearn, but the features and the fitting of constants are ours;
[the chapter on binding energies](../2-nuclei/05-binding-energies.ipynb) runs the published method.
The pseudo-data regularisation is off, since it enumerates. The figures are
medians over the five splits, and the seconds are those of one fit on one core.

{table(pd.DataFrame(rows))}
"""
