"""Run jobs on a Dask cluster: the worker side, which shares no file system with the client."""

import shutil
import socket
import sys
import tempfile
import threading
from collections import Counter
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import msgspec
lazy from distributed import get_worker

from grader.exceptions import GraderError
from grader.isolation.config import IsolationBackend, IsolationConfig, get_native_backend
from grader.pipeline.cache import compute_grader_digest
from grader.pipeline.jobs import Job, close_sandboxes
from grader.utils.files import write_atomically

_CORE_COMPONENTS = "ml-grader", "Python"

_local_directories: dict[str, dict[str, Path]] = {}  # by run id, then by the client's directory
_active_task_counts: Counter[str] = Counter()  # by run id
_ended_run_ids: set[str] = set()
_lock = threading.RLock()


@cache
def get_versions(packages: tuple[str, ...]) -> dict[str, str]:
    """Return the versions that a worker must share with the client, which caches the evaluations as its own."""
    core_versions = compute_grader_digest()[:12], f"{sys.version_info.major}.{sys.version_info.minor}"
    versions = dict(zip(_CORE_COMPONENTS, core_versions, strict=True))
    for name in "numpy", *packages:
        versions[name] = str(getattr(import_module(name), "__version__", "present")) if find_spec(name) else "missing"
    return versions


def evaluate_on_worker(
    run_id: str, expected_versions: dict[str, str], files: bytes, encoded_job: bytes, backend: IsolationBackend | None
) -> bytes:
    """Evaluate `encoded_job` against the assignment `files`, and return the encoded evaluation."""
    with _lock:
        _active_task_counts[run_id] += 1
    try:
        _check_versions(expected_versions)
        isolation = IsolationConfig(backend or get_native_backend())
        job: Job = msgspec.msgpack.decode(encoded_job, type=Job)
        directory = str(_unpack_files(run_id, job.directory, files))
        return msgspec.msgpack.encode(msgspec.structs.replace(job, directory=directory).evaluate(isolation))
    except GraderError as error:
        cause = str(error)
        for client_directory, local_directory in list(_local_directories.get(run_id, {}).items()):
            cause = cause.replace(str(local_directory), client_directory)
        raise GraderError(f"The Dask worker on {socket.gethostname()} cannot grade: {cause}") from None
    finally:
        with _lock:
            _active_task_counts[run_id] -= 1
            if run_id in _ended_run_ids:
                release_run(run_id)


def release_run(run_id: str) -> None:
    """Stop the run's sandboxes and delete its assignment files, since the worker outlives the run."""
    with _lock:
        _ended_run_ids.add(run_id)
        if _active_task_counts[run_id]:
            return  # the last active task calls this again
        for directory in _local_directories.pop(run_id, {}).values():
            close_sandboxes(directory)
            shutil.rmtree(directory.parent)


def _check_versions(expected_versions: dict[str, str]) -> None:
    actual_versions = get_versions(tuple(name for name in expected_versions if name not in _CORE_COMPONENTS))
    for name, expected in expected_versions.items():
        if actual_versions[name] != expected:
            raise GraderError(
                f"expected {name} {expected} (the client's version), found {actual_versions[name]}. "
                "Install the same version on both machines."
            )


def _unpack_files(run_id: str, client_directory: str, files: bytes) -> Path:
    with _lock:
        if run_id in _ended_run_ids:
            raise GraderError("the run has ended.")
        if client_directory not in _local_directories.setdefault(run_id, {}):
            # Dask removes a worker's local directory when it stops or, if it was killed, when the next one starts.
            parent = tempfile.mkdtemp(prefix="course-", dir=get_worker().local_directory)
            directory = Path(parent, Path(client_directory).name).resolve()
            directory.mkdir()
            for name, content in msgspec.msgpack.decode(files).items():
                write_atomically(directory / name, content)
            _local_directories[run_id][client_directory] = directory
        return _local_directories[run_id][client_directory]
