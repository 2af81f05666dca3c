"""Start a fork server, and ask it to start and stop confined processes."""

import os
import socket
import subprocess
import sys
from collections.abc import Collection, Iterable
from functools import cached_property
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from grader.exceptions import GraderError
from grader.isolation.launch import ForkServerConfig, build_python_command
from grader.isolation.limits import REPORTED_CPU_COUNT
from grader.isolation.process_group import ChildUsage, ExitReport

SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)

_ENVIRONMENT = {
    **SINGLE_THREAD_ENVIRONMENT,
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "USER": "student",  # for getpass.getuser(), since /etc/passwd is unreadable
    "MPLBACKEND": "Agg",
    "MALLOC_ARENA_MAX": "1",
    "PYTHON_CPU_COUNT": str(REPORTED_CPU_COUNT),
    # joblib then computes the same results in one process. Each of its workers would spend over a second of the CPU
    # limit on importing scikit-learn.
    "JOBLIB_MULTIPROCESSING": "0",
}
_INHERITED_VARIABLE_PREFIXES = (
    "PATH",
    "TMPDIR",
    "LD_LIBRARY_PATH",
    "OPENBLAS_",
    "GRADER_LANDLOCK_ABI",
    "PYTHONDONTWRITEBYTECODE",
)
_VALUE_MODULES = ("pandas", "scipy.sparse", "torch")  # those of checks.adapters
_SLOW_SUBMODULES = {
    "scipy": ["linalg", "special", "stats", "spatial", "optimize", "sparse"],
    "matplotlib": ["pyplot"],
    "sklearn": [
        *("cluster", "datasets", "decomposition", "discriminant_analysis", "ensemble", "linear_model", "metrics"),
        *("model_selection", "naive_bayes", "neighbors", "neural_network", "pipeline", "preprocessing", "svm", "tree"),
    ],
}


class ForkServerClient:
    def __init__(self, config: ForkServerConfig) -> None:
        """Start the server without waiting for it."""
        self.config = config
        self.was_disk_full = False  # set when a process stops and may have lacked disk space; the caller clears it
        self._preloaded_modules = {"numpy", *config.preloaded_modules}
        self._control_socket, remote_socket = socket.socketpair()
        inherited = {key: value for key, value in os.environ.items() if key.startswith(_INHERITED_VARIABLE_PREFIXES)}
        with remote_socket:
            self._server = subprocess.Popen(
                [*build_python_command("main"), str(remote_socket.fileno())],
                env=inherited | _ENVIRONMENT,
                pass_fds=[remote_socket.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # it has no terminal, and survives Ctrl-C long enough to clean up
            )
        self._connection = Connection(os.dup(self._control_socket.fileno()))
        self._connection.send(config)

    @cached_property
    def scratch_directory(self) -> Path:
        """The working directory of the confined processes. The first access waits until the server is ready."""
        return Path(self._receive_reply())

    def start_process(self) -> tuple[int, socket.socket]:
        """Start a confined process, and return its pid and a socket that is connected to it."""
        local_socket, remote_socket = socket.socketpair()
        with remote_socket:
            return self._call_server("start_process", attached_socket=remote_socket), local_socket

    def measure_child_usage(self, pid: int) -> ChildUsage:
        usage: ChildUsage = self._call_server("measure_child_usage", pid)
        return usage

    def stop_process(self, pid: int, exit_timeout_seconds: float = 0) -> ExitReport:
        """Wait up to the timeout for a process to exit, kill it and its descendants, and delete their files."""
        reply: tuple[ExitReport, bool] = self._call_server("stop_process", pid, exit_timeout_seconds)
        report, is_disk_full = reply
        self.was_disk_full |= is_disk_full
        return report

    def preload_modules(self, names: Iterable[str]) -> bool:
        """Import modules in the server, so that later processes need not, and return whether any was new.

        The import is not confined, so `names` must come from the course, never from a submission. A module that
        fails to import is skipped.
        """
        if new_names := sorted(set(names) - self._preloaded_modules):
            self._call_server("preload_modules", new_names)
            self._preloaded_modules.update(new_names)
        return bool(new_names)

    def preload_referenced_modules(self, referenced_names: Collection[str]) -> bool:
        """Preload those allowed packages, and their slow submodules, that a submission's code refers to."""
        names = {*referenced_names, "matplotlib"} if "pylab" in referenced_names else set(referenced_names)
        packages = names.intersection(self.config.packages)
        submodules = [
            f"{package}.{name}" for package in packages for name in _SLOW_SUBMODULES.get(package, []) if name in names
        ]
        for package in packages - self._preloaded_modules:
            submodules += _list_loaded_submodules(package)
        return self.preload_modules([*packages, *submodules])

    def preload_value_libraries(self) -> None:
        """Preload the libraries whose values the hidden tests may pass, since an answer need not import them."""
        loaded_modules = [name for name in _VALUE_MODULES if name in sys.modules]
        self.preload_referenced_modules([part for name in loaded_modules for part in name.split(".")])

    def close(self) -> None:
        self._connection.close()
        self._control_socket.close()
        self._server.wait()

    def _call_server(self, method_name: str, *arguments: Any, attached_socket: socket.socket | None = None) -> Any:
        assert self.scratch_directory  # the server's first message
        try:
            self._connection.send((method_name, *arguments))
            if attached_socket:
                socket.send_fds(self._control_socket, [b"."], [attached_socket.fileno()])
        except ConnectionError:
            raise GraderError("The sandbox stopped unexpectedly.") from None
        return self._receive_reply()

    def _receive_reply(self) -> Any:
        try:
            reply = self._connection.recv()  # a pickle, which is safe because no confined process holds this socket
        except EOFError, ConnectionError:
            raise GraderError("The sandbox stopped unexpectedly.") from None
        if isinstance(reply, Exception):
            raise GraderError(f"The sandbox failed: {reply}. See `grade doctor`.")
        return reply


def _list_loaded_submodules(package: str) -> list[str]:
    """Return the submodules of `package` in this process, which has run the reference answers.

    They include those that the library imports on first use, as torch does in `backward`.
    """
    return [name for name in list(sys.modules) if name.startswith(f"{package}.")]
