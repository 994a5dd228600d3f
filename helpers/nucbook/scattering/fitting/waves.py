"""Which partial waves the tables of phases hold, and relative to which waves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from nucbook.scattering.fitting.constraints import Constraint, Resonance, ScatteringLength
from nucbook.scattering.fitting.least_squares import local_minima
from nucbook.scattering.fitting.measurements import MAX_WAVES, Measurements, PhaseTable
from nucbook.scattering.fitting.predictions import Predictions
from nucbook.scattering.potentials import is_two_nucleons, pion_tail, pion_yukawas
from nucbook.scattering.solver.phases import checked_ell
from nucbook.scattering.systems import System
from nucbook.scattering.wave_names import (
    may_mean,
    orbital_momentum,
    plain_label,
    spin_orbit_factor,
    wave_among,
)

#: The table of one wave, or that of each of several.
Waves: TypeAlias = PhaseTable | Mapping[Any, PhaseTable]

CONVENTIONS = {"coulomb": "Coulomb waves", "electromagnetic": "electromagnetic waves"}


def stated_wave(data: PhaseTable, ell: int | None, wave: str | int | None) -> str:
    """The fullest name of the wave that the caller and the table give, if they agree."""
    stated = [ell and checked_ell(ell), wave, getattr(data, "attrs", {}).get("wave")]
    labels = [plain_label(label) for label in stated if label is not None] or ["0"]
    names = [label for label in labels if not label.isdecimal()]
    fullest = max(names or labels, key=len)
    if len(set(map(orbital_momentum, labels))) > 1 or any(name not in fullest for name in names):
        raise ValueError(f"ell, wave and data.attrs name different waves, {labels}; give one.")
    return fullest


def tables_by_wave(data: Waves, ell: int | None, wave: str | None) -> dict[str, PhaseTable]:
    """Each table under the fullest name of its wave."""
    pairs: list[tuple[Any, Any]] = [(wave, data)]
    if isinstance(data, pd.DataFrame) and "wave" in data and data["wave"].nunique() > 1:
        groups = data.groupby("wave", sort=False, dropna=False)
        pairs = [(name, rows.drop(columns="wave")) for name, rows in groups]
    elif isinstance(data, Mapping) and data and "e_lab" not in data and "delta" not in data:
        pairs = list(data.items())
    if len(pairs) > MAX_WAVES:
        raise ValueError(f"The data have {len(pairs)} waves; a fit takes up to {MAX_WAVES}.")
    if pairs[0][1] is not data and (ell, wave) != (None, None):
        raise ValueError("The data name their waves themselves; leave out ell and wave.")
    names = [stated_wave(table, ell, name) for name, table in pairs]
    for i, name in enumerate(names):
        twice = [other for other in names[:i] if may_mean(name, other) or may_mean(other, name)]
        if twice:
            raise ValueError(
                f"The waves {twice[0]} and {name} may be the same. Join their tables into one, or "
                "tell them apart by their full names, such as P1/2 and P3/2."
            )
    return {name: table for name, (_, table) in zip(names, pairs, strict=True)}


def stated_constraints(
    constraints: Constraint | Sequence[Constraint], waves: Sequence[str], system: System
) -> list[Constraint]:
    """The constraints, each with the name of its wave. That wave need not have phases."""
    listed = list(constraints) if isinstance(constraints, Sequence) else [constraints]
    if not all(isinstance(known, Constraint) for known in listed):
        raise TypeError("constraints takes a list of BoundState, ScatteringLength and Resonance.")
    if len(listed) > MAX_WAVES:
        raise ValueError(f"There are {len(listed)} constraints; a fit takes up to {MAX_WAVES}.")
    named = []
    for known in listed:
        label = known.wave
        if label is None or any(may_mean(label, wave) for wave in waves):
            label = wave_among(label, waves)
        system.check_wave(label)
        if isinstance(known, ScatteringLength) and orbital_momentum(label):
            raise ValueError(f"A scattering length belongs to an S wave, not to {label}.")
        if system.charge_product < 0 and not isinstance(known, Resonance):
            raise ValueError("Opposite charges can be given a resonance, but no other constraint.")
        named.append(replace(known, wave=plain_label(label)))
    return named


def needs_spin_orbit(data: Measurements) -> bool:
    """Whether the data span several waves, of which one has a j and an ℓ above 0."""
    waves = {*data.waves, *(str(known.wave) for known in data.constraints)}
    return len(waves) > 1 and any(map(spin_orbit_factor, waves))


def stated_convention(tables: Sequence[PhaseTable], system: System, convention: str | None) -> str:
    """The convention that the caller or the tables give. Without a Coulomb force it has no use."""
    given = (getattr(table, "attrs", {}).get("convention") for table in tables)
    stated = {convention, *given} - {None}
    if len(stated) > 1 or not stated <= set(CONVENTIONS):
        raise ValueError(f"convention and data.attrs say {stated}; give one of {[*CONVENTIONS]}.")
    if "electromagnetic" not in stated or not (system.charge_product or convention):
        return "coulomb"
    if not (is_two_nucleons(system) and system.charge_product == 1):
        raise ValueError("The electromagnetic convention is known only for two protons.")
    return "electromagnetic"


def likeliest_wave(waves: list[str], system: System, data: Measurements) -> str:
    """Of several `waves` of two nucleons, the one whose pion tail suits the data best."""
    if "1S0" in waves:  # By Levinson's theorem the deuteron starts the triplet's phase at 180°.
        return "3S1" if data.unfolded[0] > 90 else "1S0"

    def cost(wave: str) -> float:
        family = pion_yukawas(min(3, data.e_lab.size), tail=pion_tail(system, wave))
        model = Predictions(family, system, data)
        found = local_minima(model, np.zeros((1, len(family.parameters))))
        return float(np.sum(model.residuals(found) ** 2)) if len(found) else np.inf

    return min(waves, key=cost)
