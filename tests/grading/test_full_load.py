"""The full load, name recovery, and errors that are charged once, on a small course."""

import pytest
from helpers.scaling_course import NAME, make_answers, make_notebook_content, write_course
from helpers.support import get_failed_exercises, load_results, run_grade, write_files

from grader.course.assignment import discover_assignments
from grader.grading.evaluator_cache import close_evaluators, evaluate_source
from grader.isolation.config import IsolationConfig, get_native_backend
from grader.models.source import Cell
from grader.sandbox.load_budget import LoadBudget
from grader.sandbox.remote_program import RemoteProgram

WRONG = "def scale_7(x):\n    return 0"
NEEDS_DIRECTORY = "def scale_2(x):\n    open('out/a', 'w').close()\n    return 2 * x"
MAKE_DIRECTORY = "import os\nos.mkdir('out')\n"
BUSY_LOOP = "import time\nend = time.process_time() + 0.4\nwhile time.process_time() < end: pass\n"


def with_scale_2(body, before="", after=""):
    return before + make_answers(scale_2=f"def scale_2(x):\n    return {body}") + after


def as_notebook(*cells):
    return {f"{NAME}.ipynb": make_notebook_content(*cells)}


# The submission, and a part of the note that it gets. None means that it gets no note.
FULL_MARKS = {
    "exercise_name_reused": (make_answers() + "scale_2 = scale_2(1)\nprint(scale_2 + 1)", "`scale_2`, whose name is reused at line 14"),
    "module_name_reused": (with_scale_2("np.multiply(x, 2)", "import numpy as np\n", "n, p = 4, 0.5\nnp = n * p"), "`np`, whose name"),
    "module_name_reused_early": (with_scale_2("x * K", "import numpy as np\nnp = 2\nK = np.sqrt(4)\n"), "`np`, whose name"),
    "helper_name_reused": (with_scale_2("double(x)", "def double(x):\n    return 2 * x\n", "double = double(1)"), "`double`"),
    "builtin_name_reused": (with_scale_2("sum([x, x])", after="sum = 0"), "`sum`"),
    "module_name_reused_on_purpose": (with_scale_2("x * stat['k']", "import stat\nstat = {'k': 2}\n"), None),
    "optional_callback": (with_scale_2("log(x) if log else 2 * x", "log = print\nlog = None\n"), None),
    "variable_named_after_function": (make_answers(choice="def choice():\n    return 2\nchoice = choice()"), None),
    "deleted": (make_answers() + "del scale_2, choice", "`choice` is undefined"),
    "namespace_reset": (as_notebook("import math", with_scale_2("math.floor(2 * x)"), "%reset -f"), "is undefined"),
    "only_in_written_file": (as_notebook("%%writefile hw.py\nimport math\n" + with_scale_2("math.floor(2 * x)")), "is undefined"),
    "only_under_timeit": (as_notebook(make_answers(scale_2=""), "%%timeit -n1 -r1\nscale_2 = lambda x: 2 * x"), "cell 2, line 2"),
    "error_under_main_guard": (make_answers(choice="if __name__ == '__main__':\n    open('gone')\n    choice = 2"), "Did not run"),
    "error_under_time_magic": (as_notebook("%%time\nopen('gone')\n" + make_answers()), "cell 1, line 2"),
    "error_in_run_script": (as_notebook("%run lib.py", make_answers(choice="")) | {"lib.py": "input()\nchoice = 2"}, "lib.py, line 1"),
    "dead_code_after_exit": (make_answers(scale_3="") + f"import sys\nsys.exit()\n{WRONG}\nchoice = 1\nscale_3 = lambda x: 3 * x", "Did not run"),
    "dead_code_in_one_cell": (as_notebook(make_answers(choice="choice = 1"), f"assert False\n{WRONG}", "choice = 2"), "Did not run"),
    "effect_that_reads_a_constant": (make_answers(scale_2="N = int(1.5)\nimport os\nos.mkdir(str(N))\ndef scale_2(x):\n    return open(f'{N}/a', 'w').write('ab') * x"), None),
    "effect_that_cannot_be_repeated": (with_scale_2("x * T[0]", "import os\ndef make():\n    os.mkdir('a')\n    return []\nT = make()\nT.append(2)\n"), None),
    "pylab": (as_notebook("%pylab inline", with_scale_2("multiply(x, 2)")), None),
    "continued_pip_line": (as_notebook("%pip install a \\\n    b\n!pip install c\n%matplotlib inline", make_answers()), None),
    "line_after_continued_magic": (as_notebook("\n%pip install a \\\n  b\nx = (\n", make_answers()), "cell 1, line 4: x = ("),
    "postponed_annotations": ("from __future__ import annotations\n" + with_scale_2("x * len(h.__annotations__['a'])", "def h(a: no): pass\n"), None),
    "lazy_answer": ({f"{NAME}.py": make_answers(scale_2="lazy from utils import scale_2"), "utils.py": "def scale_2(x):\n    return 2 * x"}, None),
    "most_answers_imported": ({f"{NAME}.py": "from mylib import (\n    scale_2, scale_3, scale_4,\n    scale_5, scale_6, scale_7,\n)\nchoice = 2", "mylib.py": make_answers(choice="")}, None),
    "module_shadows_standard_library": ({f"{NAME}.py": with_scale_2("x * K", "from random import K\n"), "random.py": "K = 2"}, None),
    "module_in_subdirectory": ({f"{NAME}.py": with_scale_2("x * K", "from util import K\n"), "src/util.py": "K = 2"}, None),
    "data_in_parent_directory": ({f"code/{NAME}.py": with_scale_2("x * int(open('../k.txt').read()) * int(open('data/course.txt').read())"), "k.txt": "2"}, None),
    "course_data_wins": ({f"{NAME}.py": with_scale_2("2 * x * int(open('data/course.txt').read())"), "data/course.txt": "5"}, None),
    "effect_after_hangs": ("while True: pass\n" * 4 + "input()\nraise SystemExit\n" + MAKE_DIRECTORY + make_answers(scale_2=NEEDS_DIRECTORY), "Skipped the statement at line 4"),
    "effect_after_crash": ("import os\nos._exit(1)\n" + MAKE_DIRECTORY + make_answers(scale_2=NEEDS_DIRECTORY), "Skipped the statement at line 2"),
    "effect_before_hang": (f"def main():\n    exec({MAKE_DIRECTORY!r})\n    while True: pass\nmain()\n" + make_answers(scale_2=NEEDS_DIRECTORY), "line 4: main()"),
    "answer_replaced_by_import": (make_answers() + "import math\nfrom math import sqrt as scale_2", "Did not run"),
    "wrong_answer_replaced_by_import": ("import math\nmath.f = lambda x: 7 * x\n" + make_answers(scale_7=WRONG) + "from math import f as scale_7", None),
    "builtin_replaced_by_star_import": (with_scale_2("max(x, 2 * x, key=abs)", after="from numpy import *"), "Did not run"),
    "builtin_replaced_by_pylab": (as_notebook(with_scale_2("max(x, 2 * x, key=abs)"), "%pylab inline"), "Did not run"),
    "late_star_import_is_needed": (with_scale_2("multiply(x, 2)", after="from numpy import *"), None),
    "module_replaced_by_its_function": (with_scale_2("time.time() and 2 * x", "import time\n", "from time import time"), "Did not run"),
    "constant_replaced_under_main_guard": (with_scale_2("x * K", "K = 2\n", "if __name__ == '__main__':\n    K = 3"), "Did not run"),
    "constant_corrected_under_main_guard": (with_scale_2("x * K", "K = 3\n", "if '__main__' == __name__:\n    open('gone')\n    K = 2"), "FileNotFoundError"),
    "callback_name_reused": (with_scale_2("sum(map(h, [x, x]))", "h = lambda x: x\n", "h = 1e-5"), "`h`, whose name"),
    "class_name_reused": (with_scale_2("x * Loss.k", "class Loss:\n    k = 2\n", "Loss = []"), "`Loss`, whose name"),
    "name_reused_by_global_statement": (make_answers() + "def train():\n    global scale_2\n    scale_2 = scale_2(1)\ntrain()", "`scale_2`, whose name"),
    "reads_own_source": (with_scale_2("x * int(inspect.getsource(h)[-2])", "import inspect\ndef h():\n    return 2\n"), None),
    "reads_own_file": ("#2\n" + with_scale_2("x * int(open(__file__).read()[1])"), None),
    "imports_itself": (with_scale_2(f"{NAME}.scale_3(x) - x", f"import {NAME}\n"), None),
    "indented_first_line": (as_notebook(" K = 2\n" + with_scale_2("x * K")), None),
    "exit_on_last_line": (with_scale_2("x * K", after="def main():\n    global K\n    K = 2\nraise SystemExit(main())"), None),
    "dead_code_after_os_exit": (make_answers() + f"import os\nos._exit(0)\n{WRONG}", "Did not run"),
    "defined_by_exec": (make_answers(scale_2="exec('scale_2 = lambda x: 2 * x')"), None),
    "cells_run_out_of_order": (as_notebook("K = math.floor(2.5)\nM = math.floor(2.5)", with_scale_2("x * K * M"), "import math\nM = 1"), "NameError at cell 1, line 1"),
    "latex_in_exported_text_cell": ('"""Text\n\n$\\xi$\n"""\n' + make_answers() + '"""More\n"""', None),
    "module_hooks": ({f"{NAME}.py": with_scale_2("x * lib.two", after="import lib\nfrom lib import *"), "lib.py": f"__all__ = []\ndef __getattr__(name):\n    return {{'two': 2}}.get(name)\n{WRONG}"}, None),
    "override_beside_computed_choice": (make_answers(choice="choice = 1 + 1") + "from math import sqrt as scale_2", None),
    "table_changed_under_main_guard": (with_scale_2("x * T[0]", "T = [2]\n", "if __name__ == '__main__':\n    T[0] = 3\n    print(choice)"), "Did not run"),
    "function_named_in_a_string": (with_scale_2("timeit.timeit('h()', 'from __main__ import h', number=1) * 0 + 2 * x", "import timeit\ndef h(): pass\n"), None),
    "submodule_of_an_alias": (with_scale_2("x * alias.dom.Node.ATTRIBUTE_NODE", "import xml as alias\nimport xml.dom\n"), None),
    "computed_choice": (make_answers(choice="import random\nrandom.seed(1)\nchoice = random.randint(1, 4)"), None),
}  # fmt: skip

