"""The search for the whole force on the Granada database, beside Argonne v18."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import best_time, table
from nucbook import force, scattering
from nucbook.force.storage import SEEDS
from nucbook.force.terms import CONSTANTS, weights
from nucbook.force.waves import J_MAX, OPERATORS, SECTORS, pair
from nucbook.io.cache import cached

SIZES = (15, 20, 25, 30, 40)
HELD_OUT = 0.2
Searches = list[dict[int, force.Force]]


@cached
def timed_search(data: pd.DataFrame, seed: int) -> tuple[dict, float]:
    """The forces of one search, and its CPU seconds."""
    start = time.process_time()
    forces = force.search_forces(data, SIZES[0], SIZES[-1], seed)
    return forces, time.process_time() - start


def spread(values: list[float], digits: int = 3) -> str:
    """The median, and the range in brackets."""
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    return f"{middle:.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"


def quality(data: pd.DataFrame, searches: Searches) -> str:
    """χ² per datum on the mesh of the fit, and with none of the solver's short cuts."""
    argonne = force.argonne_v18()
    groups = {str(size): [forces[size] for forces in searches] for size in SIZES}
    groups |= {
        "AV18 as published": [argonne],
        "AV18 refitted, 40": [force.refit_force(argonne, data)],
    }
    usual = force.Objective(data, force.Force())
    exact = force.Objective(data, force.Force(), refinement=4, j_solved=J_MAX, interpolate=False)
    measures: dict[str, Callable] = {
        "χ²/N": usual.report,
        "on the finer mesh": exact.report,
        "there, with no set floated": partial(exact.report, limit=np.inf),
    }
    rows = []
    for name, models in groups.items():
        row = {"parameters": name}
        for heading, report in measures.items():
            values = [chi2 / n for chi2, n in map(report, models)]
            row[heading] = spread(values) if len(values) > 1 else f"{values[0]:.3f}"
        rows.append(row)
    return table(pd.DataFrame(rows))


def held_out(data: pd.DataFrame) -> str:
    """χ² per datum on publications that neither the search nor the fit saw."""
    references, rows, spurious = data["reference"].unique().tolist(), {}, []
    for seed in SEEDS:
        drawn = np.random.default_rng(seed).permutation(references)
        unseen = data["reference"].isin(drawn[: round(HELD_OUT * len(drawn))])
        forces, _ = timed_search(data[~unseen], seed)
        models = {f"{size} parameters": forces[size] for size in SIZES[1:]}
        models["AV18 refitted"] = force.refit_force(force.argonne_v18(), data[~unseen])
        spurious.append(str(sum(len(forces[size].bound_states()) != 1 for size in SIZES[1:])))
        test = force.Objective(data[unseen], force.Force())
        rows[str(seed)] = {name: np.divide(*test.report(model)) for name, model in models.items()}
    frame = pd.DataFrame(rows).T
    frame.loc["median"] = frame.median()
    shown = frame.map("{:.3f}".format).reset_index(names="split")
    shown["forces with spurious bound states"] = [*spurious, ""]
    return table(shown)


def general_solver(model: force.Force) -> None:
    """The phases that one χ² needs, J ≤ 8 at 20 energies, from `nucbook.scattering`."""
    energies = np.geomspace(0.3, 350, 20)
    for system in ("np", "pp"):
        for channel in force.channels(system, 8):

            def part(
                r: np.ndarray, mix: np.ndarray, s: str = system, c: force.Channel = channel
            ) -> np.ndarray:
                return np.einsum("...ab,ab->...", model.matrix(s, c, r), mix)

            if len(channel.ells) == 1:
                potential = partial(part, mix=np.ones((1, 1)))
                scattering.phase_shifts(potential, pair(system), energies, channel.ells[0])
                continue
            # Write the matrix as a sum of those of 1, S₁₂ and L·S.
            mixes = np.linalg.pinv(channel.operators[[0, 2, 3]].reshape(3, 4)).T.reshape(3, 2, 2)
            central, tensor, spin_orbit = (partial(part, mix=mix) for mix in mixes)
            scattering.coupled_phase_shifts(
                central, tensor, pair(system), energies, spin_orbit, channel.j
            )


def speed(data: pd.DataFrame, forces: dict[int, force.Force]) -> str:
    """Milliseconds for χ², and for χ² with its derivatives."""
    objective, rows = force.Objective(data, force.Force(), refinement=1), []
    for size in (25, 40):
        value = best_time(partial(objective.residuals, forces[size]), 30, time.process_time)
        slopes = best_time(partial(objective.jacobian, forces[size]), 30, time.process_time)
        general = best_time(partial(general_solver, forces[size]), 2, time.process_time)
        rows.append(
            {
                "parameters": str(size),
                "χ², ms": f"{1000 * value:.1f}",
                "with all derivatives, ms": f"{1000 * (value + slopes):.1f}",
                "general solver, ms": f"{1000 * general:,.0f}",
                "with finite differences, ms": f"{1000 * general * (size + 1):,.0f}",
            }
        )
    return table(pd.DataFrame(rows))


