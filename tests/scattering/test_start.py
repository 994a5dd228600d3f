"""What a fresh Python loads and writes when it solves its first phase."""

import math
import os
import shutil
import subprocess
import sys

import pytest

from nucbook.paths import PACKAGE


def test_a_first_phase_loads_none_of_the_slow_libraries():
    script = """
import sys
from nucbook.scattering import NP, phase_shifts
assert phase_shifts(lambda r: -30 * 2.0**-r, NP, 10) > 0
print(*sorted({"tensorflow", "sklearn", "matplotlib", "pandas", "scipy.stats"} & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert result.stdout.split() == []


def run_in_a_locked_install(folder, home, script):
    """A file stands where each cache folder would go. Unlike a permission, that stops root too."""
    install = folder / "nucbook"
    if not install.exists():
        shutil.copytree(PACKAGE, install, ignore=shutil.ignore_patterns("__pycache__"))
        for module in install.rglob("__init__.py"):
            (module.parent / "__pycache__").touch()
    places = {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": "", "PYTHONPATH": folder}
    environment = os.environ | {name: str(place) for name, place in places.items()}
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_compiled_code_is_kept_at_home_if_the_install_cannot_be_written_to(tmp_path):
    script = """
import numpy as np
from nucbook.scattering.solver.mesh import gauss_points
gauss_points(np.array([1.0, 2.0]))
print(gauss_points.stats.cache_path)
"""
    (path,) = run_in_a_locked_install(tmp_path, tmp_path / "home", script)
    assert path.startswith(str(tmp_path / "home")) and any((tmp_path / "home").rglob("*.nbc"))


def test_a_phase_is_solved_even_if_nothing_can_be_written(tmp_path):
    script = """
import numpy as np
from nucbook.scattering import NP, phase_shifts
from nucbook.scattering.solver.mesh import gauss_points
print(gauss_points.stats.cache_path, phase_shifts(lambda r: np.where(r < 1, np.inf, 0), NP, 10))
"""
    (tmp_path / "home").touch()
    path, phase = run_in_a_locked_install(tmp_path, tmp_path / "home", script)
    assert path == "None"
    assert float(phase) == pytest.approx(-math.degrees(0.3472), rel=1e-3)  # −kR
