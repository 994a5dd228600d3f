"""The residuals of potentials near a fit, at a cost that does not grow with the table."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from nucbook.arrays import FloatArray
from nucbook.scattering.family import Family
from nucbook.scattering.fitting.fit import Fit
from nucbook.scattering.fitting.predictions import Budget, Predictions

#: From parameters (..., n_parameters) to residuals whose squares add up to χ² and a constant.
Pulls = Callable[[FloatArray], FloatArray]

# Each wave is solved at no more energies than this.
_NODES = 32


def _nodes(e_lab: FloatArray, phases: FloatArray) -> np.ndarray:
    """The rows at which to solve one wave: crowded where the data are, and at a resonance."""
    _, rows = np.unique(e_lab, return_index=True)
    if rows.size <= _NODES:
        return rows
    turned = np.cumsum(np.abs(np.diff(phases[rows], prepend=phases[0])))
    path = np.linspace(0, 1, rows.size) + turned / (turned[-1] + 1e-300)
    return rows[np.unique(np.searchsorted(path, np.linspace(0, path[-1], _NODES)))]


def quick_pulls(fit: Fit, family: Family, budget: Budget | None = None) -> Pulls:
    """`Fit.pulls`, with a long table reduced to one residual for each of a few energies.

    All the potentials that fit have nearly the same phases. So we solve at those energies alone,
    and interpolate the small difference from the fit's own phases. Every row still counts.
    """
    data, nodes, blocks = fit.data, [], []
    for rows in data.rows.values():
        e_lab = data.e_lab[rows]
        few = _nodes(e_lab, fit.phases[rows])
        nodes += list(rows.start + few)
        blocks.append([np.interp(e_lab, e_lab[few], unit) for unit in np.eye(few.size)])
    # What lies outside the span of q is the same for every potential.
    q, r = np.linalg.qr(data.whiten(block_diag(*blocks)).T / fit.error_scale)
    at_fit = data.residuals(fit.phases) @ q / fit.error_scale
    reduced = replace(data.take(np.array(nodes)), constraints=data.constraints)
    model = Predictions(family, fit.system, reduced, fit.convention, budget)
    fitted = fit.phases[nodes]

    def pulls(values: FloatArray) -> FloatArray:
        phases = at_fit + (model.phases(values) - fitted) @ r.T
        return np.concatenate([phases, model.constraint_pulls(values)], axis=-1)

    return pulls
