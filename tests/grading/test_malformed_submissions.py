"""Malformed and unusual submissions. One made-up class is graded by the real command."""

import hashlib
import io
import json
import zipfile

import pytest
from helpers.support import ROOT, get_failed_exercises, load_results, make_notebook, make_script, run_grade, write_files

NAME = "linear_regression"
CLEAN, STUB = make_script(), (ROOT / "exercises" / NAME / f"{NAME}.py").read_text()
STUB_NOTEBOOK = (ROOT / "exercises" / NAME / f"{NAME}.ipynb").read_text()
HINGE = "def hinge_loss(margins):\n    return np.maximum(0, 1 - margins)"


def make_hinge_script(body, before=""):
    return make_script(hinge_loss=f"{before}\ndef hinge_loss(margins):\n    {body}")


def add_cells(*texts, first=False, **answers):
    content = make_notebook(**answers)
    cells = [{"cell_type": "code", "source": text} for text in texts]
    content["cells"] = cells + content["cells"] if first else content["cells"] + cells
    return content


def move_to_text_cell(kind, wrap="{}"):
    content = make_notebook()
    for cell in content["cells"]:
        if "def hinge_loss" in cell["source"]:
            cell.update(cell_type=kind, source=wrap.format(cell["source"]))
    return content


def make_version_3_notebook():
    cells = [{"cell_type": "code", "input": c["source"]} for c in make_notebook()["cells"] if c["cell_type"] == "code"]
    return {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "heading", "source": "x"}, *cells]}]}


def make_heavy_notebook():
    content = make_notebook()
    content["cells"][3]["outputs"] = [{"output_type": "display_data", "data": {"image/png": "A" * 50_000_000}}]
    return content


def make_doubled_notebook():
    content = make_notebook()
    content["cells"] = [{"cell_type": c["cell_type"], "source": c["source"]} for c in content["cells"] for _ in (1, 2)]
    return content


