"""Kernels that start with the libraries imported, which spares each chapter of a build 2 s."""

import multiprocessing
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
from jupyter_client import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner

from nucbook.publishing import UNWATCHED

# What Jupyter and ipykernel would set, but only after the libraries have been imported.
_AS_A_KERNEL = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",
    "JPY_PARENT_PID": str(os.getpid()),
}


class _Fork(psutil.Process):
    """As much of ``Popen`` as Jupyter uses, for a process that is not our own child."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return None if self.is_running() else 0


@contextmanager
def forking_manager() -> Iterator[type[AsyncKernelManager]]:
    """A class of kernel manager for papermill, whose Python kernels come from one `forkserver`.

    This is for Linux: elsewhere a fork is missing or unsafe. The kernels end with the block.
    """
    requests, far_end = multiprocessing.Pipe()
    one_at_a_time = threading.Lock()

    class Provisioner(LocalProvisioner):
        async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
            if cmd[1:3] != ["-m", "ipykernel_launcher"]:
                return await super().launch_kernel(cmd, **options)
            with one_at_a_time:
                requests.send((cmd[3:], options["cwd"], dict(options["env"])))
                self.pid = self.pgid = requests.recv()
            self.process = _Fork(self.pid)  # type: ignore[assignment]
            return self.connection_info

    class Manager(AsyncKernelManager):
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            if self.kernel_name == "python3":
                self.provisioner = Provisioner(kernel_spec=self.kernel_spec, parent=self)
            await super().start_kernel(**options)

    with far_end:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "nucbook.publishing.forkserver", str(far_end.fileno())],
            stdin=subprocess.DEVNULL,
            env=os.environ | UNWATCHED | _AS_A_KERNEL,
            pass_fds=[far_end.fileno()],
            start_new_session=True,  # Ctrl-C is for the build alone.
        )
    with server, requests:
        yield Manager
