"""A reader's own phase shifts, as laboratory energies in MeV and angles in degrees."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nucbook.arrays import FloatArray
from nucbook.io.tables import Pairs, Table, as_mapping, read_table
from nucbook.scattering import headers
from nucbook.scattering.fitting.measurements import MAX_POINTS, MAX_WAVES
from nucbook.scattering.headers import ANGLES, ENERGIES, understand, words
from nucbook.scattering.selecting import ROLES, named_waves, select_columns, select_rows
from nucbook.scattering.system_names import find_system
from nucbook.scattering.systems import SYSTEMS, System
from nucbook.scattering.wave_names import orbital_momentum

MAX_ENERGY = 1e6  # MeV
MAX_PHASE = 3_600.0  # degrees: twenty bound states

#: The text of each note, as `words` spells it, with its row.
Notes = list[tuple[int, str]]


def read_phase_shifts(
    path: str | Path,
    system: System | str | None = None,
    *,
    wave: str | int | None = None,
    frame: str | None = None,
    columns: Pairs = None,
    units: Pairs = None,
    skip: str | int | Iterable[int] = "",
    decimal: str = "",
    sheet: str = "",
) -> pd.DataFrame:
    """Read one wave's phase shifts from CSV, tab- or space-separated text, or xlsx.

    Columns are recognised by their headers, in any order: ``E_lab (MeV)``, ``delta (deg)`` and
    ``sigma``, or the like. A header counts only if all of it is understood, so ``tan delta`` is
    no phase shift. A file that could mean two things is refused, and the message names the
    argument that settles it.

    Parameters
    ----------
    path : str or pathlib.Path
        A file of at most 20 MB, with at most 2,000 rows for the wave.
    system : System or str, optional
        Converts centre-of-mass energies and momenta, and picks its rows from a file of several
        systems.
    wave : str or int, optional
        Such as ``"1S0"``, ``"P3/2"``, ``"D"`` or ℓ. It picks the column, the rows or the block of
        that wave. A file that names only other waves is refused.
    frame : {"lab", "cm"}, optional
        The frame of the energies, for a file that does not say.
    columns : mapping or str, optional
        The header, or the position from 0, of any of ``e_lab`` (or ``e_cm``), ``delta``, ``sigma``
        and ``eta``: ``{"e_lab": 0, "delta": "Del"}``, or ``"e_lab:0,delta:Del"``. None or
        ``"none"`` says that the file has no such column.
    units : mapping or str, optional
        The units that the headers do not give: ``"e_lab:keV,delta:rad"``. The choices are eV,
        keV, MeV and GeV; MeV/c and GeV/c for a laboratory momentum; deg, rad and mrad. The
        defaults are MeV and degrees, and the error has the unit of the phase.
    skip : str, int or iterable of int, optional
        Rows of the file to leave out, counted from 1: ``"1,20-25"``.
    decimal : {".", ","}, optional
        The decimal mark, for a file in which 1,234 can be read in two ways.
    sheet : str, optional
        The sheet of a workbook that holds several tables.

    Returns
    -------
    pandas.DataFrame
        ``e_lab`` in MeV, and ``delta`` and ``sigma`` in degrees, in order of energy. Phases are as
        written, so they may be folded into ±90°. ``sigma`` is NaN if the file gives no errors.
        ``attrs["summary"]`` says in one line what was read and what was left out.
        ``attrs["wave"]`` and ``attrs["system"]`` name the wave and the system, or are None.

    Raises
    ------
    ValueError
        If the file is ambiguous, is for another wave or system, or shows absorption (η < 1).

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "mine.dat")
    ...     _ = path.write_text("1000 62.068(30)\\n5000 63.63(8)\\n")
    ...     data = read_phase_shifts(path, columns={"e_lab": 0, "delta": 1}, units="e_lab:keV")
    >>> data.to_numpy().tolist()
    [[1.0, 62.068, 0.03], [5.0, 63.63, 0.08]]
    """
    whole = read_table(path, skip=skip, decimal=decimal, sheet=sheet)
    return _one_wave(whole, system, wave, frame, columns, units)


def read_waves(
    path: str | Path,
    system: System | str | None = None,
    *,
    waves: str | Iterable[str | int] = (),
    frame: str | None = None,
    columns: Pairs = None,
    units: Pairs = None,
    skip: str | int | Iterable[int] = "",
    decimal: str = "",
    sheet: str = "",
) -> dict[str, pd.DataFrame]:
    """Read the phase shifts of several waves from one file, ready for `invert`.

    The waves may lie side by side, in labelled rows, or in blocks under headings. Side by side,
    a wave may have empty cells.

    Parameters
    ----------
    path : str or pathlib.Path
        As for `read_phase_shifts`.
    system : System or str, optional
        Likewise.
    waves : str or iterable, optional
        Those to read: ``"S1/2,P3/2"`` or ``[0, 2]``. By default, all that the file names.
    frame, columns, units, skip, decimal, sheet : optional
        As for `read_phase_shifts`, for every wave alike.

    Returns
    -------
    dict of str to pandas.DataFrame
        The name of each wave, with its table as `read_phase_shifts` gives it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "mine.csv")
    ...     _ = path.write_text("E_lab,delta(S1/2),delta(P3/2)\\n1,-25,62\\n2,-35,118\\n")
    ...     waves = read_waves(path, "n-4He")
    >>> {wave: table["delta"].tolist() for wave, table in waves.items()}
    {'S1/2': [-25.0, -35.0], 'P3/2': [62.0, 118.0]}
    """
    whole = read_table(path, skip=skip, decimal=decimal, sheet=sheet)
    system = find_system(system) if system else None
    asked = [wave for wave in waves.split(",") if wave.strip()] if isinstance(waves, str) else waves
    names = list(asked) or named_waves(whole, _name(system))
    if not names:
        raise whole.error('it names no wave; give it, as in wave=1S0, or waves="1S0" in Python.')
    if len(names) > MAX_WAVES:
        raise whole.error(f"{len(names)} waves are more than one fit takes; choose {MAX_WAVES}.")
    tables = {}
    for name in names:
        if re.fullmatch(headers.MIXING_ANGLE, str(name).lower()):
            raise whole.error(f"{name} is a mixing angle; choose uncoupled waves of {names}.")
        table = _one_wave(whole, system, name, frame, columns, units, allow_gaps=True)
        tables[table.attrs["wave"]] = table
    if len(tables) < len(names) or _are_copies(list(tables.values())):
        raise whole.error(f"it does not tell the waves {names} apart; label each, or read one.")
    return tables


def _are_copies(tables: list[pd.DataFrame]) -> bool:
    """Whether two waves were read from the same cells."""
    return len({table.attrs["summary"].split("; wave ")[0] for table in tables}) < len(tables)


def _one_wave(
    whole: Table,
    system: System | str | None,
    wave: str | int | None,
    frame: str | None,
    columns: Pairs,
    units: Pairs,
    allow_gaps: bool = False,
) -> pd.DataFrame:
    named, given = as_mapping(columns), as_mapping(units)
    if frame not in (None, "", "lab", "cm") or (frame == "lab" and "e_cm" in named):
        raise ValueError(f"frame is {frame!r}; it must be 'lab' or 'cm', and agree with columns.")
    frame = "cm" if "e_cm" in named else frame
    for mapping in (named, given):
        if "e_cm" in mapping:
            mapping["e_lab"] = mapping.pop("e_cm")
        if unknown := mapping.keys() - ROLES.keys():
            raise ValueError(f"columns and units take {[*ROLES, 'e_cm']}, not {unknown.pop()!r}.")
    system = find_system(system) if system else None
    asked = {
        "wave": "" if wave is None else headers.spell(str(wave), "wave"),
        "system": _name(system),
    }
    if asked["wave"]:
        orbital_momentum(asked["wave"])  # Refuses what is no wave.

    table, stated, labels = select_rows(whole, asked)
    if len(table.cells) > MAX_POINTS:
        raise table.error(f"it has more rows than the limit of {MAX_POINTS:,}.")
    chosen = select_columns(table, named, asked)
    if allow_gaps and understand(chosen["delta"]).wave:
        is_gap = table.cells[chosen["delta"]].isin(["", "-", "--"])
        table = table if is_gap.all() else replace(table, cells=table.cells[~is_gap])
    unused = [name for name in table.cells if name not in (*chosen.values(), *labels)]
    notes = [(row, words(note)) for row, note in table.notes.items()]
    for name in filter(table.fault, unused):  # A column of remarks may give a unit too.
        notes += list(table.cells[name].drop_duplicates().map(words).items())

    unit: dict[str, str] = {}
    for role, name in chosen.items():
        if role != "eta":
            unit[role] = _unit(table, name, role, given.get(role, ""), notes, unit.get("delta", ""))
    frame = _frame(table, chosen["e_lab"], frame or "", "e_lab" in named, notes)
    e_lab = _laboratory_energies(table, chosen["e_lab"], unit["e_lab"], frame, system)
    delta, sigma = _phases(table, chosen, unit)

    # The fullest name is the most useful: 3P0 says more than P.
    facts = {
        k: max(asked[k], stated[k], getattr(understand(chosen["delta"]), k), key=len) for k in asked
    }
    conventions = {"".join(x) for _, note in notes for x in re.findall(headers.CONVENTION, note)}
    if facts["system"] == "pp" and len(conventions) == 1:
        facts["convention"] = conventions.pop()
    what = [f"{ROLES[role]} {chosen[role]!r} in {unit[role]}" for role in unit]
    what[0] += ", laboratory frame" if frame == "lab" else ", converted from the centre of mass"
    if "sigma" not in unit:
        what.append("no errors" if np.isnan(sigma).all() else "errors from the same cells")
    what += [f"{kind} {name or 'not named'}" for kind, name in facts.items()]
    summary = table.summary("; ".join(what), unused, len(whole.cells) - len(table.cells))
    data = pd.DataFrame({"e_lab": e_lab, "delta": delta, "sigma": sigma})
    data.attrs = {"summary": summary} | {kind: name or None for kind, name in facts.items()}
    return data.sort_values(["e_lab", "delta"], ignore_index=True)


def _name(system: System | None) -> str:
    """The name of a system, or else its numbers as `find_system` reads them."""
    if system is None:
        return ""
    for name, known in SYSTEMS.items():
        # Allows for rounded masses, yet tells np from nn.
        is_close = np.isclose(system.reduced_mass, known.reduced_mass, rtol=3e-4)
        if is_close and system.charge_product == known.charge_product:
            return name
    return f"{system.projectile_mass:g},{system.target_mass:g},{system.charge_product:g}"


def _unit(table: Table, name: str, role: str, given: str, notes: Notes, default: str) -> str:
    """A column's unit: the caller's, or the header's, or a default that no note casts doubt on."""
    sizes = ENERGIES if role == "e_lab" else ANGLES
    spellings = {words(unit): unit for unit in sizes}
    header, way_out = understand(name), f'units="{role}:UNIT", with one of {", ".join(sizes)}'
    stated = {words(given), header.unit} - {""}
    # A header that is not understood may hide a factor, as in "E (10^2 MeV)" and "error (%)".
    hides_more = not header.quantity and (header.unit or re.search(r"[(\[/%^]|eV", name))
    if len(stated) > 1 or stated - spellings.keys() or (hides_more and not given):
        cause = f"is not {given!r}" if given else "is not understood"
        raise table.error(f"the unit of {name!r} {cause}; give {way_out}.")
    unit = spellings[stated.pop()] if stated else default or next(iter(sizes))
    is_settled = bool(given or header.unit or default)
    largest = np.abs(table.numbers(name)).max()
    for row, note in notes:
        if is_settled and not table.top < row <= table.cells.index[-1]:
            continue  # Only a note among the data can change a stated unit.
        for number, word in re.findall(rf"\b(?:(\d+(?:\.\d+)?) ?)?{headers.UNIT}", note):
            # "Up to 2.5 GeV" does not give the unit of a column that reaches 350.
            is_amount = number and (is_settled or float(number) < 0.9 * largest)
            if spellings.get(word, unit) != unit and not is_amount:
                raise table.error(
                    f"row {row} mentions {spellings[word]}, but {name!r} would be read in {unit}; "
                    f"give {way_out}, or leave rows out with skip=."
                )
    return unit


