"""A process that imports what the chapters use, once, and forks into a kernel for each of them.

`nucbook.publishing.kernels` starts it, and gives it the number of a socket to listen on.
"""

import gc
import importlib
import io
import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

# TensorFlow is missing because it does not survive a fork, and `nucbook.page` because it must be
# imported by a running kernel.
_LIBRARIES = (
    "ipykernel.debugger",
    "matplotlib.pyplot",
    "pandas.io.formats.style",
    "seaborn",
    "sklearn.ensemble",
    "sympy",
)
_SUBPACKAGES = ("scattering", "symbolic", "nuclei", "force")


def _warm_up() -> None:
    """Import the libraries, and let matplotlib and numba do what they do on their first call."""
    import numba
    from matplotlib.figure import Figure

    for library in _LIBRARIES:
        importlib.import_module(library)
    figure = Figure(layout="constrained")
    figure.subplots().set_xlabel("$r$")
    figure.savefig(io.BytesIO(), format="png")
    numba.njit(lambda: 0)()
    with suppress(Exception):  # The chapter that needs a broken module will name the fault.
        for name in _SUBPACKAGES:
            subpackage = importlib.import_module(f"nucbook.{name}")
            for member in subpackage.__all__:
                getattr(subpackage, member)


def _serve(requests: Connection) -> None:
    """Fork for each request. Only the forks return, each ready to become a kernel."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Kernels that have ended leave no zombies.
    with suppress(EOFError, ConnectionError):
        while True:
            arguments, folder, environment = requests.recv()
            if kernel := os.fork():
                requests.send(kernel)
                continue
            requests.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.setsid()
            os.chdir(folder)
            os.environ.update(environment)
            sys.argv[1:] = arguments
            return
    for orphan in psutil.Process().children(recursive=True):  # The build has ended, or was killed.
        with suppress(psutil.NoSuchProcess):
            orphan.kill()
    os._exit(0)


if __name__ == "__main__":
    gc.disable()  # Imports make little garbage, and much for the collector to look through.
    from ipykernel import kernelapp

    _warm_up()
    gc.freeze()
    gc.enable()
    _serve(Connection(int(sys.argv[1])))
    kernelapp.launch_new_instance()
