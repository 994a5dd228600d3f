"""The Faddeev solver against published energies, and its convergence."""

import time
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import table
from nucbook import force
from nucbook.scattering import System
from nucbook.scattering.family import Potential
from nucbook.scattering.systems import HBAR_C

# The S-wave benchmarks take ħ²/M = 41.47 MeV fm².
NUCLEONS = System(HBAR_C**2 / 41.47, HBAR_C**2 / 41.47)


def yukawas(attraction: float) -> Potential:
    """A potential of Malfliet and Tjon, whose attraction is in MeV fm."""
    return lambda r: (1438.72 * np.exp(-3.11 * r) - attraction * np.exp(-1.55 * r)) / r


def run() -> str:
    """The Markdown section."""
    av18, ours = force.argonne_v18(), force.load_force()
    s_waves = yukawas(513.968), yukawas(626.885)
    cases: list[tuple[str, Any, dict[str, Any]]] = []
    cases += [("MT-I and MT-III", s_waves, {"system": NUCLEONS, "refinement": x}) for x in (1, 1.5)]
    cases += [("Argonne v18", av18, {"j_max": j}) for j in (4, 6, 8, 10)]
    cases += [("Argonne v18", av18, {"refinement": 1.5})]
    cases += [("our force", ours, x) for x in ({}, {"j_max": 10}, {"refinement": 1.5})]
    rows = []
    for name, model, options in cases:
        start = time.process_time()
        found = force.triton(model, **options)
        seconds, refinement = time.process_time() - start, options.get("refinement", 1)
        rows.append(
            [
                name,
                found.n_channels,
                f"{refinement:g}",
                f"{found.binding_energy:.4f}",
                f"{seconds:.1f}",
            ]
        )
    columns = ["force", "channels", "refinement", "binding energy (MeV)", "processor time (s)"]

    # The step along which the parameters most probably lie if the triton is one error deeper.
    linear = force.triton(ours)
    assert ours.covariance is not None and linear.error
    step = ours.covariance @ linear.gradient / linear.error
    above, below = (
        force.triton(ours.with_parameters(ours.parameters + x)).binding_energy
        for x in (step, -step)
    )
    return f"""\
## The triton

`force.triton` uses 50 channels and refinement 1 unless told otherwise. For Argonne v18,
[Friar et al. 1993](references.md#friar1993) give 7.62(1) MeV. We leave out total isospin 3/2, the
difference of the nucleons' masses, and the magnetic force between the two neutrons at long range.

{table(pd.DataFrame(rows, columns=columns))}

First-order perturbation theory gives our force an error from the data of
{1000 * linear.error:.1f} keV. Full solutions one standard deviation to either side move the energy
by {1000 * (above - linear.binding_energy):+.1f} and
{1000 * (below - linear.binding_energy):+.1f} keV.
"""
