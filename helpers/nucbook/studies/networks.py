"""The training sets and recipes for nn, np and pp on which two chapters train their networks.

The improved recipe was tuned on seeds from 100 up, never on those that the book reports.
"""

from dataclasses import replace

import numpy as np

from nucbook.io.cache import cached
from nucbook.profiles import by_profile
from nucbook.scattering.family import Family
from nucbook.scattering.learning.models import PAPER_RECIPE, Recipe
from nucbook.scattering.learning.training_sets import TrainingSet, training_set
from nucbook.scattering.potentials import CORE_AND_WELL, PAPER_BOX, malfliet_tjon, screened
from nucbook.scattering.published import E_LAB
from nucbook.scattering.systems import SYSTEMS, System

PAIRS = ("nn", "np", "pp")

#: The bounds of each prior, and the largest phase in degrees that it keeps.
PRIORS = {"box": (PAPER_BOX, np.inf), "core and well": (CORE_AND_WELL, 135.0)}

#: The validation losses of F1 and F2 in Table 1 of Awasthi et al. (2025).
PAPER_LOSS = {"nn": (7.00e-4, 6.59e-3), "np": (5.49e-4, 5.22e-4), "pp": (6.20e-4, 6.29e-4)}


def model(pair: str) -> tuple[Family, System]:
    """The paper's potential for `pair`, and the system in which to solve it."""
    system = SYSTEMS[pair]
    family = malfliet_tjon(system)
    return (screened(family, system) if system.charge_product else family), system.uncharged()


@cached
def examples(pair: str, prior: str = "core and well", seed: int = 0) -> TrainingSet:
    """10,000 potentials from one of the `PRIORS`, with their phases."""
    (family, system), (bounds, limit) = model(pair), PRIORS[prior]
    return training_set(
        family.with_bounds(bounds), system, E_LAB, window=(-limit, limit), random_state=seed
    )


def recipes(profile: str) -> tuple[Recipe, Recipe]:
    """The paper's recipe and the improved one, with as many epochs as `profile` allows."""
    paper, improved = by_profile(profile, quick=(25, 50), standard=(400, 300), paper=(2000, 1000))
    return replace(PAPER_RECIPE, epochs=paper), Recipe(epochs=improved)
