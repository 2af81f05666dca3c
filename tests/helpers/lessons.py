"""Write a made-up assignment, and grade made-up answers to it with the real command."""

import textwrap

from helpers.support import load_results, run_grade, write_files

from grader.course.assignment import discover_assignments


def write_course(directory, lesson, hidden_tests, settings="", files=None):
    """Write a course with one assignment, `task`, and return its directory."""
    texts = {"task.py": lesson, "test_task.py": hidden_tests, "settings.toml": settings, **(files or {})}
    return write_files(directory, {f"solutions/task/{name}": textwrap.dedent(text) for name, text in texts.items()})


def get_reference_code(course):
    (assignment,) = discover_assignments(course).values()
    return "\n\n# %%\n".join(cell.text for cell in assignment.build_reference_source()) + "\n"


def grade_edits(course, edits, directory):
    """Grade the reference as `right`, and each student in `edits` with their (old, new) replacements applied to it."""
    (name,) = discover_assignments(course)
    files = {}
    for student, replacements in {"right": [], **edits}.items():
        code = get_reference_code(course)
        for old, new in replacements:
            assert old in code, old
            code = code.replace(old, new)
        files[f"{student}/{name}.py"] = code
    options = "--course", course, "--out", directory / "out", "--jobs", "1"
    run = run_grade(write_files(directory / "class", files), *options)
    assert run.returncode == 0, run.stdout + run.stderr
    return load_results(directory / "out")