def deuterons(searches: Searches) -> str:
    """The deuteron of each force of 25 parameters, and the other bound states of all sizes."""
    rows = []
    for seed, forces in zip(SEEDS, searches, strict=True):
        state = forces[25].deuteron()
        levels = [forces[n].bound_states(system, 60) for n in SIZES for system in ("np", "nn")]
        rows.append(
            {
                "seed": str(seed),
                "B, MeV": f"{state.binding_energy:.4f}",
                "off by": f"{state.binding_energy / 2.224575 - 1:+.2%}",
                "Q, fm²": f"{state.quadrupole_moment:.4f}",
                "D/S ratio": f"{state.asymptotic_ratio:.4f}",
                "radius, fm": f"{state.radius:.3f}",
                "other bound states": str(sum(map(len, levels)) - len(SIZES)),
            }
        )
    return table(pd.DataFrame(rows))


def agreement(models: list[force.Force]) -> str:
    """What all these forces have in common."""
    terms = set.intersection(*({term[:3] for term in model.terms} for model in models))
    acting = [sum(abs(weights("np", t.operator, t.scope)) for t in m.terms) > 0 for m in models]
    everywhere = np.array(acting).min(axis=0)
    parts = [
        f"{name} in {', '.join(np.array(SECTORS)[column])}"
        for name, column in zip(OPERATORS, everywhere.T, strict=True)
        if column.any()
    ]
    listed = "; ".join(" × ".join(term) for term in sorted(terms)) or "none"
    return f"Terms that all five have: {listed}. Operators that all five use: {'; '.join(parts)}."


def pion(data: pd.DataFrame) -> str:
    """The pion's constants, set free after a search that assumed a coupling."""

    def shown(model: force.Force, name: str, digits: int) -> str:
        assert model.covariance is not None
        index = len(model.terms) + model.free.index(name)
        error = np.sqrt(model.covariance[index, index])
        return f"{getattr(model, name):.{digits}f} ± {error:.{digits}f}"

    rows = []
    for coupling in (0.070, 0.075, 0.080):
        found = force.search_forces(data, 18, 18, coupling=coupling)[18]
        selected = force.refit_force(found, data, CONSTANTS[:3])
        unselected = force.refit_force(force.unselected_force(found), data, ["coupling"])
        masses = force.refit_force(unselected, data, CONSTANTS[3:])
        rows.append(
            {
                "f² assumed": f"{coupling:.3f}",
                "χ²/N": f"{found.chi2(data) / found.n_data(data):.3f}",
                "f², selected terms": shown(selected, "coupling", 4),
                "f², all 120 terms": shown(unselected, "coupling", 4),
                "π⁰, MeV": shown(masses, "neutral_mass", 1),
                "π±, MeV": shown(masses, "charged_mass", 1),
            }
        )
    return table(pd.DataFrame(rows))


def run() -> str:
    """The section of the benchmarks page."""
    data = force.load_measurements()
    with threadpool_limits(1):
        timed = [timed_search(data, seed) for seed in SEEDS]
        searches = [forces for forces, _ in timed]
        return f"""## The whole force

The data are the {len(data):,} accepted measurements of the Granada database, which this section
needs (`nucbook fetch granada`). Its authors chose what to accept with a fit of their own, so a
χ² per datum near 1 is partly by construction. Each entry is the median of five seeds, with their
range. The finer mesh has twice the points of the fit's, and solves every wave to J = {J_MAX} at
every energy; nothing is refitted on it. As in the Granada analysis, a set whose normalisation is
over three errors from 1 is floated; the last column does without that rule.

{quality(data, searches)}

**Held out.** χ² per datum on {HELD_OUT:.0%} of the publications. Search and fit saw only the rest.
AV18 is refitted to the same rest, but its form was chosen in 1995, with many of the held-out
data in view. Any change of rounding sends our search down another path, which can move a split's
score by 0.1 or more, and the median by a few hundredths.

{held_out(data)}

**Speed**, in CPU time, on the mesh of the search. The general solver finds its own mesh and
converges to 1e-6 rad. Its time is for the phases alone, and the last column is that time for each
parameter and once more. A whole search, up to {SIZES[-1]} parameters and back to {SIZES[0]}, takes
{spread([seconds for _, seconds in timed], 0)} s on one core.

{speed(data, searches[0])}

**The deuteron** is not among the data, though the low-energy cross sections all but fix its
energy, 2.2246 MeV. These are the forces of 25 parameters, which need not be the shipped ones.
The last column counts states of np and nn up to J = 60, in the forces of all five sizes.

{deuterons(searches)}

**Agreement**, at 25 parameters. {agreement([forces[25] for forces in searches])}

**The pion.** Seed 0 searches for 18 parameters with an assumed coupling f², which is then set
free: with the terms that were selected, and with all terms. Then f² is held, and the masses are
set free from their accepted values. The errors are statistical, and hold for this family of
shapes. With f² held, the masses only give back the values that they started
from, so they are no measurement. With all terms the minimum is so flat
that a fit can stop some tens of χ² above it.

{pion(data)}
"""
