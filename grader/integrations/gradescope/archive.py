"""Build the autograder zip, which holds one assignment, the grader's source and the versions to install."""

import platform
import stat
import zipfile
from pathlib import Path

from grader.course.assignment import Assignment, read_directory, read_grader_files
from grader.exceptions import InputError
from grader.hidden_tests.collection import load_tests
from grader.hidden_tests.reference import Reference
from grader.integrations.gradescope.requirements import build_requirements
from grader.integrations.gradescope.results import GRADER_ERROR_MESSAGE, format_not_graded
from grader.utils.files import build_zip, write_atomically

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")


def write_autograder_zip(assignment: Assignment, output_path: Path) -> None:
    """Write the zip to `output_path`. An existing file is replaced only if it is an autograder."""
    if output_path.suffix.lower() != ".zip" or output_path.is_dir():
        example = f"{assignment.name}-autograder.zip"
        raise InputError(f"--out names the zip file to write, as in {example}, not {output_path}.")
    if output_path.exists() and not _is_autograder_zip(output_path):
        raise InputError(f"{output_path} exists and is not an autograder. Choose another --out.")
    load_tests(Reference(assignment))  # report an invalid course now, not in every student's result
    scripts = read_directory(TEMPLATE_DIRECTORY)
    files = {
        **scripts,
        "python-version.txt": f"{platform.python_version()}\n".encode(),
        "requirements.txt": "\n".join([*build_requirements(assignment), ""]).encode(),
        "not_graded.json": format_not_graded(GRADER_ERROR_MESSAGE).encode(),
        **{f"grader/{name}": data for name, data in read_grader_files().items()},
        **{f"solutions/{assignment.name}/{name}": data for name, data in read_directory(assignment.directory).items()},
    }
    modes = {name: stat.S_IFREG | (0o755 if name in scripts else 0o644) for name in files}
    write_atomically(output_path, build_zip(files, modes))


def _is_autograder_zip(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "run_autograder" in archive.namelist()
