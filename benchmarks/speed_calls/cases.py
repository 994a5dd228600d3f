"""The calls that are timed, as a user would type them.

A free name in a call is a public name of the group's modules, the size `n`, a function of
`inputs`, or the result of an earlier case. An object is named after its class, as `nuclear_model`
is after `NuclearModel`, and that is how its methods get their names in the table.
"""

import re
from typing import NamedTuple


class Case(NamedTuple):
    """One row of the table."""

    #: What is timed. If it starts with ``name =``, later cases of its group may use that name.
    call: str
    #: The usual `n`. The large one is ten times that; 0 means that the input has no size.
    size: int = 0
    #: What `n` counts, or what the input is.
    unit: str = ""
    #: What must run first. It counts in the first call, but not in the warm one.
    setup: str = ""

    @property
    def result(self) -> str:
        """The name under which later cases find its result, if any."""
        found = re.match(r"(\w+) = ", self.call)
        return found[1] if found else ""


class Group(NamedTuple):
    """One table. Its cases run in order."""

    title: str
    modules: tuple[str, ...]
    cases: list[Case]


SCATTERING = [
    Case("phase_shifts(well, NP, e_lab)", 20, "energies"),
    Case("phase_shifts(well, PP, e_lab, ell=2)", 20, "energies, with charge"),
    Case("phase_function(well, NP, [2, 20, 200], r)", 200, "radii"),
    Case("wave_function(well, NP, 30, r); bound_wave_function(well, NP, r)", 200, "radii"),
    Case("low_energy(well, NP); binding_energies(well, NP)", unit="one potential"),
    Case("resonances(lambda s: well(s / 1.3), 'n-4He', 1, e_max=n)", 20, "MeV searched"),
    Case("cross_section({0: well, 1: well}, NP, e_lab)", 20, "energies"),
    Case("differential_cross_section({0: well, 1: well}, PP, 40, theta)", 50, "angles"),
    Case("coupled_phase_shifts(well, tensor, NP, e_lab)", 20, "energies"),
    Case("deuteron(well, tensor)", unit="one potential"),
    Case("batch_phase_shifts(morse(), morse_values, NP, energies)", 1000, "potentials"),
    Case(
        "family_solver = FamilySolver(morse(), NP, energies); family_solver(morse_values)",
        100,
        "potentials",
    ),
    Case("marchenko(lambda e: phase_shifts(tensor, NP, e), NP)(r)", 200, "radii"),
    Case(
        """
        built_in_families(NP); malfliet_tjon(NP); woods_saxon(); pion_yukawas()
        pion_malfliet_tjon(NP); screened(morse(), PP); pion_tail(NP)(r)
        Family("flat", ["V"], [(0, 1)], lambda s, v: v * (s < 2))
        family = with_spin_orbit(gaussians(1)); family.in_wave("P3/2"); family.plus(morse())
        family.evaluate(r, family.lower); family.potential(family.lower)(r)
        """,
        200,
        "radii",
    ),
    Case(
        """
        find_system("p-16O"); system = System(938.3, 14895.1, 8, relativistic=True)
        system.e_lab(system.e_cm(e_lab)); system.wave_number(e_lab); system.sommerfeld(e_lab)
        system.uncharged(); system.coulomb_potential(r)
        """,
        200,
        "energies",
    ),
    Case("published_phase_shifts('PWA93', 'pp', '3P1')", unit="one wave"),
    Case("read_phase_shifts(phase_file, 'np', wave='1S0')", 100, "rows"),
    Case("read_waves(phase_file, 'np')", 100, "rows of two waves"),
    Case("fit = invert(phases, NP)", 15, "phases"),
    Case(
        """
        known = [BoundState(binding, 0.1, wave=0)]; ScatteringLength(5, 1); Resonance(1, 0.1)
        invert(two_waves, NP, family=gaussians(2), constraints=known)
        """,
        15,
        "phases in each of two waves",
    ),
    Case("fit.summary(); fit.solutions(); fit.predict(e_lab); fit.in_wave()", 15, "phases"),
    Case("posterior = sample_posterior(fit)", 15, "phases"),
    Case("posterior.potential_band(r); posterior.phase_band(e_lab)", 30, "radii and energies"),
    Case(
        """
        posterior.summary(); posterior.statement(); posterior.draws(); posterior.potentials()
        posterior.resolution(); posterior.constrained_radii()
        """,
        15,
        "phases",
    ),
    Case("derived_quantities(posterior, n)", 30, "potentials"),
    Case(
        """
        potential_table(posterior); folder = save_results(posterior, "fit")
        load_potential(folder / "parameters.json")
        """,
        15,
        "phases",
    ),
]

