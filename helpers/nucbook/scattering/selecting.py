"""Which rows and columns of a table hold the phase shifts of one wave of one system."""

import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nucbook.io.rows import SAMPLE
from nucbook.io.tables import Table
from nucbook.scattering import headers
from nucbook.scattering.headers import excludes, spell, understand, words
from nucbook.scattering.wave_names import LETTERS

#: What a column can be, and what messages call it.
ROLES = {"e_lab": "kinetic energy", "delta": "phase shift", "sigma": "error", "eta": "inelasticity"}

_PATTERNS = {"wave": headers.WAVE, "system": headers.SYSTEM}
# The wave that each way of writing ℓ and a half-integer j means, such as "1 1.5".
_SPIN_HALF = {
    f"{orbit} {j}": f"{letter}{twice}/2"
    for ell, letter in enumerate(LETTERS)
    for twice in (2 * ell - 1, 2 * ell + 1)
    for orbit in (ell, letter)
    for j in (f"{twice}/2", f"{twice // 2}.5", f"{twice // 2},5")
}


def _labels(table: Table, kind: str, asked: str) -> dict[str, pd.Series]:
    """The wave or the system of each row, by the column that gives it; or by "" if notes do."""
    found, pattern = {}, _PATTERNS[kind]
    for name, cells in table.cells.items():
        texts = cells.unique()[:SAMPLE] if table.fault(name) else []
        if understand(name).quantity == kind or any(re.fullmatch(pattern, words(x)) for x in texts):
            found[name] = cells.map({text: spell(text, kind) or None for text in cells.unique()})
    total = next((name for name in table.cells if words(name) == "j"), None)
    if kind == "wave" and len(found) == 1 and total:  # ℓ and j name a wave together.
        [(name, ell)] = found.items()
        both = (ell.astype(str) + " " + table.cells[total]).map(_SPIN_HALF)
        if both.notna().equals(ell.notna() | (table.cells[total] != "")):
            found = {name: both, total: both}
    if found or any(getattr(understand(name), kind) for name in table.cells):
        return found
    # A note that names one wave or system is the heading of the rows below it.
    named = {row: set(re.findall(pattern, words(note))) for row, note in table.notes.items()}
    titles = {row: spell(names.pop(), kind) for row, names in named.items() if len(names) == 1}
    only, *more = set(titles.values()) or {""}
    if kind == "system" and not more and excludes(only, asked):  # It may be a passing mention.
        warnings.warn(f"{table.name} mentions {only}, but is read as {asked}.", stacklevel=5)
        return {}
    return {"": pd.Series(titles, sorted({*table.cells.index, *titles}), dtype=object)}


def named_waves(table: Table, system: str) -> list[str]:
    """The waves and mixing angles that a table names for a `system`, in its own order."""
    rows = pd.Series(True, table.cells.index)
    for labels in _labels(table, "system", "").values():
        present = labels.ffill().bfill()[rows.index]
        others = [label for label in present.dropna().unique() if excludes(label, system)]
        is_other = present.isin(others)
        rows &= ~is_other | is_other.all()  # If none is left, reading refuses.
    by_row = [
        labels.ffill().bfill()[rows.index[rows]] for labels in _labels(table, "wave", "").values()
    ]
    if by_row := [labels.dropna().unique().tolist() for labels in by_row if labels.notna().any()]:
        return max(by_row, key=lambda labels: sum(map(len, labels)))  # The fullest names.
    columns = [understand(name) for name in table.cells if table.fault(name) != "is empty"]
    phases = [x for x in columns if x.quantity == "delta" and not excludes(x.system, system)]
    return list(dict.fromkeys(header.wave for header in phases if header.wave))


