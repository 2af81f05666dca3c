"""The authoring guide's example course, and made-up answers to it."""

import shutil

from helpers.support import ROOT

from grader.course.assignment import discover_assignments

EXAMPLE = ROOT / "examples" / "ridge-course"
RIDGE = discover_assignments(EXAMPLE)["ridge"]


def code(variant=None):
    return "\n\n".join(cell.text for cell in RIDGE.build_reference_source(variant)) + "\n"


def replace_text(text, old, new):
    assert old in text
    return text.replace(old, new)


RIGHT = code()
NO_INTERCEPT = replace_text(RIGHT, "X @ self.w + self.b", "X @ self.w")
PENALISED = next(variant for variant in RIDGE.variants if "penalise" in variant.hint)


def make_edited_course(directory, file, old, new):
    """A copy of the course with one change to one file."""
    path = shutil.copytree(RIDGE.directory, directory / "solutions" / "ridge") / file
    path.write_text(replace_text(path.read_text(), old, new))
    return directory
