"""The plugin is loaded by every pytest project in the environment, and must not affect them."""

import subprocess
import sys

from helpers.support import write_files

CONFTEST = """
import pytest

@pytest.fixture
def student():
    return "own fixture"
"""
TESTS = """
import sys
import pytest

def test_project_is_unaffected(student, request):
    assert student == "own fixture"
    assert [name for name in sys.modules if name.startswith(("numpy", "grader.checks"))] == []
    with pytest.raises(pytest.FixtureLookupError):
        request.getfixturevalue("compare")
"""


def test_unrelated_project_gets_no_fixture_and_no_import(tmp_path):
    write_files(tmp_path, {"conftest.py": CONFTEST, "school/school.py": "", "school/test_school.py": TESTS})
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "grader.hidden_tests.pytest_plugin"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in run.stdout, run.stdout
