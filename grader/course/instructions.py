"""The instructions for students: a cell of the lesson, and the handout's README."""

from collections.abc import Iterable

lazy import jinja2

from grader.course.assignment import TEMPLATE_DIRECTORY, Assignment

# The name to install, where it is not the name to import.
_DISTRIBUTION_NAMES = {"sklearn": "scikit-learn", "skimage": "scikit-image", "PIL": "pillow", "cv2": "opencv-python"}
_CHECK_INSTRUCTIONS = {
    "script": "Run `pytest` in this folder at any time: it shows your progress and the next thing to fix.",
    "notebook": "Run the cells in order. The cell after each exercise checks your answer on a few examples.",
}
_INSTRUCTIONS = """\
**How to work.** Replace each `raise NotImplementedError()` or `None` with your answer, and keep the names.
{check}
Grading uses other inputs, and asks only for what each exercise states.{mutation}
You may import {packages} and the standard library, and call your own earlier answers:
an error in one of them is charged only once. {submission}"""


def render_instructions(assignment: Assignment, handout_format: str) -> str:
    """Return the Markdown cell that follows the title of the "script" or the "notebook"."""
    edited_modules = _format_modules(assignment, has_exercises=True)
    return _INSTRUCTIONS.format(
        check=_CHECK_INSTRUCTIONS[handout_format],
        mutation=" Arguments must be left unchanged." if assignment.settings.forbid_mutation else "",
        packages=", ".join(assignment.settings.packages),
        submission=f"Hand in this file and {edited_modules}." if edited_modules else "Hand in this one file.",
    )


def render_readme(assignment: Assignment) -> str:
    edited_modules = _format_modules(assignment, has_exercises=True)
    packages = dict.fromkeys(["numpy", *assignment.settings.packages, "pytest"])
    data_directories = ["data/"] if (assignment.directory / "data").is_dir() else []
    source = (TEMPLATE_DIRECTORY / "student_readme.md").read_text("utf-8")
    text: str = jinja2.Template(source, trim_blocks=True, keep_trailing_newline=True).render(
        name=assignment.name,
        edited_modules=edited_modules,
        supporting_modules=_format_modules(assignment, has_exercises=False),
        requirements=" ".join(_DISTRIBUTION_NAMES.get(package, package) for package in packages),
        first_exercise=next(iter(assignment.exercises)),
        uploads=_format_filenames([*(module.filename for module in assignment.modules), *data_directories]),
        submission=f"Hand in the notebook or script that you worked in{edited_modules and f', and {edited_modules}'}.",
    )
    return text


def _format_modules(assignment: Assignment, has_exercises: bool) -> str:
    return _format_filenames(module.filename for module in assignment.modules if module.has_exercises == has_exercises)


def _format_filenames(filenames: Iterable[str]) -> str:
    return ", ".join(f"`{filename}`" for filename in filenames)
