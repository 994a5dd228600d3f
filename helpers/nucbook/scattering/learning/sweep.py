"""The paper's inversion: try every value of μ, and let the solver judge the networks' answers."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nucbook.arrays import FloatArray
from nucbook.scattering.fitting.measurements import Measurements, PhaseTable, fold, measurements
from nucbook.scattering.learning.models import Network, NetworkChain
from nucbook.scattering.learning.training_sets import Setting
from nucbook.scattering.solver.batch import FamilySolver


def network_input(setting: Setting, network: Network | None, data: Measurements) -> FloatArray:
    """The phases of `data` on the branch that lies nearest to what `network` was trained on.

    Parameters
    ----------
    setting : Setting
        That of the training set, whose energies the data must have.
    network : Network or None
        The first to see the phases. The chain of a family of one parameter has none.
    data : Measurements
        Phases that are known modulo 180°.

    Returns
    -------
    numpy.ndarray
        Degrees, in the order of ``setting.e_lab``.
    """
    order = np.argsort(setting.e_lab, kind="stable")
    if order.size != data.e_lab.size or not np.allclose(setting.e_lab[order], data.e_lab, atol=0):
        raise ValueError(
            f"The networks were trained at {setting.e_lab.tolist()} MeV, and the data lie at other "
            "energies. Train networks at the energies of the data, or use least squares."
        )
    phases = data.unfolded[np.argsort(order)]
    if network is None:
        return phases
    low, high = network.inputs.low[-order.size :], network.inputs.high[-order.size :]
    turns = np.arange(np.floor(low.min() / 180) - 1, np.ceil(high.max() / 180) + 2)
    branches = phases + 180 * np.array(sorted(turns, key=abs))[:, None]  # A tie goes to the least.
    outside = np.abs(branches - np.clip(branches, low, high)).sum(axis=1)
    return branches[outside.argmin()]


def sweep(chain: NetworkChain, data: PhaseTable, trials: ArrayLike | None = None) -> pd.DataFrame:
    """For each trial value of the last parameter, the networks' potential and its true error.

    Parameters
    ----------
    chain : NetworkChain
        From `networks.train_networks`.
    data : pandas.DataFrame or mapping
        ``e_lab`` in MeV and ``delta`` in degrees, at the energies of the training set.
    trials : array_like, optional
        By default 601 values across the bounds, which is a step of 0.005 fm⁻¹ for μ from 1 to 4.

    Returns
    -------
    pandas.DataFrame
        One row for each trial: the parameters, held within their bounds, and ``mse``, the mean
        squared difference in deg² between the solver's phases and the data, modulo 180°. It is NaN
        where the solver fails.

    References
    ----------
    Awasthi et al. (2025), arXiv:2509.01539, Sec. 2.3.
    """
    setting, measured = chain.setting, measurements({"0": data})
    family = setting.family
    if trials is None:
        trials = np.linspace(*family.bounds[-1], 601)
    phases = network_input(setting, chain.networks[0] if chain.networks else None, measured)
    trials = np.ravel(trials).astype(float)
    if not trials.size or not np.all((family.lower[-1] <= trials) & (trials <= family.upper[-1])):
        raise ValueError(
            f"The networks know {family.parameters[-1]} from {family.lower[-1]:g} to "
            f"{family.upper[-1]:g}; give one or more trials within that range."
        )
    values = chain.predict(phases, trials).clip(family.lower, family.upper)
    solve = FamilySolver(family, setting.system, setting.e_lab, setting.ell)
    table = pd.DataFrame(values, columns=list(family.parameters))
    return table.assign(mse=np.mean(fold(solve(values) - phases) ** 2, axis=1))
