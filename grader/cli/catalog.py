"""The assignments that --course names: lessons, or the assignments of an nbgrader course."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from grader.cli.options import load_assignments
from grader.course.assignment import Assignment
from grader.integrations.nbgrader.directory import is_notebook_course
from grader.models.submission import SubmissionBatch
from grader.pipeline.batch_survey import BatchSurvey, survey_lessons
from grader.pipeline.lesson_planner import LessonPlanner
from grader.pipeline.scheduler import Planner
lazy from grader.cli.nbgrader_course import load_course_assignments
lazy from grader.integrations.nbgrader.assignment import CourseAssignment
lazy from grader.integrations.nbgrader.code_reader import CourseReader
lazy from grader.integrations.nbgrader.course import open_course
lazy from grader.integrations.nbgrader.planner import CoursePlanner
lazy from grader.pipeline.similarity_runner import CodeReader, LessonReader

type Catalog = Mapping[str, Assignment | CourseAssignment]


def load_catalog(course: Path | None, names: tuple[str, ...] = ()) -> Catalog:
    """Return the assignments of `course` that `names` selects, or all of them if it is empty."""
    if course and is_notebook_course(course):
        return _load_notebook_assignments(course.resolve(), names)
    return load_assignments(course, names)


def get_lessons(catalog: Catalog) -> dict[str, Assignment]:
    return {name: item for name, item in catalog.items() if isinstance(item, Assignment)}


def get_notebook_assignments(catalog: Catalog) -> dict[str, CourseAssignment]:
    return {name: item for name, item in catalog.items() if not isinstance(item, Assignment)}


def get_private_paths(catalog: Catalog) -> list[Path]:
    """Return the paths of the nbgrader courses that student code must not read."""
    return [path for item in get_notebook_assignments(catalog).values() for path in item.get_private_paths()]


def create_planner(catalog: Catalog) -> Planner:
    """Return the planner for `catalog`, which holds the assignments of one course."""
    if assignments := get_notebook_assignments(catalog):
        return CoursePlanner(assignments)
    return LessonPlanner(get_lessons(catalog), collects_answers=True)


def create_code_reader(catalog: Catalog) -> CodeReader:
    if assignments := get_notebook_assignments(catalog):
        return CourseReader(assignments)
    return LessonReader(get_lessons(catalog))


def survey_batch(batch: SubmissionBatch, catalog: Catalog) -> BatchSurvey:
    """Find who submitted each assignment of `catalog`, by reading the files without running them."""
    lessons = get_lessons(catalog)
    entries = [*survey_lessons(batch, lessons)] if lessons else []
    if assignments := get_notebook_assignments(catalog):
        entries += CoursePlanner(assignments).survey_batch(batch)
    return BatchSurvey(entries)


def _load_notebook_assignments(root: Path, names: Sequence[str]) -> dict[str, CourseAssignment]:
    """Generate the assignments from the source notebooks, once for each command. The course is not changed."""
    context = click.get_current_context()
    if (key := f"nbgrader course {root}") not in context.meta:
        context.meta[key] = context.with_resource(open_course(root, is_read_only=True)), {}
    course, assignments = context.meta[key]
    names = course.select_assignments(names)
    if new_names := [name for name in names if name not in assignments]:
        loaded, errors = load_course_assignments(course, new_names, is_required=not assignments.keys() & names)
        assignments |= dict.fromkeys(new_names) | loaded
        for error in errors:
            click.echo(error, err=True)
    return {name: assignments[name] for name in names if assignments[name]}
