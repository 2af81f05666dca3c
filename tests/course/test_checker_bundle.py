import pytest

from grader.course.checker_bundle import bundle_modules
from grader.exceptions import GraderError


def test_bundle_orders_modules_and_strips_docstrings_and_internal_imports():
    bundle = bundle_modules(
        {
            "grader.checks.a": '"""A\n\ndocstring."""\nfrom grader.checks.b import (\n  BASE,\n  scale as times,\n)\n'
            "VALUE = times(BASE)\nclass Error(Exception):\n  'Only a docstring.'",
            "grader.checks.b": "import math\nfrom typing import Any\nBASE = 2\n"
            "def scale(x: Any) -> Undefined:\n  return x * math.tau",
        }
    )
    namespace = {}
    exec(bundle, namespace)
    assert namespace["VALUE"] == pytest.approx(12.566371)
    assert not any(word in bundle for word in ("docstring", "grader", "Any", "Undefined"))


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        ("LIMIT = 2", "both define LIMIT"),
        ("from grader.checks import a", "Cannot bundle `from grader.checks import a`"),
        ("import grader.checks.a", "Cannot bundle `import grader.checks.a`"),
    ],
)
def test_bundle_rejects_code_that_needs_separate_namespaces(source, expected_message):
    with pytest.raises(GraderError, match=expected_message):
        bundle_modules({"grader.checks.a": "LIMIT = 1", "grader.checks.b": source})
