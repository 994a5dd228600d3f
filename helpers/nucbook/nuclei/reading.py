"""From a reader's file of masses to a table of binding energies."""

import re
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nucbook.arrays import FloatArray, IntArray
from nucbook.io.tables import Pairs, Table, as_mapping, read_lines, read_table
from nucbook.nuclei.distribution import LIGHT
from nucbook.nuclei.mass_file import is_companion_file, is_mass_file, parse_mass_file
from nucbook.nuclei.masses import EXACT, is_exact, to_binding
from nucbook.nuclei.nuclides import PROTONS, nuclide_name, parse_nuclide
from nucbook.nuclei.reference import DufloZuker

_QUANTITIES = {
    "mass_excess": "mass excesses",
    "binding": "binding energies",
    "binding_per_nucleon": "binding energies per nucleon",
}
# The headers of each role, in lower case and without their unit, spaces and punctuation.
_SOURCE = r"(exp(t|erimental)?|meas(ured)?|new|thiswork)?"
_BINDING = r"(total)?(be?|eb(ind)?|bind(ing)?(energy|energies)?)"
_HEADERS = {
    "nuclide": r"(nuclide|nucleus|isotope|name)s?",
    "element": r"el(em(ent)?)?|symbol",
    "z": r"z|protons?(number)?|atomicnumber",
    "n": r"n|neutrons?(number)?",
    "a": r"a|massnumber|nucleons",
    "mass_excess": rf"{_SOURCE}(me|mex|(atomic)?(mass)?excess(es)?|δ|delta){_SOURCE}",
    "binding": rf"{_SOURCE}({_BINDING}|value){_SOURCE}",
    "binding_per_nucleon": rf"{_SOURCE}{_BINDING}(/a|pernucleon){_SOURCE}",
    "sigma": r".*(err|unc|sig|σ|std|±).*|(d|δ|delta|u)(m|me|b|be)(/a)?|sd|stat|syst?",
    "measured": r"measured",
}
_UNITS = {"eV": 1e-6, "keV": 1e-3, "MeV": 1.0}  # in MeV
_UNIT = re.compile(r"(?:\bin )?(?<![a-z])([km]?ev)(?:/c(?:\^?2|²)?)?(?![a-z])", re.IGNORECASE)
_NO_ENERGY = re.compile(r"%|ppm|ppb|rel|(?<![a-z])([µμmn]|micro-?|am)?u\W*$", re.IGNORECASE)
# MeV from DZ10: about twice the largest distance in any edition, for Z, N ≥ 8 and below that.
_MARGIN, _LIGHT_MARGIN = 12, 24
_LARGEST_SIGMA = 5  # MeV. The largest error of a measured mass in those editions is 2 MeV.
_MOST_NUCLEONS = 400


def _units(text: str) -> list[str]:
    """The units of energy that a text names."""
    named = {unit.casefold() for unit in _UNIT.findall(text)}
    return [unit for unit in _UNITS if unit.casefold() in named]


def _bare(header: str) -> str:
    """A header as `_HEADERS` spells it."""
    words = _NO_ENERGY.sub("", _UNIT.sub("", header)).casefold()
    return re.sub(r" #\d+$|[^\w/±]|_", "", words).strip("/")


