"""Grade single submissions on behalf of `nbgrader autograde`, whose exporter in grader_hooks.py starts this server.

Requests and replies are lines of JSON. The process lasts for one nbgrader command, so its students share a sandbox.
"""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from grader.exceptions import GraderError
from grader.integrations.nbgrader.assignment import CourseAssignment
from grader.integrations.nbgrader.course import NbgraderCourse
from grader.integrations.nbgrader.gradebook import GradebookWriter
from grader.integrations.nbgrader.gradebook_rows import GradebookRows
from grader.integrations.nbgrader.planner import CoursePlanner
from grader.pipeline.runner import ExecutionOptions, GradingTask, run_grading
from grader.reports.text import format_points
from grader.utils.text import replace_control_characters


def serve_requests(root: Path, overrides: Mapping[str, Any]) -> None:
    """Answer requests from stdin until it closes. `overrides` holds the settings of nbgrader's command line."""
    with os.fdopen(os.dup(1), "w", buffering=1) as replies:
        os.dup2(2, 1)  # the course's configuration and plugins may print
        with closing(NbgraderCourse(root, overrides)) as course:
            load_assignment = cache(lambda name: CourseAssignment(course, name, runs_lesson_notebook=True))
            for line in sys.stdin:
                request = json.loads(line)
                try:
                    assignment = load_assignment(request["assignment"])
                    reply: dict[str, object] = {
                        "warnings": _grade_student(assignment, request["student"], request["is_confined"])
                    }
                except GraderError as error:
                    reply = {"error": str(error)}
                print(json.dumps(reply), file=replies)


def _grade_student(assignment: CourseAssignment, student: str, is_confined: bool) -> list[str]:
    """Fill the gradebook and the student's `autograded` directory, and return the lines for nbgrader's log."""
    course = assignment.course
    # nbgrader rewrites the notebooks afterwards, and then sets their permissions itself.
    writer = GradebookWriter(assignment, GradebookRows(course.gradebook), sets_permissions=False)
    batch = course.load_submissions(assignment.name, student)
    task = GradingTask(batch, CoursePlanner({assignment.name: assignment}), [writer])
    options = ExecutionOptions(1, None if is_confined else "none")
    [result] = run_grading([task], options, hidden_paths=assignment.get_private_paths()).report.submissions
    if result.status == "unmarked":
        label = f"{result.automatic_score:g} from the tests"
    else:
        label = "NOT GRADED" if result.score is None else format_points(result.score, result.max_score)
    return [replace_control_characters(f"{label}: {student}, {assignment.name}. {line}") for line in result.attention]