NETWORKS = [
    Case("examples = training_set(morse(), NP, energies, size=n)", 2000, "potentials"),
    Case("network_chain = train_networks(examples, Recipe(epochs=20))", 2000, "potentials"),
    Case("train_network(examples, 'D', Recipe(epochs=n))", 20, "epochs"),
    Case(
        "noisy_network = train_noisy_network(examples, 0.5, Recipe(epochs=20))", 2000, "potentials"
    ),
    Case(
        """
        rows = examples.phases[:n]
        network_chain.predict(rows, 1.0); noisy_network.predict(rows)
        """,
        200,
        "tables",
    ),
    Case(
        "sweep(network_chain, {'e_lab': energies, 'delta': examples.phases[0]}, r / 8 + 0.2)",
        600,
        "trials",
    ),
    Case("load_networks(save_networks(network_chain, 'chain.keras'), morse())", unit="one chain"),
]

SYMBOLIC = [
    Case("misr = MISR(random_state=0).fit(x, law)", 200, "rows that follow a law"),
    Case("MISR(random_state=0).fit(x, rough)", 200, "rows that follow none"),
    Case(
        """
        per_row = Auxiliary.scaled("y/a", 1 / x["a"])
        steps = Auxiliary.differences("step", range(1, n), range(n - 1), n)
        MISR(3, engine=Enumerate(), random_state=0).fit(x, law, auxiliaries=[per_row, steps])
        """,
        200,
        "rows, three terms",
    ),
    Case("MISR(2, engine=GPLearn(), random_state=0).fit(x, law)", 200, "rows, two terms"),
    Case("MISR(2, engine=Operon(), random_state=0).fit(x, law)", 200, "rows, two terms"),
    Case(
        """
        engine = Linear([[powers(name, -2, -1, 0, 1, 2) for name in x]])
        known = {"symmetry": Symmetry(swap={"a": "b"}), "limit": Limit({"c": 1}, power=1)}
        MISR(5, engine=engine, random_state=0, **known).fit(x, law)
        """,
        200,
        "rows, 625 products",
    ),
    Case("misr.predict(x, return_std=True); misr.errors(x); misr.error_factors(x)", 10_000, "rows"),
    Case("misr.jackknife()", 200, "rows that follow a law"),
    Case(
        "misr.choose(misr.front_.index[0]); misr.constants(); str(misr.verdict_)",
        200,
        "rows that follow a law",
    ),
    Case("misr.to_sympy(); misr.to_latex(); misr.to_numpy()", unit="one formula"),
    Case("saved = misr.save('formula.json'); misr.to_json()", unit="one formula"),
    Case("fitted = Fitted.load(saved); fitted.predict(x)", 10_000, "rows"),
    Case(
        """
        formula = misr.formula(); formula.predict(x); formula.contributions(x); formula.gradient(x)
        Formula.from_dict(formula.with_constants(formula.constants).to_dict(), formula.names)
        """,
        10_000,
        "rows",
    ),
    Case("feature_importance(x, rough, rng)", 1000, "rows"),
    Case("pareto_front(x)", 300, "candidates"),
    Case(
        "dataset = read_dataset(table_file, 'y', 'dy', ratios='a'); dataset.fit_arguments()",
        10_000,
        "rows",
    ),
]

_ENSEMBLE = "nuclear_model = load_model('ensemble')"