def _roles(table: Table, columns: Pairs) -> dict[str, str]:
    """The header of each role: as the caller says, or else as the headers and the cells show."""
    roles = {}
    for role, name in as_mapping(columns).items():
        if role not in _HEADERS:
            raise ValueError(f"columns names {role!r}; choose from {', '.join(_HEADERS)}.")
        roles[role] = table.column(name)
    headers = list(table.cells.columns)
    free = [header for header in headers if header not in roles.values()]
    bare = {header: _bare(header) for header in free}
    settled = roles.keys() | (_QUANTITIES.keys() if roles.keys() & _QUANTITIES else set())
    found = {
        role: [header for header in free if re.fullmatch(pattern, bare[header])]
        for role, pattern in _HEADERS.items()
        if role not in settled
    }
    errors = found.pop("sigma", [])
    for role, matches in found.items():
        if len(matches) > 1:
            raise table.error(f'{matches} could all be meant; choose with columns="{role}:NAME".')
        if matches:
            roles[role] = matches[0]
    values = [role for role in _QUANTITIES if role in roles]
    if len(values) > 1:
        raise table.error(
            f"both {roles[values[0]]!r} and {roles[values[1]]!r} hold masses; "
            f'choose one with columns="{values[0]}:NAME".'
        )

    numeric = [header for header in headers if not table.fault(header)]
    texts = [header for header in headers if table.fault(header) == "holds text"]
    if texts and not roles.keys() & {"nuclide", "element", "z"}:
        roles["nuclide"] = texts[0]
        if texts[0] == "#1" and table.cells["#1"].str.isalpha().all() and "#0" in numeric:
            roles.setdefault("a", numeric.pop(0))  # Names such as 134 Cd, split at the space.
    if not values:
        # Columns without a header: a value, and perhaps its error. Its size shows what it is.
        if not 1 <= len(numeric) <= 2 or not all(re.fullmatch(r"#\d", h) for h in numeric):
            raise table.error(
                f"none of {headers} is known as a mass excess or a binding energy. Say which is "
                'which, as in columns="z:0,n:1,mass_excess:2,sigma:3".'
            )
        return dict(zip(("unknown", "sigma"), numeric, strict=False)) | roles
    others = set(numeric) - set(errors) - set(roles.values())
    return roles | _error_role(table, roles[values[0]], errors, bool(others))


def _error_role(table: Table, value: str, errors: list[str], has_others: bool) -> dict[str, str]:
    """Which of the `errors` is that of `value`. Among other numbers, it must stand on its right."""
    headers = list(table.cells.columns)
    following = headers[headers.index(value) + 1 :][:2]
    is_error = [header in errors for header in following]
    if len(errors) == 1 and not has_others:
        return {"sigma": errors[0]}
    if has_others and is_error in ([True], [True, False]):
        return {"sigma": following[0]}
    if errors and np.isnan(table.measurements(value)[1]).any():
        raise table.error(
            f"which of {errors} is the whole error of {value!r}? Name it with "
            'columns="sigma:NAME". Add statistical and systematic errors in quadrature first.'
        )
    return {}


def _nuclei(table: Table, roles: dict[str, str]) -> tuple[IntArray, IntArray]:
    """Z and N of each row, from any columns that fix them. All such columns must agree."""
    known: dict[str, FloatArray] = {}

    def learn(name: str, values: FloatArray) -> None:
        cause = f"the columns disagree on {name.upper()}, which one of them makes {{}}"
        table.require(known.setdefault(name, values) == values, cause, values)

    for role in ("z", "n", "a"):
        if role in roles:
            counts = table.numbers(roles[role])
            whole = (counts == counts.round()) & (counts >= 0) & (counts <= _MOST_NUCLEONS)
            table.require(whole, f"{role.upper()} is {{}}, but must count nucleons", counts)
            known[role] = counts
    for role in ("nuclide", "element"):
        if role not in roles:
            continue
        cells = table.cells[roles[role]]
        if cells.str.lower().isin(PROTONS).all():
            learn("z", cells.str.lower().map(PROTONS).to_numpy(float))
            continue
        pairs = []
        for row, cell in cells.items():
            try:
                pairs.append(parse_nuclide(cell))
            except ValueError as cause:
                raise table.error(str(cause).rstrip("."), row) from None
        for name, counts in zip("zn", np.array(pairs, float).T, strict=True):
            learn(name, counts)
    if len(known) < 2:
        raise table.error(
            "it does not say which nuclei these are. Give a column of names such as 78Ni, or two "
            'of Z, N and A; or point to them, as in columns="z:0,n:1".'
        )
    z = known["z"] if "z" in known else known["a"] - known["n"]
    n = known["n"] if "n" in known else known["a"] - z
    learn("a", z + n)
    table.require((z > 0) & (n >= 0) & (z + n > 1), "this is no nucleus with a binding energy")
    return z.astype(np.int64), n.astype(np.int64)


def _binding(quantity: str, z: IntArray, n: IntArray, values: FloatArray) -> FloatArray:
    if quantity == "mass_excess":
        return to_binding(z, n, values)
    return values * (z + n if quantity == "binding_per_nucleon" else 1)


def _expected(z: IntArray, n: IntArray) -> FloatArray:
    """A rough binding energy in MeV. DZ10 needs a neutron, and protons alone are not bound."""
    return np.where(n > 0, DufloZuker().predict(z, np.maximum(n, 1)), 0)


