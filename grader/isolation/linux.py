"""Isolation on Linux: resource limits, Landlock and seccomp. It is prepared once, and entered after each fork."""

import contextlib
import ctypes
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

from landlockpy import AccessFS, Ruleset, Scope
from landlockpy.flags import fs_for_abi, net_for_abi, scope_for_abi

from grader.isolation import library_patches
from grader.isolation.config import get_landlock_abi
from grader.isolation.launch import ForkServerConfig
from grader.isolation.limits import MAX_OPEN_FILE_COUNT
from grader.isolation.paths import ReadablePaths, expand_allowed_paths, find_readable_paths
from grader.isolation.seccomp import compile_filter

NOBODY_ID = 65534

_PROGRAM_DIRECTORIES = [str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"]
_INTERPRETER_PATHS = [sys.executable, str(Path(sys.prefix, "pyvenv.cfg"))]
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 22, 36, 38
_SECCOMP_MODE_FILTER = 2
_BPF_INSTRUCTION_BYTES = 8

_libc = ctypes.CDLL(None, use_errno=True)


class _BpfProgram(ctypes.Structure):
    _fields_ = [("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p)]


class LinuxIsolation:
    def __init__(
        self, config: ForkServerConfig, base_directory: Path, scratch_directory: Path, allows_child_processes: bool
    ) -> None:
        """Prepare the rules, and the calling process for forking. `base_directory` becomes readable."""
        self._config, self._backend = config, config.isolation.backend
        self._filter = self._ruleset = None
        hidden_paths: list[Path] = []
        if self._backend != "none":
            instructions = compile_filter(allows_child_processes)
            self._filter = _BpfProgram(len(instructions) // _BPF_INSTRUCTION_BYTES, instructions)
        if self._backend == "landlock":
            extra_paths = [*config.readable_paths, str(base_directory), *_PROGRAM_DIRECTORIES, *_INTERPRETER_PATHS]
            readable_paths = find_readable_paths(config.library_names, config.isolation.hidden_paths, extra_paths)
            self._ruleset, hidden_paths = _build_ruleset(readable_paths, scratch_directory), readable_paths.hidden
        _create_site_directory(base_directory / "site", hidden_paths)
        if self._backend == "user":
            base_directory.chmod(0o755)
            os.chown(scratch_directory, NOBODY_ID, NOBODY_ID)
        os.environ.update(PATH=os.pathsep.join(_PROGRAM_DIRECTORIES), PYTHONPATH=str(base_directory / "site"))
        sys.path.append(str(base_directory / "site"))  # importlib.metadata lists the directories on sys.path
        library_patches.install_patches()
        _call_prctl(_PR_SET_CHILD_SUBREAPER, 1)  # a container's init process may never reap orphans

    def enter(self) -> None:
        """Confine the calling process, irreversibly."""
        self._set_resource_limits()
        if self._backend == "user":
            os.setgroups([])
            os.setgid(NOBODY_ID)
            os.setuid(NOBODY_ID)
        _call_prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # after setuid, which clears it
        if self._ruleset:
            self._ruleset.restrict()
            self._ruleset.close()  # or student code could add rules for the next submission
        if self._filter:
            _call_prctl(_PR_SET_NO_NEW_PRIVS, 1)
            _call_prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(self._filter))

    def _set_resource_limits(self) -> None:
        mapped_bytes = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
        limits = {
            resource.RLIMIT_AS: mapped_bytes + self._config.memory_limit_megabytes * 2**20,
            resource.RLIMIT_FSIZE: self._config.max_scratch_bytes,
            resource.RLIMIT_NOFILE: MAX_OPEN_FILE_COUNT,
            resource.RLIMIT_CORE: 0,
        }
        for kind, limit in limits.items():
            hard_limit = resource.getrlimit(kind)[1]
            if hard_limit != resource.RLIM_INFINITY:
                limit = min(limit, hard_limit)
            resource.setrlimit(kind, (limit, limit))


def _build_ruleset(readable_paths: ReadablePaths, scratch_directory: Path) -> Ruleset:
    abi = get_landlock_abi()
    scopes = scope_for_abi(abi) & (Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET)
    ruleset = Ruleset(handled_fs=fs_for_abi(abi), handled_net=net_for_abi(abi), scoped=scopes, best_effort=False)
    read = AccessFS.READ_FILE | AccessFS.EXECUTE
    write = AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    create = AccessFS.MAKE_REG | AccessFS.MAKE_DIR | AccessFS.MAKE_FIFO
    remove = AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR | AccessFS.REFER
    for root in readable_paths.roots:
        for path in expand_allowed_paths(root, readable_paths.hidden):
            ruleset.allow_path(path, read | AccessFS.READ_DIR if path.is_dir() else read)
    ruleset.allow_path(os.devnull, AccessFS.READ_FILE | write)
    ruleset.allow_path(scratch_directory, write | create | remove)
    return ruleset


def _create_site_directory(directory: Path, hidden_paths: list[Path]) -> None:
    """Create the PYTHONPATH entry of interpreters that student code starts.

    It holds the library patches. A directory on sys.path that contains a hidden path cannot be listed, and so cannot be
    imported from, so it also holds a link to each entry of such directories.
    """
    directory.mkdir()
    shutil.copyfile(library_patches.__file__, directory / "sitecustomize.py")
    unlistable_directories = {parent for path in hidden_paths for parent in path.parents}
    for search_directory in (Path(entry).resolve() for entry in sys.path):
        if search_directory in unlistable_directories:
            for entry in search_directory.iterdir():
                with contextlib.suppress(FileExistsError):  # the earlier entry of sys.path has precedence
                    (directory / entry.name).symlink_to(entry)


def _call_prctl(option: int, first: int, second: int = 0) -> None:
    if _libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))):
        raise OSError(ctypes.get_errno(), f"prctl({option}) failed")
