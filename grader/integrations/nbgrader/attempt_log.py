"""A record of each graded submission's content and time. `nbgrader collect --update` keeps only the latest."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

ATTEMPT_LOG_FILE = ".grader_attempts.jsonl"


class GradedAttempt(msgspec.Struct):
    assignment: str
    student: str
    digest: str
    time: datetime | None  # UTC, without a zone, as in the gradebook


class AttemptLog:
    def __init__(self, root: Path, assignment: str) -> None:
        self._path = root / ATTEMPT_LOG_FILE
        self._attempts: dict[str, list[GradedAttempt]] = {}  # by student, oldest first
        self._unsaved_attempts: list[GradedAttempt] = []
        for line in self._path.read_bytes().splitlines() if self._path.exists() else []:
            with suppress(msgspec.DecodeError):  # a killed run can leave a partial line
                if (attempt := msgspec.json.decode(line, type=GradedAttempt)).assignment == assignment:
                    self._attempts.setdefault(attempt.student, []).append(attempt)

    def get_attempts(self, student: str) -> list[GradedAttempt]:
        return self._attempts.get(student, [])

    def add(self, attempt: GradedAttempt) -> None:
        if self.get_attempts(attempt.student)[-1:] != [attempt]:
            self._unsaved_attempts.append(attempt)

    def save(self) -> None:
        if self._unsaved_attempts:
            with self._path.open("ab") as file:
                file.write(b"".join(b"\n" + msgspec.json.encode(attempt) for attempt in self._unsaved_attempts))
            self._unsaved_attempts.clear()