def select_rows(table: Table, asked: dict[str, str]) -> tuple[Table, dict[str, str], list[str]]:
    """The rows of the wave and system `asked` for, the file's names for them, and their columns."""
    labels = [
        (kind, name, column.ffill().bfill())
        for kind in asked
        for name, column in _labels(table, kind, asked[kind]).items()
        if column.notna().any()
    ]
    cells, used, stated = table.cells, [name for _, name, _ in labels], dict.fromkeys(asked, "")
    for kind, name, column in labels:
        present = list(column[cells.index].unique())
        others = [label for label in present if excludes(label, asked[kind])]
        if others == present:
            raise table.error(
                f"no row is for the {kind} {asked[kind]}; {repr(name) if name else 'a note'} names "
                f"{present[:30]}. Choose one with {kind}=, or leave a wrong note out with skip=."
            )
        cells = cells[~column[cells.index].isin(others)]
    for name in cells.columns.difference(used):
        if understand(name).quantity == "label":  # such as j, which must not vary either
            labels.append(("", name, cells[name].replace("", None).ffill().bfill()))
    for kind, _, column in labels:
        label, *others = column[cells.index].unique()
        if others:
            way = f"{kind}= or skip=" if kind else "skip="
            raise table.error(
                f"the rows mix {[label, *others[:30]]}; keep those of one, with {way}."
            )
        if kind and not re.search("[A-Z]{3}", label):  # A word, such as SINGLET, is no wave's name.
            stated[kind] = max(stated[kind], label, key=len)
    return replace(table, cells=cells), stated, used


def _candidates(table: Table, role: str, phase: str, asked: dict[str, str]) -> list[str]:
    """The filled columns that can play a `role`, beside the column `phase` if that is chosen."""
    meaning = {name: understand(name) for name in table.cells}
    found = [x for x in meaning if meaning[x].quantity == role and table.fault(x) != "is empty"]
    if role == "e_lab":  # Given both frames, take the one that needs no conversion.
        in_lab = [x for x in found if meaning[x].frame == "lab" and "/" not in meaning[x].unit]
        return in_lab or found
    for kind in asked:
        wanted = getattr(understand(phase), kind) or asked[kind]
        others = [x for x in found if excludes(getattr(meaning[x], kind), wanted)]
        if others and others == found and role == "delta":
            raise table.error(f"{found} are not for the {kind} {wanted}; change {kind}=.")
        found = [name for name in found if name not in others]
    angles = [
        name
        for name in meaning
        if meaning[name].quantity == "delta"
        or name == phase
        or re.match(headers.MIXING_ANGLE, words(name))
    ]
    if role == "delta" or len(angles) == 1:
        return found
    # Beside several angles, an error or an η with no label belongs to the angle on its left.
    owner = pd.Series(angles, angles).reindex(list(meaning)).ffill().fillna(phase)
    return [x for x in found if meaning[x].wave or meaning[x].system or owner[x] == phase]


def select_columns(table: Table, named: dict[str, Any], asked: dict[str, str]) -> dict[str, str]:
    """The column that plays each of the `ROLES` that the file fills. The caller `named` some."""
    chosen = {role: table.column(x) for role, x in named.items() if str(x).lower() != "none"}
    for role, title in ROLES.items():
        if role not in named:
            found = _candidates(table, role, chosen.get("delta", ""), asked)
            found = [name for name in found if name not in chosen.values()]
            if len(found) > 1:
                way = f'columns="{role}:NAME"' + (" or wave=" if role == "delta" else "")
                raise table.error(f"each of {found} could be the {title}; keep one, with {way}.")
            if found:
                chosen[role] = found[0]
        if role in ("e_lab", "delta") and role not in chosen:
            raise table.error(
                f"none of {list(table.cells)} looks like the {title}. If a column holds just that, "
                'give its header or its position from 0, as in columns="e_lab:0,delta:1".'
            )
    phase = chosen["delta"]
    if len(set(chosen.values())) < len(chosen):
        raise table.error(f"one column has two roles in {chosen}; change columns=.")
    for kind in asked:
        if excludes(getattr(understand(phase), kind), asked[kind]):
            raise table.error(f"{phase!r} is not for the {kind} {asked[kind]}; change columns=.")

    if "sigma" not in {*chosen, *named} and np.isnan(table.measurements(phase)[1]).all():
        names = list(table.cells)
        for left, name in zip(["", *names], names, strict=False):
            is_known = understand(name).quantity or table.fault(name) or name in chosen.values()
            if not is_known and (left == phase or re.search(rf"{headers.ERROR}\b", words(name))):
                raise table.error(
                    f"is {name!r} the error of the phase shift, as an angle? "
                    f'If so, add "sigma:{name}" to columns=; if not, "sigma:none".'
                )
    return {role: chosen[role] for role in ROLES if role in chosen}