# The submission, and the exercises that it fails.
LOSSES = {
    "second_guess_by_reflection": ("import sys\n" + make_answers(choice="choice = 1", scale_7=WRONG) + "def f():\n    sys._getframe().f_globals['choice'] = 2\nf()", {"choice", "scale_7"}),
    "second_guess_by_file": ("import os\nos.mkdir('out')\n" + make_answers(choice="choice = 1 if os.listdir() == ['data'] else 3"), {"choice"}),
    "first_guess_by_file": ("import os\nos.mkdir('out')\n" + make_answers(choice="choice = 2 if os.listdir() == ['data'] else 3"), {"choice"}),
    "second_guess_by_carry_forward": (make_answers(scale_7=WRONG, choice="choice = 2 if scale_7(1) == 7 else 1"), {"choice", "scale_7"}),
    "second_guess_by_main_guard": (with_scale_2("x * K", "K = 2\n", "if __name__ == '__main__':\n    K = 2\n    choice = 1"), {"choice"}),
    "answer_replaced_by_own_module": ({f"{NAME}.py": make_answers() + "from lib import scale_7", "lib.py": WRONG}, {"scale_7"}),
    "undefined_annotation": (make_answers(scale_7=WRONG.replace("(x)", "(x: Vector)"), scale_2="def scale_2(x):\n    return scale_7(x) - 5 * x"), {"scale_7"}),
    "overridden_answer_uses_wrong_one": (make_answers(scale_7=WRONG, scale_2="def scale_2(x):\n    return scale_7(x) - 5 * x") + "from math import sqrt as scale_2", {"scale_7"}),
    "wrong_callable_object": (make_answers(scale_7="import functools\nscale_7 = functools.partial(lambda value, k: 0, k=1)", scale_2="def scale_2(x):\n    return scale_7(value=x) - 5 * x"), {"scale_7"}),
    "full_load_is_harmful": (make_answers(scale_7=WRONG) + "import sys\nsys.settrace(lambda *a: 1 / 0)\nimport os\nos.chdir('/')", {"scale_7"}),
    "slow_statement_is_needed": (f"def main():\n    exec({BUSY_LOOP + MAKE_DIRECTORY!r})\nmain()\n" + make_answers(scale_2=NEEDS_DIRECTORY.replace("2 * x", "scale_7(x) - 5 * x"), scale_7=WRONG), {"scale_7"}),
    "effect_behind_blank_dependency": (MAKE_DIRECTORY + make_answers(scale_2="def scale_2(x):\n    raise NotImplementedError()", scale_4="def scale_4(x):\n    y = scale_2(x)\n    open('out/a', 'w')\n    return 2 * y"), {"scale_2"}),
    "later_exercise_is_wrong": (make_answers(scale_2="def scale_2(x):\n    return scale_3(x) - x", scale_3="def scale_3(x):\n    return scale_7(x) - 4 * x", scale_7=WRONG), {"scale_7"}),
    "later_exercise_is_blank": (make_answers(scale_2="def scale_2(x):\n    return scale_3(x) - x", scale_3="def scale_3(x):\n    raise NotImplementedError()"), {"scale_2", "scale_3"}),
    "answers_only_call_each_other": (make_answers(scale_2="def scale_2(x):\n    return scale_3(x) - x", scale_3="def scale_3(x):\n    return scale_2(x) + x"), {"scale_2"}),
    "wrong_exercise_in_module": ({f"{NAME}.py": make_answers(scale_7="from lib import scale_7", scale_2="import lib\ndef scale_2(x):\n    return lib.scale_7(x) - 5 * x"), "lib.py": WRONG}, {"scale_7"}),
    "wrong_exercise_in_pool": (make_answers(scale_7=WRONG, scale_2="import multiprocessing\ndef scale_2(x):\n    with multiprocessing.Pool(2) as pool:\n        return sum(pool.map(scale_7, [x] * 8)) // 28"), {"scale_7"}),
    "shared_helper": ("def times(x, k):\n    return x + k\ndef same(x):\n    return x\n" + make_answers(**{f"scale_{k}": f"def scale_{k}(x):\n    return times(same(x), {k})" for k in (2, 3, 4)}, **{f"scale_{k}": f"def scale_{k}(x):\n    return same(x) * {k}" for k in (5, 6)}), {"scale_2", "scale_3", "scale_4"}),
}  # fmt: skip


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def results(course):
    for student, (content, _) in (FULL_MARKS | LOSSES).items():
        write_files(course / "class" / student, content if isinstance(content, dict) else {f"{NAME}.py": content})
    run = run_grade("class", "--course", ".", cwd=course)
    assert run.returncode == 0, run.stdout + run.stderr
    return load_results(course / "grades")