def _frame(table: Table, name: str, given: str, named_lab: bool, notes: Notes) -> str:
    """The frame of the energies: the caller's, or the header's, or that of a note on the energy."""
    stated = {given, understand(name).frame} - {""}
    frames = set(stated)
    for row, note in notes:
        if not stated or table.top < row <= table.cells.index[-1]:
            frames |= {"".join(pair) for pair in re.findall(headers.FRAME_OF_ENERGY, note)}
    if not frames and named_lab:
        return "lab"
    if len(frames) > 1 and given:
        raise table.error(f"frame={given!r} contradicts the header {name!r}, or a note below it.")
    if len(frames) != 1:
        raise table.error(
            f"is {name!r} the laboratory or the centre-of-mass energy? "
            'Give frame="lab" or frame="cm".'
        )
    return frames.pop()


def _laboratory_energies(
    table: Table, name: str, unit: str, frame: str, system: System | None
) -> FloatArray:
    values, rows = table.numbers(name) * ENERGIES[unit], table.cells.index
    is_valid = (values > 0) & (values < MAX_ENERGY)
    table.require(is_valid, "the energy is {} MeV, but must be positive and under 1 TeV", values)
    starts_again = (np.diff(rows) > 1) & (values[1:] == values[0])
    if starts_again.any():
        raise table.error(
            f"the energies start again in row {rows[1:][starts_again][0]}, as if for another wave; "
            "leave one block out with skip=, or join the two if they belong together."
        )
    is_momentum = unit.endswith("/c")
    if frame == "lab" and not is_momentum:
        return values
    if is_momentum and frame == "cm":
        raise table.error(f"{name!r} is a momentum in the centre of mass; give a kinetic energy.")
    if system is None:
        raise table.error(f"{name!r} is no laboratory energy; pass the system to convert it.")
    if is_momentum:
        return np.hypot(values, system.projectile_mass) - system.projectile_mass
    return system.e_lab(values)


