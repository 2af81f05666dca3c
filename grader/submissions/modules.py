"""Assemble a submission to an assignment of several modules.

Students rename files, upload them without their package directory, and omit those that they did not edit. So each
module is recognised by the exercises that it defines, and is graded at the path that it has in the handout.
"""

import posixpath
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from grader.models.source import Cell, HandoutModule, ModuleLayout, Source
from grader.submissions.assembly import CodeFile


@dataclass(eq=False)
class LessonFile(CodeFile):
    """The graded file of an assignment of several modules. The answers in `modules` count as its own."""

    modules: list[CodeFile] = field(default_factory=list)

    @cached_property
    def defined_names(self) -> set[str]:
        return super().defined_names.union(*(module.defined_names for module in self.modules))

    @cached_property
    def implemented_names(self) -> set[str]:
        return super().implemented_names.union(*(module.implemented_names for module in self.modules))


def group_files(
    code_files: Sequence[CodeFile], layout: ModuleLayout, named_lessons: Collection[CodeFile]
) -> tuple[list[CodeFile], list[CodeFile]]:
    """Return each lesson file in `code_files` with the modules of its attempt attached, and every module file.

    `named_lessons` has the files that are named after the lesson. An attempt without a lesson file gets an empty one.
    """
    modules = {
        file: module for file in code_files if file not in named_lessons if (module := _identify_module(file, layout))
    }
    lessons = [file for file in code_files if file not in modules]
    for file, module in modules.items():
        if not any(lesson.attempt_index == file.attempt_index for lesson in lessons):
            lessons.append(lesson := CodeFile(file.file, file.attempt_index, [], []))
            depth = module.cell.file.count("/") if file.name.match(module.cell.file) else 0
            lesson.name = file.name.parents[depth] / layout.lesson_filename
    return [_attach_modules(lesson, modules, layout) for lesson in lessons], list(modules)


def has_own_answers(file: CodeFile, exercises: Collection[str]) -> bool:
    """Return whether `file` answers any of `exercises`, other than through the assignment's modules."""
    modules = file.modules if isinstance(file, LessonFile) else []
    return bool(file.find_answers(exercises).difference(*(module.implemented_names for module in modules)))


def restore_modules(source: Source, layout: ModuleLayout) -> tuple[Source, list[str], list[str]]:
    """Return `source` with the handout's supporting modules and the stubs of any missing modules.

    Also returns the repairs, and what needs the instructor's attention.
    """
    directory = posixpath.dirname(source[0].file)
    cells, repairs, attention = list(source), [], []
    for module in layout.modules:
        original = module.cell._replace(file=posixpath.join(directory, module.cell.file))
        submitted = [cell for cell in cells if cell.file == original.file]
        if module.exercises and any(cell.module for cell in submitted):
            continue
        if module.exercises:
            if any(f"%%writefile {module.cell.file}" in cell.text for cell in cells):
                continue
            attention.append(f"{module.cell.file} was not handed in, so the handout's was used.")
        elif any(_get_words(cell) != _get_words(original) for cell in submitted):
            repairs.append(f"{module.cell.file} is supporting code, so the handout's was used and not the changed one.")
        cells = [*(cell for cell in cells if cell.file != original.file), original]
    return tuple(sorted(cells, key=lambda cell: cell.content is not None)), repairs + attention, attention


def _get_words(cell: Cell) -> list[bytes]:
    """Return the cell's content without whitespace, which editors and platforms change."""
    return (cell.content or cell.text.encode()).split()


def _identify_module(file: CodeFile, layout: ModuleLayout) -> HandoutModule | None:
    """Return the module that `file` is a version of, or None if it has answers that belong to several files."""
    matches = [module for module in layout.modules if not file.defined_names.isdisjoint(module.exercises)]
    if named := [module for module in matches if file.name.name == posixpath.basename(module.cell.file)]:
        return named[0]
    is_module = len(matches) == 1 and file.defined_names.isdisjoint(layout.lesson_exercises)
    return matches[0] if is_module and file.name.suffix.lower() != ".ipynb" else None


def _attach_modules(lesson: CodeFile, modules: dict[CodeFile, HandoutModule], layout: ModuleLayout) -> LessonFile:
    code = lesson.code or [Cell(lesson.name.as_posix(), 0, "")]
    result = LessonFile(lesson.file, lesson.attempt_index, code, lesson.prose)
    result.name = lesson.name
    helpers = list(lesson.helpers)
    for module in layout.modules:
        path = lesson.name.parent / module.cell.file
        versions = [file for file in modules if modules[file] is module and file.attempt_index == lesson.attempt_index]
        if versions:
            best = max(versions, key=lambda file: _rank_version(file, module, path))
            moved = CodeFile(best.file, best.attempt_index, [c._replace(file=path.as_posix()) for c in best.code], [])
            moved.name = path
            result.modules.append(moved)
            helpers += best.helpers
    result.helpers = [*result.modules, *(file for file in dict.fromkeys(helpers) if file not in (lesson, *modules))]
    return result


def _rank_version(file: CodeFile, module: HandoutModule, path: PurePosixPath) -> tuple[object, ...]:
    answer_count = len(file.implemented_names.intersection(module.exercises))
    return answer_count > 0, file.name == path, answer_count, file.file.upload_id, -len(file.name.parts), file.file.name
