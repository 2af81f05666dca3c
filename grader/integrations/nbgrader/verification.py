"""`grade verify` for an nbgrader assignment: its source must pass each test in the sandbox, and its release none."""

from collections.abc import Iterator

from grader.integrations.nbgrader.assignment import CourseAssignment
from grader.integrations.nbgrader.sanitize import restore_notebook
from grader.isolation.config import IsolationConfig
from grader.models.notebooks import NotebookSource
from grader.parsing.notebooks import NotebookCell


def verify_notebooks(assignment: CourseAssignment, isolation: IsolationConfig) -> Iterator[str]:
    """Yield a line for each problem."""
    name = assignment.name
    for template in assignment.templates:
        if not template.is_python:
            yield f"{name}: {template.name}.ipynb needs a kernel for {template.language}, and only Python is run."
    if not assignment.reference_source.notebooks:
        return
    isolation = isolation._replace(hidden_paths=tuple(str(path.resolve()) for path in assignment.get_private_paths()))
    source = assignment.create_job(assignment.reference_source).evaluate(isolation)
    if source.failed or not source.exercises:
        yield from (f"{name}: {line}" for line in source.attention)
    for test in source.exercises:
        if test.score is not None and test.status != "passed":
            yield f"{name}: the source earns {test.score:g} of {test.max_score:g} on {test.name}. {test.message}"
    for test in assignment.create_job(_build_release(assignment)).evaluate(isolation).exercises:
        if test.score:
            yield f"{name}: the untouched release earns {test.score:g} of {test.max_score:g} on {test.name}."


def _build_release(assignment: CourseAssignment) -> NotebookSource:
    notebooks = {}
    for template in assignment.templates:
        cells = [
            NotebookCell(cell.cell_type, cell.released_source, cell.grade_id, is_skipped=cell.is_skipped)
            for cell in template.cells
        ]
        notebooks[template] = restore_notebook(cells, template)
    return assignment.build_source(notebooks, {})