def _phases(
    table: Table, chosen: dict[str, str], unit: dict[str, str]
) -> tuple[FloatArray, FloatArray]:
    """The phase shifts and their errors, in degrees."""
    delta, sigma = (x * ANGLES[unit["delta"]] for x in table.measurements(chosen["delta"]))
    if "sigma" in chosen:
        if np.isfinite(sigma).any():
            raise table.error(
                f"both {chosen['delta']!r} and {chosen['sigma']!r} give errors; "
                'columns="sigma:none" keeps the first.'
            )
        sigma = table.numbers(chosen["sigma"]) * ANGLES[unit["sigma"]]
    table.require(np.abs(delta) <= MAX_PHASE, "the phase shift is {}°, too large for one", delta)
    has_error = np.isfinite(sigma)
    table.require(has_error == has_error.any(), "this phase shift has no error, but others do")
    table.require(~(sigma <= 0), "the error is {}°, but errors must be positive", sigma)
    if "eta" in chosen:
        elastic = 0 if re.search(headers.ABSORPTION, words(chosen["eta"])) else 1
        absorbed = table.cells.index[table.numbers(chosen["eta"]) != elastic]
        if absorbed.size:
            raise table.error(
                f"{chosen['eta']!r} shows absorption from row {absorbed[0]}, but a real potential "
                'has η = 1; leave such rows out with skip=, or ignore it with columns="eta:none".'
            )
    return delta, sigma