def _is_possible(z: IntArray, n: IntArray, binding: FloatArray) -> NDArray[np.bool_]:
    margin = np.where(np.minimum(z, n) < LIGHT, _LIGHT_MARGIN, _MARGIN)
    return np.abs(binding - _expected(z, n)) < margin


def _typed_masses(table: Table, columns: Pairs, unit: str) -> pd.DataFrame:
    """The masses of a reader's own table, indexed by row, and in `attrs` how they were read."""
    roles = _roles(table, columns)
    z, n = _nuclei(table, roles)
    (role,) = roles.keys() & {*_QUANTITIES, "unknown"}
    for header in (roles[role], roles.get("sigma", "")):
        if _NO_ENERGY.search(header):
            raise table.error(f"{header!r} is no energy; convert it to keV or MeV.")
    values, errors = table.measurements(roles[role])
    error_units = _units(roles.get("sigma", ""))
    if "sigma" in roles:
        errors = table.numbers(roles["sigma"])
    if np.isnan(errors).all():
        raise table.error(
            f"{roles[role]!r} has no errors. Write them as in -34880(400), or add a column called "
            'error, or name one with columns="sigma:NAME".'
        )
    table.require(errors >= 0, "the error is missing or negative")
    table.require((errors > 0) | is_exact(z, n), f"the error is 0, {EXACT}")

    # What the file leaves open, the size of its numbers settles, unless two readings are possible.
    quantities = [role] if role in _QUANTITIES else ["mass_excess", "binding"]
    in_notes = _units(" ".join(table.notes.values()))
    units = _units(unit) or _units(roles[role]) or in_notes or ["keV", "MeV"]
    if len(in_notes) > 1 and not (error_units or unit or _units(roles[role])):
        raise table.error(f"its notes name {in_notes}; put the unit into each header.")
    readings = {
        (q, u): _binding(q, z, n, values * _UNITS[u]) for q, u in product(quantities, units)
    }
    possible = {key: _is_possible(z, n, found).mean() for key, found in readings.items()}
    best = [key for key, share in possible.items() if share == max(possible.values())]
    if len(best) > 1 and max(possible.values()) > 0:
        choices = " or ".join(f"{_QUANTITIES[q]} in {u}" for q, u in best)
        raise table.error(
            f'{roles[role]!r} may hold {choices}. Give it a header such as "mass excess (keV)".'
        )
    quantity, unit = best[0]
    error_unit = (error_units or [unit])[0]
    sigma = errors * _UNITS[error_unit] * (z + n if quantity == "binding_per_nucleon" else 1)
    is_assumed = "sigma" in roles and not error_units and unit == "MeV"
    if is_assumed and possible[quantity, unit] > 0 and np.median(sigma) >= 1:
        raise table.error(
            f"errors of {np.median(sigma):g} MeV would be very large. Are they in keV? Give "
            f'{roles["sigma"]!r} a header with its unit, such as "error (keV)".'
        )
    measured = True
    if "measured" in roles:
        flags = table.cells[roles["measured"]].str.lower()
        table.require(flags.isin(["1", "0", "true", "false"]), "measured must be 1 or 0")
        measured = flags.isin(["1", "true"])
    masses = pd.DataFrame(
        {"z": z, "n": n, "value": readings[best[0]], "sigma": sigma, "measured": measured},
        table.cells.index,
    )
    meaning = f"{_QUANTITIES[quantity]} in {unit}, with errors in {error_unit}"
    unused = [header for header in table.cells if header not in roles.values()]
    summary = table.summary(meaning, unused)
    masses.attrs = {"quantity": quantity, "meaning": meaning, "summary": summary}
    return masses


