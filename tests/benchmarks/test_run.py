"""The benchmark's made-up class is a fair one. Nothing is timed here."""

import runpy

import pytest
from helpers.support import COURSE, ROOT, load_results, run_grade

MAKE_CLASS = runpy.run_path(str(ROOT / "benchmarks" / "make_class.py"))
each_class = pytest.mark.parametrize(("name", "style"), [(n, s) for n in COURSE for s in MAKE_CLASS["STYLES"]])


@each_class
def test_no_two_functions_compile_alike(name, style):
    compiled = []
    for student in MAKE_CLASS["make_students"](COURSE[name], 30, style):
        code = "\n".join(student.answers.values())
        assert style == "loops" or "import scipy" not in code and "from scipy" not in code
        functions = [item for item in compile(code, "", "exec").co_consts if hasattr(item, "co_code")]
        functions = [function for function in functions if function.co_name != "__annotate__"]
        assert functions
        compiled += [
            (f.co_code, tuple(c for c in f.co_consts if not hasattr(c, "co_code")), f.co_names) for f in functions
        ]
    assert len(set(compiled)) == len(compiled)


def test_only_students_with_mistakes_lose_points(tmp_path):
    flawed = {}
    for name, assignment in COURSE.items():
        for style in MAKE_CLASS["STYLES"]:
            for student in MAKE_CLASS["make_students"](assignment, 3, style):
                student = student._replace(name=f"{name}-{style}-{student.name}")
                MAKE_CLASS["write_submission"](tmp_path / "class", assignment, student)
                flawed[student.name] = bool(student.faulty_exercises)
    assert run_grade(tmp_path / "class", "--out", tmp_path / "out").returncode == 0
    assert {student: result["score"] != 100 for student, result in load_results(tmp_path / "out").items()} == flawed
    assert sum(flawed.values()) * 3 == len(flawed)