NUCLEI = [
    Case(f"{_ENSEMBLE}; nuclear_model.predict(47, 83)", unit="the first mass"),
    Case("nuclear_model.predict(*next(one_by_one))", 0, "each further mass", _ENSEMBLE),
    Case(
        "nuclear_model.predict(*next(one_by_one), return_std=True)",
        0,
        "each further mass, with its error",
        _ENSEMBLE,
    ),
    Case("nuclear_model.predict(*zn, return_std=True)", 500, "nuclei", _ENSEMBLE),
    Case("nuclear_model.errors(*zn); nuclear_model.mass_excess(*zn)", 200, "nuclei", _ENSEMBLE),
    Case(
        "nuclear_model.separation(*zn, dn=2); nuclear_model.q_value('alpha', *zn)",
        200,
        "nuclei",
        _ENSEMBLE,
    ),
    Case("nuclear_model.covariance(*zn); nuclear_model.sample(*zn, 100)", 200, "nuclei", _ENSEMBLE),
    Case("nuclear_model.updated(new_masses).save('new.json')", 20, "masses", _ENSEMBLE),
    Case("probability_bound(*zn)", 200, "nuclei"),
    Case("table = prediction_table(nuclides=names)", 300, "nuclei"),
    Case("count_bound(table)", 300, "nuclei"),
    Case("save_predictions('all.csv')", unit="the whole chart"),
    Case("r_process_path(2.8, z_range=(30, 29 + n))", 6, "elements"),
    Case("next_measurements(2.8, z_range=(30, 29 + n))", 6, "elements"),
    Case("nuclear_formula = fit_formula('mass', masses)", 240, "masses"),
    Case("with_error_bars(nuclear_formula, masses)", 240, "masses"),
    Case("fit_ensemble(masses, nuclear_formula)", 240, "masses"),
    Case("fit_model('radius', radii)", 90, "radii"),
    Case(
        "ard_ensemble = ARDEnsemble.fit(masses, nuclear_formula); ard_ensemble.predict(40, 50)",
        240,
        "masses",
    ),
    Case(
        """
        pairs = masses.z, masses.n; nuclear_formula.predict(*pairs, return_std=True)
        nuclear_formula.contributions(*pairs); nuclear_formula.term_table(*pairs)
        """,
        240,
        "masses",
    ),
    Case("duflo_zuker = DufloZuker().refit(masses); duflo_zuker.predict(*zn)", 240, "nuclei"),
    Case(
        """
        liquid_drop = LiquidDrop().refit(masses); liquid_drop.predict(*zn)
        NerloPomorska().predict(*zn); features.features(*zn)
        separation_energy(liquid_drop.predict, *zn, dn=1)
        """,
        240,
        "nuclei",
    ),
    Case(
        """
        found = residuals(nuclear_model, masses); coverage(found.residual, found.error)
        scores({"ensemble": nuclear_model}, masses)
        """,
        240,
        "masses",
        _ENSEMBLE,
    ),
    Case(
        """
        load_masses(); load_radii(); load_theory(MASS_TABLES[0]); measured_since(2012)
        load_ground_states(); known_stability()
        """,
        unit="the shipped tables",
    ),
    Case(
        """
        in_region(masses); look_up(masses, *zn); between_drip_lines(masses)
        measured_separation(masses, dn=1)
        [(parse_nuclide(nuclide_name(*pair)), nuclide_label(*pair)) for pair in zip(*zn)]
        """,
        240,
        "nuclei",
    ),
    Case("read_masses(mass_file)", 240, "rows"),
]

_FORCE = "force = load_force(seed=2)"

