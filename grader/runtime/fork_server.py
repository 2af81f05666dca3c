"""The parent of confined processes: a fresh interpreter that never loads a solution, a test or a submission."""

import contextlib
import gc
import importlib
import os
import resource
import socket
import sys
import tempfile
import warnings
from collections.abc import Iterable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

import numpy as np

from grader.isolation.launch import ForkServerConfig, build_python_command
from grader.isolation.limits import MAX_OPEN_FILE_COUNT
from grader.isolation.macos import build_seatbelt_command
from grader.isolation.process_group import ChildUsage, ExitReport
from grader.isolation.ptrace import is_tracing_available
from grader.isolation.scratch import ScratchDirectory
from grader.isolation.supervisor import Supervisor
from grader.runtime.load_plan import precompile_cells
from grader.runtime.rpc_server import RpcServer

if sys.platform == "linux":
    from grader.isolation.linux import LinuxIsolation


class ForkServer:
    """The public methods are the requests of `ForkServerClient`."""

    def __init__(self, config: ForkServerConfig, control_socket: socket.socket, base_directory: Path) -> None:
        self._config, self._control_socket, self._base_directory = config, control_socket, base_directory
        self._scratch = ScratchDirectory(base_directory, config.data_directory, config.max_scratch_bytes)
        self.scratch_directory = scratch = self._scratch.path
        self._preloaded_modules: list[str] = []
        (base_directory / "matplotlib").mkdir()
        self._uses_fork = sys.platform == "linux" and config.isolation.backend != "seatbelt"
        is_tracing = self._uses_fork and is_tracing_available()
        if self._uses_fork:
            self._isolation = LinuxIsolation(config, base_directory, scratch, allows_child_processes=is_tracing)
        is_confined = config.isolation.backend != "none"
        self.supervisor = Supervisor(config.memory_limit_megabytes * 2**20, is_tracing, is_confined)
        os.environ.update(HOME=str(scratch), TMPDIR=str(scratch), MPLCONFIGDIR=str(base_directory / "matplotlib"))
        tempfile.tempdir = None
        os.chdir(scratch)
        _warm_up(config.handout_cells)
        self.preload_modules(config.preloaded_modules)

    def preload_modules(self, names: Iterable[str]) -> None:
        self._preloaded_modules += _import_modules(names)
        for directory in sys.path:  # a confined process may be unable to list it, so fill the finder's cache
            if finder := sys.path_importer_cache.get(directory):
                finder.find_spec("_")
        gc.freeze()  # a collection in a forked process would copy every page that it visits

    def start_process(self) -> int:
        """Start a confined process that serves the socket attached to this request, and return its pid."""
        descriptor = socket.recv_fds(self._control_socket, 1, 1)[1][0]
        if not self._uses_fork:
            self.supervisor.add_group(pid := self._spawn(descriptor))
        elif not (pid := self.supervisor.fork_process()):
            self._run_forked_process(descriptor)
        os.close(descriptor)
        return pid

    def measure_child_usage(self, pid: int) -> ChildUsage:
        return self.supervisor.groups[pid].measure_child_usage()

    def stop_process(self, pid: int, exit_timeout_seconds: float) -> tuple[ExitReport, bool]:
        """Kill a process and its descendants. Return its report, and whether the disk is full."""
        return self.supervisor.stop_group(pid, exit_timeout_seconds), self._scratch.reset()

    def close(self) -> None:
        for pid in list(self.supervisor.groups):
            self.stop_process(pid, 0)

    def _run_forked_process(self, descriptor: int) -> NoReturn:
        try:
            self._control_socket.close()
            os.set_inheritable(descriptor, False)
            server = RpcServer(socket.socket(fileno=descriptor))
            self._isolation.enter()
            os.dup2(1, 2)
            server.run()
        except Exception as error:
            os.write(2, f"{error!r}\n".encode())
        finally:
            os._exit(1)

    def _spawn(self, descriptor: int) -> int:
        arguments = [str(descriptor), str(self._config.max_scratch_bytes), *self._preloaded_modules]
        command = [*build_python_command("run_spawned_process"), *arguments]
        if self._config.isolation.backend == "seatbelt":
            command = build_seatbelt_command(self._config, self._base_directory, self.scratch_directory) + command
        os.set_inheritable(descriptor, True)
        return os.posix_spawnp(command[0], command, os.environ, setpgroup=0)


def main() -> None:
    """Serve the client on the socket that argv names. When it disconnects, remove all processes and files."""
    control_socket = socket.socket(fileno=int(sys.argv[1]))
    control_socket.set_inheritable(False)
    connection = Connection(control_socket.fileno())
    with contextlib.suppress(EOFError, ConnectionError):
        config = connection.recv()
        try:
            with (
                tempfile.TemporaryDirectory(prefix="grader-") as directory,
                contextlib.closing(ForkServer(config, control_socket, Path(directory).resolve())) as server,
            ):
                connection.send(server.scratch_directory)
                while True:
                    server.supervisor.supervise_until_readable(connection.fileno())
                    method_name, *arguments = connection.recv()
                    connection.send(getattr(server, method_name)(*arguments))
        except (OSError, ImportError) as error:
            connection.send(error)
    os._exit(0)


def run_spawned_process() -> None:
    """Run a confined process on a platform where forking is unsafe. `ForkServer._spawn` builds its argv."""
    descriptor, max_file_bytes, *module_names = sys.argv[1:]
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(max_file_bytes), int(max_file_bytes)))
    resource.setrlimit(resource.RLIMIT_NOFILE, (MAX_OPEN_FILE_COUNT, MAX_OPEN_FILE_COUNT))
    _import_modules(module_names)
    os.dup2(1, 2)
    RpcServer(socket.socket(fileno=int(descriptor))).run()


def _import_modules(names: Iterable[str]) -> list[str]:
    """Import each module, ignoring failures, and return the names that succeeded."""
    warnings.simplefilter("ignore")
    imported_names = []
    for name in names:
        with contextlib.suppress(Exception, SystemExit):
            importlib.import_module(name)
            imported_names.append(name)
    return imported_names


def _warm_up(handout_cells: Iterable[str]) -> None:
    """Fill the caches that every confined process would otherwise fill for itself."""
    precompile_cells(handout_cells)
    square = np.eye(2)
    np.linalg.svd(square), np.linalg.inv(square @ square), np.linalg.matrix_rank(square), np.cov(square)
    np.unique(square), np.unique(square, return_counts=True), np.ma, np.random.default_rng(0)