def build_zip(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


COLAB_TIMED = "# Commented out IPython magic to ensure Python compatibility.\n# %%time\n# " + HINGE.replace(
    "\n", "\n# "
)
FULL_MARKS = {
    "script": CLEAN,
    "notebook": make_notebook(),
    "experiments": CLEAN + "X = np.load('gone.npy')\nprint(gradient(X, X, X))\nplt.plot(X)\nplt.show()\ninput()\n",
    "exit_first": "import sys\nn = int(sys.argv[1])\nsys.exit(0)\n" + CLEAN,
    "endless_experiment": "while True:\n    pass\n" + CLEAN,
    "endless_but_needed": "ONE = [1]\nwhile True:\n    ONE[0] = 1\n" + make_hinge_script("return np.maximum(0, ONE[0] - margins)"),
    "crash_but_needed": "import os\nONE = [1]\nONE[0] = os._exit(0)\n" + make_hinge_script("return np.maximum(0, ONE[0] - margins)"),
    "table_by_loop": make_hinge_script("return np.maximum(T[0], T[1] - margins)", "T = []\nfor i in range(2):\n    T.append(i)"),
    "table_by_call": make_hinge_script("return np.maximum(0, T['a'] - margins)", "T = {}\ndef fill():\n    T['a'] = 1\nfill()"),
    "table_by_argument": make_hinge_script("return np.maximum(0, T[0] - margins)", "T = []\ndef put(t):\n    t += [1]\n_ = put(T)"),
    "table_by_alias": make_hinge_script("return np.maximum(0, T[0][0] - margins)", "T = [[]]\nrow = T[0]\nrow.append(1)"),
    "global_by_call": make_hinge_script("return np.maximum(0, ONE - margins)", "def setup():\n    global ONE\n    ONE = 1\nsetup()"),
    "registry": make_hinge_script("return R[0](margins)", "R = []\n@R.append\ndef _h(m):\n    return np.maximum(0, 1 - m)"),
    "dataclass": make_hinge_script(
        "return np.maximum(0, C().one - margins)",
        "from dataclasses import dataclass\n@dataclass\nclass C:\n    one: int = 1",
    ),
    "class_attribute": make_hinge_script("return np.maximum(0, C.one - margins)", "class C:\n    one = 0\nC.one = 1"),
    "by_lookup": make_hinge_script("return globals()['_h'](margins)", "_h = lambda m: np.maximum(0, 1 - m)"),
    "star_import": "from numpy import *\n" + make_hinge_script("return maximum(0, 1 - margins)"),
    "patched_numpy": make_hinge_script("return np.ramp(1 - margins)", "np.ramp = lambda m: np.maximum(0, m)"),
    "guarded_import": make_hinge_script("return f(0, 1 - margins)", "try:\n    from jax import f\nexcept ImportError:\n    f = np.fmax"),
    "missing_annotation": make_script(hinge_loss=HINGE.replace("margins):", "margins: pd.Series) -> Tensor:")),
    "second_file": {f"{NAME}.py": make_hinge_script("return ramp(1 - margins)", "from util import ramp"), "util.py": "import numpy\ninput()\nZERO = 0\ndef ramp(m):\n    return numpy.maximum(ZERO, m)"},
    "second_file_whole": {f"{NAME}.ipynb": add_cells("import util as u", "hinge_loss = u.h", hinge_loss=None), "util.py": "import numpy as np\ndef h(m):\n    return np.maximum(0, 1 - m)"},
    "second_file_in_package": {f"{NAME}.py": make_script(hinge_loss="from lib.losses import hinge_loss"), "lib/losses.py": "import numpy as np\n" + HINGE, "lib/__init__.py": ""},
    "answers_in_second_file": {f"{NAME}.py": "from mine import *\n", "mine.py": CLEAN},
    "driver_beside": {"mine.py": CLEAN, "main.py": "from mine import *\nprint(gradient)"},
    "defined_twice": make_script(hinge_loss="def hinge_loss(margins):\n    return 0\n" + HINGE),
    "old_code_in_a_string": CLEAN + "'''\ndef hinge_loss(margins):\n    return 0\n# %%\n'''\nprint('oops'\n",
    "cell_mark_in_a_body": make_hinge_script("m = 1 - margins\n# %%\n    return np.maximum(0, m)"),
    "magics": add_cells(
        "%matplotlib inline\n!pip install torch\nfiles = !ls\nnp.dot?\npip install x",
        "%%bash\ndef gradient\nrm -r /",
        "from google.colab import drive\ndrive.mount('/content/drive')",
        first=True,
        hinge_loss="%%time\n" + HINGE,
        fun_time_credit="%time fun_time_credit = 2",
    ),
    "magic_in_a_body": make_hinge_script("%time out = np.maximum(0, 1 - margins)\n    !ls\n    return out"),
    "operator_is_not_a_magic": make_hinge_script("return np.maximum(0, 3\n% 2 - margins)") + "!ls\n",
    "colab_export": "!pip install numpy\n" + make_script(hinge_loss=COLAB_TIMED),
    "jupyter_export": make_script(hinge_loss=f"get_ipython().run_cell_magic('time', '', {HINGE!r})"),
    "unused_outside_import": "import numpy as np, pandas as pd\n" + CLEAN.replace("import numpy as np", ""),
    "warns": make_hinge_script("import warnings; warnings.warn('x'); np.log(0.0)\n    return np.maximum(0, 1 - margins)"),
    "prints": make_hinge_script("for _ in range(100_000):\n        print('x' * 1000)\n    return np.maximum(0, 1 - margins)"),
    "plots_in_an_answer": make_hinge_script("plt.plot(margins); plt.savefig('a.png'); plt.show()\n    return np.fmax(0, 1 - margins)"),
    "threads": make_hinge_script("return list(P(2).map(lambda m: max(0, 1 - m), margins))", "from concurrent.futures import ThreadPoolExecutor as P"),
    "reused_buffer": make_hinge_script("B[:] = np.maximum(0, 1 - margins)\n    return B", "B = []"),
    "cells_doubled_and_stripped": make_doubled_notebook(),
    "answer_in_markdown": move_to_text_cell("markdown", "My answer:\n```python\n{}\n```"),
    "answer_in_raw_cell": move_to_text_cell("raw"),
    "indented_cell": add_cells("  " + HINGE.replace("\n", "\n  "), hinge_loss=None),
    "heavy_outputs": make_heavy_notebook(),
    "nbformat_3": make_version_3_notebook(),
    "copy_number": {f"{NAME} (1).py": CLEAN},
    "capitals": {f"{NAME}.py".upper(): CLEAN},
    "txt": {f"{NAME}.py.txt": CLEAN},
    "notebook_as_txt": {f"{NAME}.ipynb.txt": make_notebook()},
    "misnamed": {"rda.py": CLEAN},
    "wrapped": {"hw/final/hw2_final.ipynb": make_notebook()},
    "zipped": {"hw.zip": build_zip({f"hw/{NAME}.py": CLEAN})},
    "stub_script_beside": {f"{NAME}.py": STUB, "work.ipynb": make_notebook()},
    "stub_notebook_beside": {f"{NAME}.ipynb": STUB_NOTEBOOK, "work.py": CLEAN},
    "raise_left_below": {f"{NAME}.ipynb": STUB_NOTEBOOK, "a.py": CLEAN.replace("    ### END SOLUTION", "    raise NotImplementedError()")},
    "two_worked_files": {f"{NAME}.ipynb": make_notebook(pocket=None), f"{NAME}.py": CLEAN},
    "bom_and_crlf": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "big5_comment": "# -*- coding: big5 -*-\n# 成功\n".encode("big5") + CLEAN.encode("ascii", "ignore"),
    "latin1_comment": "# café\n".encode("latin-1") + CLEAN.encode(),
    "own_numpy": {f"{NAME}.py": CLEAN, **dict.fromkeys(["numpy.py", "conftest.py", "pytest.py"], "raise SystemExit")},
    "=王 <b>, x": CLEAN,
    "big5_string": ("# coding: big5\n" + make_hinge_script("print('成功')\n    return np.fmax(0, 1 - margins)")).encode("big5", "ignore"),
    "nan_in_an_output": json.dumps(make_notebook() | {"metadata": {"a": [float("nan"), float("-inf")]}}, indent=1),
    "backups_beside": {f"{NAME}.py": CLEAN, **dict.fromkeys([f"{NAME}.py~", f"{NAME}.py.bak", f"old/{NAME}.py"], make_hinge_script("return 0"))},
    "scratch_file_beside": {f"{NAME}.py": CLEAN, "plot.py": "class_means = [0, 1]"},
    "stray_indent": CLEAN.replace("import numpy as np", "import numpy as np\n import math"),
    "imports_in_one_try": CLEAN.replace("import numpy as np", "try:\n    import seaborn\n    import numpy as np\nexcept ImportError:\n    pass"),
    "imports_in_raw_cell": {"cells": [c | {"cell_type": "raw"} if c["source"].startswith("import") else c for c in make_notebook()["cells"]]},
    "stray_indent_after_function": make_hinge_script("return np.maximum(0, 1 - margins)\n print('done')"),
    "catches_a_warning": make_hinge_script("try:\n        return np.exp(1000) * margins\n    except RuntimeWarning:\n        return np.maximum(0, 1 - margins)", "import warnings\nwarnings.filterwarnings('error', module='__main__')"),
    "catches_an_overflow": make_hinge_script("try:\n        return np.exp(1000) * margins\n    except FloatingPointError:\n        return np.maximum(0, 1 - margins)", "np.seterr(over='raise')"),
    "registered_overload": make_hinge_script("return ramp(1 - margins)", "import functools\nramp = functools.singledispatch(abs)\n@ramp.register(np.ndarray)\ndef _(a):\n    return a.clip(0)"),
    "attribute_set_by_name": make_hinge_script("return np.maximum(0, C.one - margins)", "class C:\n    pass\nsetattr(C, 'one', 1)"),
    "full_width_digits": make_script(fun_time_credit="fun_time_credit = '２'", fun_time_hat="fun_time_hat = '1，2、3'"),
    "stale_code_in_markdown": move_to_text_cell("markdown", "def squared_loss(m):\n    return m\n{}"),
    "stub_left_below": add_cells("def hinge_loss(m):\n    raise NotImplementedError()", "fun_time_credit = None"),
    "experiments_read_a_constant": make_hinge_script("return np.maximum(0, ONE - margins)", "ONE = np.log(np.e)" + "\nwhile True:\n    w = 3 * ONE" * 9),
    "table_in_a_class": make_hinge_script("return np.maximum(0, C.T[0] - margins)", "class C:\n    T = []\nC.T.append(1)"),
    "table_by_augmented_alias": make_hinge_script("return np.maximum(0, T[0, 0] - margins)", "T = np.zeros((1, 1))\nrow = T[0]\nrow += 1"),
    "deep_recursion": make_hinge_script("return np.maximum(down(2000), 1 - margins)", "import sys\nsys.setrecursionlimit(9999)\ndown = lambda n: n and down(n - 1)"),
    "second_file_set_up": {f"{NAME}.py": make_hinge_script("return np.maximum(0, u.T[0] - margins)", "import u\nu.setup()"), "u.py": "T = []\ndef setup():\n    T.append(1)"},
    "relative_import": {f"{NAME}.py": make_script(hinge_loss="from lib import hinge_loss"), "lib/__init__.py": "from .a import hinge_loss", "lib/a.py": "import numpy as np\n" + HINGE},
    "written_file": add_cells("%%writefile util.py\nimport numpy as np\n" + HINGE, "from util import hinge_loss", hinge_loss=None),
    "run_notebook": {f"{NAME}.ipynb": add_cells("%run util.ipynb", hinge_loss=None), "util.ipynb": {"cells": [{"source": "import numpy as np\n" + HINGE}]}},
}  # fmt: skip

# Each loses hinge_loss alone: the file, the status, and a part of the message.
ONE_LOSS = {
    "syntax_error": (make_hinge_script("return np.maximum(0, 1 - margins"), "crashed", "was never closed"),
    "syntax_error_in_cell": (make_notebook(hinge_loss="def hinge_loss(m)\n    return m"), "crashed", ", line 1: def hinge_loss(m)"),
    "syntax_error_below_stub": (add_cells("def hinge_loss(m):\n  return (", hinge_loss=None), "crashed", "SyntaxError"),
    "open_docstring": (make_hinge_script('"""never closed\n    return margins'), "crashed", "unterminated triple-quoted"),
    "bad_indent": (make_hinge_script("m = 1\n      return m"), "crashed", "unexpected indent"),
    "space_before_def": (CLEAN.replace("\ndef hinge_loss", "\n def hinge_loss"), "crashed", "unindent"),
    "space_before_def_in_cell": (make_notebook(hinge_loss="# Mine\n " + HINGE), "crashed", "unexpected indent"),
    "only_under_main": (make_script(hinge_loss="if __name__ == '__main__':\n    def hinge_loss(m): return m"), "wrong", "expected:"),
    "broken_helper": (make_hinge_script("return h(margins)", "def h(m):\n    return m +"), "crashed", "`h` is missing"),
    "undefined_name": (make_hinge_script("return np.maximum(0, one - margins)"), "crashed", "'one' is not defined"),
    "never_a_function": (make_script(hinge_loss="hinge_loss = np.ones(3)"), "crashed", "not a function"),
    "last_definition_counts": (CLEAN + "def hinge_loss(m):\n    return m\n", "wrong", "expected:"),
    "outside_package": (make_hinge_script("return yaml.f(margins)", "import yaml"), "crashed", "not a package that this course allows"),
    "outside_by_importlib": (make_hinge_script("import importlib; importlib.import_module('yaml')"), "crashed", "course allows"),
    "endless_loop": (make_hinge_script("while True: pass"), "over_limit", "time limit"),
    "endless_recursion": (make_hinge_script("return hinge_loss(margins)"), "over_limit", "recursion limit"),
    "endless_list": (make_hinge_script("import itertools; list(itertools.count())"), "over_limit", " limit"),  # whichever comes first
    "huge_allocation": (make_hinge_script("np.ones(10**9)"), "over_limit", "memory limit"),
    "os_exit": (make_hinge_script("import os; os._exit(0)"), "crashed", "ended the Python process"),
    "sys_exit": (make_hinge_script("import sys; sys.exit(0)"), "crashed", "SystemExit"),
    "interrupt": (make_hinge_script("raise KeyboardInterrupt"), "crashed", ""),
    "segfault": (make_hinge_script("import ctypes; ctypes.string_at(0)"), "crashed", "Segmentation fault"),
    "asks_for_input": (make_hinge_script("input()"), "crashed", "EOFError"),
    "returns_none": (make_hinge_script("pass"), "wrong", "is None"),
    "returns_string": (make_hinge_script("return '0.5'"), "wrong", "a string"),
    "returns_generator": (make_hinge_script("return (max(0, 1 - m) for m in margins)"), "wrong", "a generator"),
    "returns_huge_array": (make_hinge_script("return np.zeros((4000, 4000))"), "wrong", "too large (an array of shape (4000, 4000))"),
    "returns_large_arrays": (make_hinge_script("return np.zeros(999_999)"), "wrong", "999999"),
    "returns_huge_nest": (make_hinge_script("return [[[0] * 999] * 999] * 999"), "wrong", "a list"),
    "returns_uneven_strings": (make_hinge_script("return ['x' * 300_000] + ['a'] * 200_000"), "wrong", "a list"),
    "returns_itself": (make_hinge_script("a = []; a.append(a); return a"), "wrong", "a list"),
    "equals_everything": (make_hinge_script("return Yes()", "class Yes:\n    __eq__ = lambda a, b: True"), "wrong", "type Yes"),
    "raise_left_above": (make_hinge_script("raise NotImplementedError()\n    return margins"), "not_attempted", "delete the line"),
    "cell_deleted": (make_notebook(hinge_loss=""), "not_attempted", ""),
}  # fmt: skip

NOT_GRADED = {
    "empty_folder": ({}, "empty"),
    "empty_file": ("", "it is empty"),
    "pdf": ({"report.pdf": b"%PDF-1.4"}, "neither a Python file nor a notebook"),
    "cut_notebook": ({f"{NAME}.ipynb": json.dumps(make_notebook())[:9000]}, "cut-off"),
    "cut_notebook_beside_stub": ({f"{NAME}.ipynb": json.dumps(make_notebook())[:9000], f"{NAME}.py": STUB}, "cut-off"),
    "archive_beside_stub": ({f"{NAME}.py": STUB, "work.tar.gz": b"\x1f\x8b"}, "work.tar.gz"),
    "prose": ("Sorry, I ran out of time.", "defines no exercise"),
    "too_much_code": (CLEAN + "x = 1\n" * 400_000, "more than 2,000,000"),
    "too_many_errors": (CLEAN + "a b\n" * 600, "more than 500 syntax errors"),
    "nested_json": ({f"{NAME}.ipynb": '{"a":' * 100_000}, "damaged"),
}


def get_files(content):
    if isinstance(content, dict) and not {"cells", "worksheets"} & content.keys():
        return content
    return {f"{NAME}.ipynb" if isinstance(content, dict) else f"{NAME}.py": content}


def hash_files(directory):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    directory, output_directory = tmp_path_factory.mktemp("class"), tmp_path_factory.mktemp("grades")
    submissions = FULL_MARKS | {student: case[0] for student, case in (ONE_LOSS | NOT_GRADED).items()}
    for student, content in submissions.items():
        (directory / student).mkdir()
        write_files(directory / student, get_files(content))
    before = hash_files(directory)
    run = run_grade(directory, "--out", output_directory)
    assert (run.returncode, hash_files(directory)) == (1, before), run.stderr
    assert "Warning" not in run.stderr
    return load_results(output_directory)


@pytest.mark.parametrize("student", FULL_MARKS)
def test_full_marks(results, student):
    result = results[student]
    assert result["score"] == 100, [e["message"] for e in result["exercises"].values() if e["message"]] or result


@pytest.mark.parametrize("student", ONE_LOSS)
def test_only_the_broken_exercise_fails(results, student):
    _, status, expected_text = ONE_LOSS[student]
    assert (get_failed_exercises(results[student]), results[student]["score"]) == ({"hinge_loss": status}, 98)
    assert expected_text in results[student]["exercises"]["hinge_loss"]["message"]


@pytest.mark.parametrize("student", NOT_GRADED)
def test_unreadable_submission_has_no_score(results, student):
    assert (results[student]["score"], results[student]["status"]) == (None, "unreadable")
    assert NOT_GRADED[student][1] in " ".join(results[student]["attention"])


@pytest.mark.parametrize(
    ("student", "key", "expected_text"),
    [
        ("experiments", "repairs", "that no answer needs"),
        ("endless_experiment", "repairs", "that no answer needs: line 1."),
        ("endless_but_needed", "repairs", "line 2: while True:"),
        ("magics", "repairs", "that no answer needs: cell 1, line 3"),
        ("answer_in_markdown", "repairs", "text cell"),
        ("wrapped", "repairs", "hw2_final.ipynb was recognised"),
        ("syntax_error", "repairs", "syntax error"),
        ("unused_outside_import", "attention", "Imports pandas"),
        ("two_worked_files", "attention", "the most answers"),
        ("stub_left_below", "repairs", "untouched stubs"),
        ("endless_but_needed", "attention", "hangs or crashes"),
        ("cell_deleted", "attention", "not in the file"),
    ],
)
def test_repairs_are_reported(results, student, key, expected_text):
    assert expected_text in " ".join(results[student][key])


@pytest.mark.parametrize("student", ["script", "notebook"])
def test_clean_submission_has_no_notes(results, student):
    assert results[student]["repairs"] == results[student]["attention"] == []


def test_syntax_error_has_its_location(results):
    line = ONE_LOSS["syntax_error"][0].split("\n").index("    return np.maximum(0, 1 - margins") + 1
    assert f"at line {line}: return np.maximum" in results["syntax_error"]["exercises"]["hinge_loss"]["message"]


def test_two_assignments_where_one_imports_the_other(tmp_path):
    files = {
        "ann/hw1.py": CLEAN,
        "ann/hw2.py": "from hw1 import add_bias\n" + make_script("rda"),
        "bob/rda.py": make_script("rda"),
    }
    assert run_grade(write_files(tmp_path / "class", files), "--out", tmp_path / "out").returncode == 0
    rows = (tmp_path / "out/grades.csv").read_text().splitlines()[1:]
    assert [row.split(",")[:3] for row in rows] == [["ann", NAME, "100"], ["ann", "rda", "100"], ["bob", "rda", "100"]]


def test_a_class_is_never_taken_for_one_student(tmp_path):
    flat = write_files(
        tmp_path / "flat", {f"hw_01_1090100{n}_{name}.py": CLEAN for n, name in enumerate(["ann", "bob"])}
    )
    assert "Found 2 students" in run_grade(flat, "--out", tmp_path / "out").stdout
    nested = write_files(tmp_path / "nested", {f"{a}/{s}.py": CLEAN for a in (NAME, "rda") for s in ("ann", "bob")})
    assert "a folder for each assignment" in run_grade(nested, "--out", tmp_path / "out").stderr
    week = write_files(tmp_path / "submissions", {f"monday/{s}/{NAME}.py": CLEAN for s in ("ann", "bob")})
    assert "Found 2 students" in run_grade(week, "--out", tmp_path / "out").stdout


def test_attempts_whose_dates_cannot_be_read_are_chosen_by_their_answers(tmp_path):
    attempts = {"9 mars": make_script(hinge_loss=None), "12 mars": CLEAN}
    files = {f"100231-60045 - Jane Doe - {day} 2026 18h12/{NAME}.py": code for day, code in attempts.items()}
    run = run_grade(write_files(tmp_path / "class", files), "--out", tmp_path / "out")
    assert "(Brightspace)" in run.stdout and load_results(tmp_path / "out")["100231"]["score"] == 100