FORCE = [
    Case("force.phases('np', '3D2', e_lab)", 20, "energies", _FORCE),
    Case("force.all_phases('pp', e_lab)", 20, "energies", _FORCE),
    Case("force.observable('pp', 'dsg', e_lab, theta)", 100, "energies and angles", _FORCE),
    Case("force.chi2(measurements); force.n_data(measurements)", 4000, "measurements", _FORCE),
    Case("force.deuteron(); force.bound_states()", 0, "one force", _FORCE),
    Case(
        """
        force = load_force(); force.save("force.json"); force.sample(10); force.table(r)
        force.components("np", r); force.matrix("np", "3S1", r); Force()
        argonne_v18(); unselected_force(starting_force()); candidate_terms(); channels("np")
        OperatorTerm("central", "all", "T²")
        """,
        200,
        "radii",
    ),
    Case(
        """
        observables = Observables("np", "p", e_lab, theta)
        observables.from_phases({"1S0": 40, "3S1": 70, "3P0": 9}); observables.amplitudes({})
        """,
        100,
        "energies and angles",
    ),
    Case(
        """
        objective = Objective(measurements, force)
        objective.residuals(force); objective.jacobian(force); objective.report(force)
        """,
        4000,
        "measurements",
        _FORCE,
    ),
    Case("simulate_measurements(force, 1); available_measurements()", 0, "one set", _FORCE),
    Case(
        """
        data = load_measurements(measurement_file); is_simulated(data); provenance(data)
        normalised_residuals(data, data["value"]); Normalisations(data).residuals(data["value"])
        """,
        4000,
        "measurements",
    ),
    Case("refit_force(force, measurements)", 4000, "measurements", _FORCE),
    Case("fit_force(measurements, 14, largest=16)", 2000, "measurements, 14 parameters"),
    Case("search_forces(simulate_measurements(force), 12, 14)", 0, "12 to 14 parameters", _FORCE),
    Case("triton(force)", 0, "a whole force, 50 channels", _FORCE),
    Case("triton((lambda s: 0.7 * well(s), well))", unit="two S-wave potentials"),
    Case("candidates = discover({0: phases}, NP, max_terms=2)", 15, "phases, two terms"),
    Case(
        """
        shapes(); force_formula = candidates[0].formula
        force_formula(r); force_formula.to_latex(); term = force_formula.terms[0]; term(r)
        """,
        200,
        "radii",
    ),
]

_PYPLOT = "import matplotlib.pyplot as plt"

PAGE = [
    Case(
        """
        say(plain("a_b")); claim(True, "it holds"); record(number=1.0); offer("a.txt", "a", "Save")
        list(progress(range(n), "Counting")); by_profile("quick", quick=1, standard=2, paper=3)
        with self_check(abs) as attempt: attempt(1)
        """,
        1000,
        "steps",
    ),
    Case("cached(lambda rows: rows.cumsum())(x)", 10_000, "rows"),
    Case("draw_front(plt.subplots()[1], front); plt.close()", 10, "formulas", _PYPLOT),
    Case(
        """
        figure, ax = plt.subplots(); slider = Slider("k", range(n), 0)
        moving_curves(figure, ax.plot(range(99)), lambda k: [range(k, k + 99)], [slider], "A line")
        """,
        20,
        "positions",
        _PYPLOT,
    ),
    Case(
        "flip_book(lambda k: plt.subplots()[0], Slider('k', range(n), 0), 'Axes')",
        3,
        "positions",
        _PYPLOT,
    ),
]

GROUPS = [
    Group("Scattering", ("scattering",), SCATTERING),
    Group("Networks", ("scattering", "scattering.networks"), NETWORKS),
    Group("Symbolic regression", ("symbolic",), SYMBOLIC),
    Group("Masses and radii", ("nuclei",), NUCLEI),
    Group("The force", ("scattering", "force"), FORCE),
    Group(
        "Writing a chapter",
        ("page", "profiles", "io.cache", "plots.formulas", "plots.sliders"),
        PAGE,
    ),
]

_COMPILING = [
    Case("phase_shifts(well, NP, energies)", unit="`phase_shifts`"),
    Case(
        """
        phase_shifts(well, PP, energies); phase_function(well, NP, [5, 50], [1, 2])
        batch_phase_shifts(morse(), [[50, 1, 0.5]], NP, energies); low_energy(well, PP)
        resonances(well, "p-4He", 1); coupled_phase_shifts(well, tensor, NP, energies)
        deuteron(well, tensor); training_set(morse(), NP, energies, size=20)
        """,
        unit="the rest of the solver",
    ),
    Case("MISR(1, effort=0.2, random_state=0).fit(*small_table)", unit="the search for laws"),
    Case(
        """
        Objective(simulate_measurements(force), force).jacobian(force)
        discover({0: few_phases}, NP, max_terms=1, rounds=1); triton((well, well))
        """,
        0,
        "the force and the triton",
        _FORCE,
    ),
]
#: The first use of each body of compiled code.
COMPILING = Group("Compiling", ("scattering", "symbolic", "force"), _COMPILING)