def _check(masses: pd.DataFrame, name: str) -> None:
    """Refuse the first row that cannot be the mass of its nucleus, or that repeats one."""
    z, n = masses.z.to_numpy(), masses.n.to_numpy()
    expected = pd.Series(_expected(z, n), masses.index)
    meaning = masses.attrs["meaning"]
    faults = {
        "appears twice": masses.duplicated(["z", "n"]),
        f"would be bound by {{value:.6g}} MeV, where about {{expected:.0f}} is expected, if these "
        f"are {meaning}": ~_is_possible(z, n, masses.value.to_numpy()),
        f"would have an error of {{sigma:.4g}} MeV, if these are {meaning}": (
            masses.sigma > _LARGEST_SIGMA
        ),
    }
    for cause, bad in faults.items():
        for row, mass in masses[bad].iterrows():
            cause = cause.format(**mass, expected=expected[row])
            raise ValueError(
                f"{name}, row {row}: {nuclide_name(mass.z, mass.n)} {cause}. Mend the row or the "
                f"header, or leave the row out with skip={row}."
            )


def read_masses(
    path: str | Path,
    *,
    columns: Pairs = None,
    unit: str = "",
    estimates: bool = False,
    skip: str | int | Iterable[int] = "",
    decimal: str = "",
    sheet: str = "",
) -> pd.DataFrame:
    """Read masses: a file of the Atomic Mass Evaluation, or a table of your own.

    The evaluators' file may be of any edition since 1993, rounded or not. A table of your own names
    its nuclei (``78Ni``), or gives two of Z, N and A. It holds atomic mass excesses or binding
    energies, with their errors in a column, or as ``-34880(400)`` or ``-34880 ± 400``. A unit that
    is not stated is taken from the size of the numbers, if only one is possible. A row more than
    12 MeV from DZ10 (24 MeV for a light nucleus) is refused; a smaller slip passes.

    Parameters
    ----------
    path : str or pathlib.Path
        The evaluators' file; or CSV, tab- or space-separated text, or an xlsx workbook.
    columns : mapping or str, optional
        The header, or the position from 0, of any of ``nuclide``, ``element``, ``z``, ``n``, ``a``,
        ``mass_excess``, ``binding``, ``binding_per_nucleon`` and ``sigma``, as in
        ``"nuclide:0,mass_excess:ME_new"``. The others are recognised by their headers.
    unit : {"eV", "keV", "MeV"}, optional
        The unit of the masses, and of their errors unless the header of those names one.
    estimates : bool
        Keep the evaluators' estimates, and add a column ``measured`` that tells them apart.
    skip : str, int or iterable of int, optional
        Rows to leave out, counted from 1 as an editor does: ``"1,20-25"``.
    decimal : {".", ","}, optional
        The decimal mark, for a file in which 1,234 can be read in two ways.
    sheet : str, optional
        The sheet of a workbook that holds several tables.

    Returns
    -------
    DataFrame
        As from `load_masses`: ``z``, ``n``, ``value`` (total binding energy, MeV) and ``sigma``
        (MeV). ``attrs["summary"]`` says in one line what was read, and what was left out.
        ``attrs["quantity"]`` is what the file held: ``"mass_excess"``, ``"binding"`` or
        ``"binding_per_nucleon"``.

    Examples
    --------
    >>> _ = Path("new.csv").write_text("nuclide,mass excess (keV)\\n78Ni,-34880(400)")
    >>> read_masses("new.csv").round(2)
        z   n   value  sigma
    0  28  50  642.54    0.4
    """
    if unit and len(_units(unit)) != 1:
        raise ValueError(f"unit is {unit!r}; choose from {', '.join(_UNITS)}.")
    name, lines = Path(path).name, read_lines(path, skip=skip)
    if not columns and is_mass_file(lines):
        masses, meaning = parse_mass_file(lines, name), "mass excesses in keV"
        counts = f"{masses.measured.sum():,} measured, {(~masses.measured).sum():,} estimated"
        summary = f"{name}: the evaluators' format; {meaning}; {counts}."
        masses.attrs = {"quantity": "mass_excess", "meaning": meaning, "summary": summary}
    elif is_companion_file(lines):
        raise ValueError(
            f"{name} is a file of the mass evaluation, but has no list of mass excesses. Give the "
            "one whose name starts with mass, such as mass_1.mas20."
        )
    else:
        masses = _typed_masses(
            read_table(path, skip=skip, decimal=decimal, sheet=sheet), columns, unit
        )
    if not estimates:
        masses = masses[masses.measured].drop(columns="measured")
    if masses.empty:
        raise ValueError(f"{name} holds no measured mass.")
    _check(masses, name)
    del masses.attrs["meaning"]
    return masses.sort_values(["z", "n"], ignore_index=True)
