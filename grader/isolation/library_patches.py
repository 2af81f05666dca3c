"""Replacements for the parts of libraries that need something outside the sandbox: /dev/shm, sockets, /proc, chmod.

They make ordinary code work, and grant nothing: the kernel enforces the sandbox with or without them. This file is also
the `sitecustomize` of interpreters that student code starts, so it imports only the standard library.
"""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any
lazy import copy
lazy import ctypes
lazy import mmap
lazy import tempfile
lazy from multiprocessing.connection import Connection
lazy from pathlib import Path

_SEMAPHORE_BYTES = 128  # at least sizeof(sem_t)


def install_patches() -> None:
    """Patch the modules that are already imported, and the others when they are imported."""
    for name, patch in _PATCHES.items():
        if name in sys.modules:
            patch(sys.modules[name])
    sys.meta_path.insert(0, _PatchingFinder())


class _PatchingFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _PATCHES or not (spec := PathFinder.find_spec(name, path)) or not spec.loader:
            return None
        execute_module = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute_module(module)
            _PATCHES[name](module)

        spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec


def _patch_start_methods(context: Any) -> None:
    """Make every start method fork.

    `forkserver` needs a listening socket. Both it and `spawn` would also run the submission's top level again, and
    import numpy again, within the CPU limit.
    """

    def reinitialize_child() -> None:
        context.ForkProcess._after_fork()
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.seed()  # as in a fresh interpreter, workers must not share a random sequence

    for process_class in context.SpawnProcess, context.ForkServerProcess:
        process_class._Popen = staticmethod(context.ForkProcess._Popen)
        process_class._after_fork = staticmethod(reinitialize_child)


def _patch_semaphores(synchronize: Any) -> None:
    """Keep each semaphore in anonymous shared memory, which forked processes inherit, not in /dev/shm."""
    semlock_class, mappings = synchronize._multiprocessing.SemLock, []

    def create_semlock(kind: int, value: int, max_value: int, name: str, unlink: bool) -> Any:
        mapping = mmap.mmap(-1, _SEMAPHORE_BYTES)
        address = ctypes.addressof(ctypes.c_char.from_buffer(mapping))
        if ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), True, value):
            raise ValueError(f"invalid semaphore value: {value}")
        semlock = semlock_class._rebuild(address, kind, max_value, None)
        mappings.append((mapping, semlock))  # never finalized: sem_close() is undefined for an unnamed semaphore
        return semlock

    synchronize._multiprocessing = ModuleType("_multiprocessing")
    synchronize._multiprocessing.SemLock = create_semlock


def _patch_shared_heap(heap: Any) -> None:
    """Back multiprocessing's Value and Array with a temporary file."""
    heap.Arena._dir_candidates = []


def _patch_shared_memory(shared_memory: Any) -> None:
    """Back SharedMemory with a temporary file, which is deleted with the scratch directory."""

    def get_path(name: str) -> Path:
        return Path(tempfile.gettempdir(), f"shm-{name.lstrip('/')}")

    shared_memory._posixshmem = replacement = ModuleType("_posixshmem")
    vars(replacement).update(
        shm_open=lambda name, flags, mode: os.open(get_path(name), flags, mode),
        shm_unlink=lambda name: get_path(name).unlink(),
    )
    shared_memory.resource_tracker = tracker = ModuleType("resource_tracker")
    vars(tracker).update(register=lambda name, kind: None, unregister=lambda name, kind: None)


class _FifoConnection:
    """A duplex multiprocessing connection over two FIFOs. Both ends open them in the same order."""

    def __init__(self, path: str, is_client: bool) -> None:
        connections = {}
        for suffix, is_writer in (".request", is_client), (".reply", not is_client):
            descriptor = os.open(path + suffix, os.O_WRONLY if is_writer else os.O_RDONLY)
            connections[is_writer] = Connection(descriptor, readable=not is_writer, writable=is_writer)
            if is_client:
                Path(path + suffix).unlink()
        self._writer, self._reader = connections[True], connections[False]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._writer if name.startswith("send") else self._reader, name)

    def __enter__(self) -> _FifoConnection:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def close(self) -> None:
        self._writer.close()
        self._reader.close()


class _FifoListener:
    """A FIFO to which each client writes one line: the path of its connection."""

    _last_accepted = None

    def __init__(self, address: str) -> None:
        os.mkfifo(address)
        self._address, self._requests = address, os.fdopen(os.open(address, os.O_RDWR))

    def accept(self) -> _FifoConnection:
        return _FifoConnection(self._requests.readline().removesuffix("\n"), is_client=False)

    def close(self) -> None:
        self._requests.close()


def _connect_to_fifo(address: str) -> _FifoConnection:
    path = f"{address}-{os.urandom(8).hex()}"
    with os.fdopen(os.open(address, os.O_WRONLY | os.O_NONBLOCK), "w") as listener:  # fails if nobody is listening
        os.mkfifo(f"{path}.request")
        os.mkfifo(f"{path}.reply")
        listener.write(f"{path}\n")
    return _FifoConnection(path, is_client=True)


def _patch_connections(connection: Any) -> None:
    """Connect a Manager and its proxies through FIFOs. A Unix socket could also reach the machine's services."""
    listener_class, connect = connection.SocketListener, connection.SocketClient
    connection.SocketListener = lambda address, *options: (
        _FifoListener(address) if isinstance(address, str) else listener_class(address, *options)
    )
    connection.SocketClient = lambda address: (_connect_to_fifo if isinstance(address, str) else connect)(address)


def _patch_file_copies(shutil: Any) -> None:
    """Let copy(), copy2() and copytree() copy contents only, since modes and times cannot be changed."""
    shutil.copymode = shutil.copystat = lambda src, dst, *, follow_symlinks=True: None


def _patch_threadpoolctl(threadpoolctl: Any) -> None:
    """Make scikit-learn find its thread pools through the dynamic linker, not /proc/self/maps."""
    threadpoolctl._HAS_PROCFS = False


def _patch_data_loader(dataloader: Any) -> None:
    """Make PyTorch's DataLoader load batches in the calling process. Its workers would return them in /dev/shm."""
    get_iterator = dataloader.DataLoader._get_iterator

    def get_single_process_iterator(loader: Any) -> Any:
        loader = copy.copy(loader)
        loader.num_workers = loader.timeout = 0
        return get_iterator(loader)

    dataloader.DataLoader._get_iterator = get_single_process_iterator


_PATCHES: dict[str, Callable[[ModuleType], None]] = {
    "multiprocessing.context": _patch_start_methods,
    "multiprocessing.synchronize": _patch_semaphores,
    "multiprocessing.heap": _patch_shared_heap,
    "multiprocessing.shared_memory": _patch_shared_memory,
    "multiprocessing.connection": _patch_connections,
    "shutil": _patch_file_copies,
    "threadpoolctl": _patch_threadpoolctl,
    "torch.utils.data.dataloader": _patch_data_loader,
}

if __name__ == "sitecustomize":
    install_patches()