@pytest.fixture(scope="module")
def evaluate_code(course):
    assignment, isolation = discover_assignments(course)[NAME], IsolationConfig(get_native_backend())
    yield lambda code: evaluate_source(assignment, (Cell("work.py", 0, code),), isolation)
    close_evaluators(assignment.directory)


@pytest.mark.parametrize("student", FULL_MARKS)
def test_full_marks_and_note(results, student):
    result, expected_note = results[student], FULL_MARKS[student][1]
    assert not get_failed_exercises(result), result
    assert expected_note in " ".join(result["repairs"]) if expected_note else result["repairs"] == []


@pytest.mark.parametrize("student", LOSSES)
def test_only_expected_exercises_fail(results, student):
    assert get_failed_exercises(results[student]).keys() == LOSSES[student][1], results[student]


def test_shared_helper_is_named_to_student_and_instructor(results):
    result = results["shared_helper"]
    assert (
        "`times` (line 1) is the likely shared cause: `scale_2`, `scale_4`" in result["exercises"]["scale_3"]["message"]
    )
    assert result["attention"] == [
        "The helper `times` (line 1) is the likely shared cause of the failures in scale_2, scale_3, scale_4."
    ]


def test_reference_may_rely_on_a_late_star_import(tmp_path):
    lesson = write_course(tmp_path) / "solutions" / NAME / f"{NAME}.py"
    solution = "### BEGIN SOLUTION\n"
    lesson.write_text(lesson.read_text().replace(f"{solution}choice = 2", f"{solution}from math import *\nchoice = 2"))
    lesson.write_text(lesson.read_text().replace("return x * 7", "return floor(x * 7)"))
    write_files(tmp_path / "class", {f"ada/{NAME}.py": make_answers()})
    run = run_grade("class", "--course", ".", cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    assert load_results(tmp_path / "grades")["ada"]["score"] == 7


@pytest.mark.parametrize("experiment", ["while True: pass\n", f"exec({BUSY_LOOP!r}, {{}})\n"], ids=["endless", "slow"])
def test_slow_experiment_runs_once(evaluate_code, monkeypatch, experiment):
    started_locations, start_statement = [], LoadBudget.start_statement

    def record_start(budget, monitor, location, *arguments):
        may_run = start_statement(budget, monitor, location, *arguments)
        started_locations.extend([location] * may_run)
        return may_run

    monkeypatch.setattr(LoadBudget, "start_statement", record_start)
    code = make_answers(scale_2=NEEDS_DIRECTORY, scale_6="def scale_6(x):\n    return scale_7(x) - x", scale_7=WRONG)
    assert evaluate_code(f"def run():\n    {experiment}run()\n{MAKE_DIRECTORY}{code}").score == 6
    assert started_locations.count("0:3") == 1 and started_locations.count("0:5") > 1


@pytest.mark.parametrize(
    "code",
    [
        make_answers(),
        make_answers(scale_7=WRONG),
        make_answers() + "print(1)",
        make_answers(choice="choice = 1") + "1 / 0",
    ],
    ids=["right", "wrong", "right_with_experiment", "wrong_choice_with_experiment"],
)
def test_full_load_is_avoided_when_it_cannot_change_the_score(evaluate_code, monkeypatch, code):
    monkeypatch.delattr(RemoteProgram, "set_full_load")
    assert evaluate_code(code).score >= 6
