"""Evaluations keyed by a content hash, so that a regrade or a resumed run evaluates only changed submissions."""

import sqlite3
import sys
import time
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

from grader.course.assignment import compute_digest, read_grader_files
from grader.exceptions import GraderError
from grader.models.evaluation import Evaluation
from grader.pipeline.jobs import Job

COMMIT_INTERVAL_SECONDS = 0.5  # bounds the work that a crash can lose


@cache
def compute_grader_digest() -> str:
    return compute_digest(read_grader_files("*.py"))


@cache
def _fingerprint_packages(packages: tuple[str, ...]) -> list[object]:
    """Return a value that changes when one of `packages` is reinstalled, without importing them."""
    origins = [spec.origin for name in ("numpy", *packages) if (spec := find_spec(name)) and spec.origin]
    return [sys.version, *((origin, Path(origin).stat().st_mtime) for origin in origins)]


class EvaluationCache:
    def __init__(self, path: Path | None, backend: str) -> None:
        """Open the cache at `path`, or in memory if `path` is None."""
        self._path, self._backend, self._commit_time = path, backend, time.monotonic()
        self._database = sqlite3.connect(path or ":memory:")
        self._execute("create table if not exists evaluations (key text primary key, evaluation blob)")

    def compute_key(self, job: Job) -> str:
        """Return a hash of everything that determines the evaluation of `job`. Moving the course does not change it."""
        context = compute_grader_digest(), _fingerprint_packages(job.packages), self._backend
        return compute_digest([context, msgspec.structs.replace(job, directory=Path(job.directory).name)])

    def get(self, key: str) -> Evaluation | None:
        row = self._execute("select evaluation from evaluations where key = ?", key).fetchone()
        return msgspec.msgpack.decode(row[0], type=Evaluation) if row else None

    def put(self, key: str, evaluation: Evaluation) -> None:
        if not evaluation.failed:
            self._execute("replace into evaluations values (?, ?)", key, msgspec.msgpack.encode(evaluation))
        if time.monotonic() - self._commit_time > COMMIT_INTERVAL_SECONDS:
            self.commit()

    def commit(self) -> None:
        if self._database.in_transaction:
            self._execute("commit")
        self._commit_time = time.monotonic()

    def close(self) -> None:
        self.commit()
        self._database.close()

    def _execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.Error as error:
            raise GraderError(f"{self._path}: {error}. It is only a cache: if it is damaged, delete it.") from None
