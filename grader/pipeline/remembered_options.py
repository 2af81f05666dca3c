"""Store the options of each assignment in the output directory, so that a regrade applies them again."""

import os
import shlex
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from grader.exceptions import InputError
from grader.models.results import GradingReport
from grader.pipeline.batch_survey import BatchSurvey
from grader.pipeline.sinks import ResultSink
from grader.scoring.options import ScoringOptions
from grader.utils.files import write_atomically

OPTIONS_FILE = "remembered-options.json"
FLAGS = {
    "course": "--course",
    "due": "--due",
    "late_penalty": "--late-penalty",
    "adjustments": "--adjustments",
    "gradebook": "--gradebook",
    "column": "--column",
}
_DEPENDENT_FIELDS = {"due": ("late_penalty",), "gradebook": ("column",), "all": tuple(FLAGS)}


class _Record(msgspec.Struct):
    options: ScoringOptions  # `names` holds the assignments whose sum the gradebook column gets
    students: list[str]
    is_main: bool

    def matches(self, students: set[str]) -> bool:
        """Return whether work by `students` is a regrade of this record's homework.

        Another class has no student in common. A record of a few stray files does not cover a whole class.
        """
        common_count = len(students.intersection(self.students))
        return common_count > (0 if self.is_main else len(students) / 2)


class _OptionsFile(msgspec.Struct):
    format: Literal[1]
    assignments: dict[str, _Record]


class ResolvedOptions(NamedTuple):
    """The given options, completed by the remembered ones."""

    shared: ScoringOptions  # for the course and the gradebook, and for assignments that `by_assignment` lacks
    by_assignment: dict[str, ScoringOptions]
    notes: list[str]

    def get_options(self, assignment: str) -> ScoringOptions:
        return self.by_assignment.get(assignment, self.shared)


class OptionStore:
    """The remembered options of one output directory. Paths are stored relative to it, so it can move with them."""

    def __init__(self, output_directory: Path) -> None:
        self._directory, self._path = output_directory.resolve(), output_directory / OPTIONS_FILE
        self._records: dict[str, _Record] = {}
        if self._path.is_file():
            try:
                stored = msgspec.json.decode(self._path.read_bytes(), type=_OptionsFile, dec_hook=self._decode_path)
            except msgspec.DecodeError as error:
                raise InputError(f"{self._path} is damaged: {error}. Delete it, and give the options again.") from None
            self._records = stored.assignments

    @property
    def all_options(self) -> list[ScoringOptions]:
        return [record.options for record in self._records.values()]

    def resolve(
        self, given: ScoringOptions, forgotten: Collection[str], get_survey: Callable[[], BatchSurvey]
    ) -> ResolvedOptions:
        """Complete `given` from the records of the batch's assignments, except for the `forgotten` fields."""
        if not self._records:
            return ResolvedOptions(given, {}, [])
        forgotten = {*forgotten, *(field for name in forgotten for field in _DEPENDENT_FIELDS.get(name, ()))}
        fields = [field for field in FLAGS if getattr(given, field) is None and field not in forgotten]
        survey = get_survey()
        records = {
            name: record.options
            for name, students in sorted(survey.students.items())
            if (record := self._records.get(name)) and record.matches(students)
        }
        if not survey.students:  # without its course, a batch cannot be recognized
            self._check_paths(self.all_options, [field for field in fields if field == "course"])
        self._check_paths(records.values(), fields)
        by_assignment, notes = dict.fromkeys(survey.students, given), []
        for name, options in records.items():
            remembered = {field: value for field in fields if (value := getattr(options, field)) is not None}
            by_assignment[name] = replace(given, **remembered)
            if remembered:
                flags = shlex.join(
                    word for key, value in remembered.items() for word in (FLAGS[key], _format_value(value))
                )
                notes.append(f"Using the options remembered for {name}: {flags}. To drop one, use --forget.")
        if fields and (new_names := [name for name in survey.main_assignments if name not in records]):
            notes.append(
                f"The options remembered for {', '.join(self._records)} are from a different homework or class, "
                f"so they do not apply to this {' and '.join(new_names)}."
            )
        main_names = [name for name in survey.main_assignments if name in records]
        shared = by_assignment[main_names[0]] if main_names else given
        if shared.gradebook and not given.gradebook:
            column_names = records[main_names[0]].names
            columns = {(by_assignment[name].gradebook, by_assignment[name].column) for name in main_names}
            if len(columns) == 1 and set(column_names) <= set(given.names or column_names):
                shared = replace(shared, names=column_names or given.names)
            else:
                shared = replace(shared, gradebook=None, column=None)
                notes.append("No gradebook is filled in: name the assignments of one column with --assignment.")
        return ResolvedOptions(shared, by_assignment, notes)

    def save(self, resolved: ResolvedOptions, survey: BatchSurvey) -> None:
        """Record the options of each assignment in `survey`, and keep the records of other homework."""
        main_names = (*survey.main_assignments, *resolved.shared.names)
        for name, students in survey.students.items():
            previous = self._records.get(name)
            if previous and previous.is_main and name not in main_names:
                continue  # a stray file of an earlier homework must not replace its options
            options = resolved.get_options(name)
            if resolved.shared.gradebook and options.gradebook == resolved.shared.gradebook:
                options = replace(options, names=resolved.shared.names or (main_names if len(main_names) == 1 else ()))
            elif previous:
                options = replace(options, names=previous.options.names)
            if any(getattr(options, field) is not None for field in FLAGS):
                if previous and previous.matches(students):
                    students = students.union(previous.students)
                self._records[name] = _Record(options, sorted(students), name in main_names)
            elif previous and previous.matches(students):
                del self._records[name]
        if self._records:
            content = msgspec.json.encode(_OptionsFile(1, self._records), enc_hook=self._encode_path)
            write_atomically(self._path, msgspec.json.format(content, indent=1))
        else:
            self._path.unlink(missing_ok=True)

    def _check_paths(self, all_options: Iterable[ScoringOptions], fields: Collection[str]) -> None:
        for options in all_options:
            for field in fields:
                if isinstance(path := getattr(options, field), Path) and not path.exists():
                    raise InputError(
                        f"{self._path} remembers {FLAGS[field]} {path}, which no longer exists. "
                        f"Give {FLAGS[field]} again, or drop it with --forget {field}."
                    )

    def _encode_path(self, path: Path) -> str:
        return os.path.relpath(path.resolve(), self._directory)

    def _decode_path(self, type: type, text: Any) -> Path:
        return Path(os.path.relpath((self._directory / text).resolve()))


class OptionRecorder(ResultSink):
    """Saves the options of a finished run."""

    def __init__(self, output_directory: Path, resolved: ResolvedOptions) -> None:
        self._directory, self._resolved = output_directory, resolved

    def finish(self, report: GradingReport) -> list[str]:
        # The store is read again under the directory's lock, so that a concurrent run's records are kept.
        OptionStore(self._directory).save(self._resolved, BatchSurvey.from_results(report.submissions))
        return []


def _format_value(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
