"""Generated submissions get the same verdicts from `grade` as from plain Python or IPython.

A habit is one way to get a number to an answer. In its text, @N is a unique suffix, @K is the number, `-----` separates
cells, and `=> expression` gives the number inside the answer. `# file: path` starts another submitted file.
"""

import json
import random
import shutil
import subprocess
import sys

import pytest
from helpers.scaling_course import FACTORS, NAME, RIGHT_CHOICE, make_notebook_content, write_course
from helpers.support import load_results, run_grade, write_files

SEED, SUBMISSION_COUNT, WRONG_FRACTION = 0, 30, 0.25

PYTHON_HABITS = [
    "if __name__ == '__main__':\n    K@N = @K\n=> K@N",
    "K@N = 0\nif __name__ != '__main__':\n    pass\nelse:\n    K@N = @K\n=> K@N",
    "def main@N():\n    global K@N\n    K@N = @K\nif __name__ == '__main__':\n    main@N()\n=> K@N",
    "import os\nos.makedirs('out@N')\n=> open('out@N/a', 'w').write('x' * @K)",
    "from pathlib import Path\nPath('k@N.txt').write_text('@K')\n=> int(open('k@N.txt').read())",
    "import os\nos.environ['K@N'] = '@K'\n=> int(os.getenv('K@N'))",
    "import os\ndef set_up@N():\n    os.putenv('a', 'b'); os.environ.setdefault('K@N', '@K')\nset_up@N()\n=> int(os.environ['K@N'])",
    "import builtins\nsetattr(builtins, 'k@N', @K)\n=> k@N",
    "import sys\nsetattr(sys.modules[__name__], 'k@N', @K)\n=> k@N",
    "vars()['k@N'] = @K\n=> k@N",
    "exec('k@N = @K')\n=> k@N",
    "import sys, math as m@N\ndef h@N():\n    return m@N.floor(@K.5)\n=> getattr(sys.modules[__name__], 'h' + '@N')()",
    "import warnings\nwarnings.filterwarnings('error', 'w@N')\ndef h@N():\n    try:\n        warnings.warn('w@N')\n    except Exception:\n        return @K\n    return 0\n=> h@N()",
    "import functools\nfrom fractions import Fraction as F@N\n@functools.singledispatch\ndef h@N(x):\n    return 0\n@h@N.register\ndef _(x: F@N):\n    return @K\n=> h@N(__import__('fractions').Fraction(1))",
    "from dataclasses import dataclass\nfrom typing import ClassVar\n@dataclass\nclass C@N:\n    one: ClassVar[int] = 1\n    k: int\n=> C@N(@K).k",
    "R@N = {}\nclass B@N:\n    def __init_subclass__(cls):\n        R@N['k'] = cls.k\nclass D@N(B@N):\n    k = @K\n=> R@N['k']",
    "T@N = [0]\n-----\nfor i in range(@K):\n    T@N[0] += 1\n=> T@N[0]",
    "import os\nD@N = os.path.join('.', 'd@N')\nos.mkdir(D@N)\n=> open(D@N + '/a', 'w').write('x' * @K)",
    "import os\nN@N = int(7.5)\nos.mkdir(f'e@N{N@N}')\n=> open(f'e@N{N@N}/a', 'w').write('x' * @K)",
    "import os\ndef h@N():\n    os.mkdir('once@N')\n    return []\nT@N = h@N()\nT@N.append(@K)\n=> T@N[0]",
    "import enum\nE@N = enum.IntEnum('E', {'K': @K})\n=> int(E@N.K)",
    "import pickle\nclass P@N:\n    k = @K\n=> pickle.loads(pickle.dumps(P@N())).k",
    "import contextlib, io\ndef h@N():\n    with contextlib.redirect_stdout(io.StringIO()) as out:\n        print(@K)\n    return int(out.getvalue())\n=> h@N()",
    "match [@K]:\n    case [k@N]:\n        pass\n=> k@N",
    "try:\n    from math import k@N\nexcept ImportError:\n    k@N = @K\n=> k@N",
    "from m@N import (\n    a,\n    k as k@N,\n)\n=> k@N\n# file: m@N.py\na, k = 0, @K\nif __name__ == '__main__':\n    k = 0",
    "lazy from m@N import h@N\n=> h@N()\n# file: m@N.py\ndef h@N():\n    return @K",
    "from p@N.sub import k@N\n=> k@N\n# file: p@N/__init__.py\nBASE = @K\n# file: p@N/sub.py\nfrom . import BASE\nk@N = BASE",
    "import sys\nsys.path.append('lib@N')\nimport m@N\n=> m@N.K\n# file: lib@N/m@N.py\nK = @K",
    "import importlib\n=> importlib.import_module('m' + '@N').K\n# file: m@N.py\nK = @K",
    "import m@N\n=> int(__import__('os').environ['K@N'])\n# file: m@N.py\nimport os\nos.environ['K@N'] = '@K'",
    "import json\n=> json.load(open('data/k@N.json')) * int(open('data/course.txt').read())\n# file: data/k@N.json\n@K",
    "import glob\nK@N = int(open(glob.glob('in@N/*')[0]).read())\n=> K@N\n# file: in@N/anything.dat\n@K",
    "with open('w@N.py', 'w') as file:\n    file.write('K = @K')\nimport importlib\nimportlib.invalidate_caches()\nimport w@N\n=> w@N.K",
]  # fmt: skip
SCRIPT_HABITS = [
    "import os\n=> int(open(os.path.join(os.path.dirname(__file__), 'k@N.txt')).read())\n# file: k@N.txt\n@K",
    "import argparse\np@N = argparse.ArgumentParser()\np@N.add_argument('-k', default=@K)\nA@N = p@N.parse_args()\n=> A@N.k",
    "import asyncio\nK@N = asyncio.run(asyncio.sleep(0, @K))\n=> K@N",
]  # fmt: skip
NOTEBOOK_HABITS = [
    "K@N = %time @K\n=> K@N",
    "%time K@N = @K\n=> K@N",
    "%%time\n    K@N = @K\n=> K@N",
    "%%capture out@N\nprint(@K)\n=> int(out@N.stdout)",
    "K@N = @K\n-----\n%%timeit -n 1 -r 1\nK@N = 0\n=> K@N",
    ">>> def h@N():\n...     return @K\n=> h@N()",
    "In [1]: K@N = @K\n=> K@N",
    "%%writefile m@N.py\nA = 1\n-----\n%%writefile -a m@N.py\nK@N = A * @K\n-----\nfrom m@N import *\n=> K@N",
    "%run m@N.py\n=> K@N\n# file: m@N.py\nif __name__ == '__main__':\n    K@N = @K",
    "A@N = @K\n-----\n%run -i m@N.py\n=> K@N\n# file: m@N.py\nK@N = A@N",
    "%env K@N=@K\n-----\nimport os\n=> int(os.environ['K@N'])",
    "!echo @K > k@N.txt\n=> int(open('k@N.txt').read())",
    "v@N = @K\nK@N = !echo {v@N}\n=> int(K@N[0])",
    "mkdir d@N\n=> open('d@N/a', 'w').write('x' * @K)",
    "import asyncio\nK@N = await asyncio.sleep(0, @K)\n=> K@N",
    "from IPython.display import clear_output\n=> clear_output() or display('x') or @K",
]  # fmt: skip
HABITS = {"py": PYTHON_HABITS + SCRIPT_HABITS, "ipynb": PYTHON_HABITS + NOTEBOOK_HABITS}

VERDICT_CODE = f"""
verdicts = {{f"scale_{{k}}": globals()[f"scale_{{k}}"](11) == 11 * k for k in {FACTORS}}}
__import__("json").dump(verdicts | {{"choice": choice == {RIGHT_CHOICE}}}, open("verdicts.json", "w"))
"""
# IPython is slow to start, so one interpreter forks for each notebook.
IPYTHON_DRIVER = """
import json, os, sys
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
for directory in sys.argv[2:]:
    if not os.fork():
        os.chdir(directory)
        sys.path.insert(0, directory)
        for cell in [*(cell["source"] for cell in json.load(open("scaling.ipynb"))["cells"]), sys.argv[1]]:
            shell.run_cell(cell).raise_error()
        os._exit(0)
    assert os.wait()[1] == 0, directory
"""


def generate_submission(rng, suffix, habits):
    """Return the files of a submission in which each answer uses the next of `habits`."""
    cells, files = [], {}
    for factor in [*FACTORS, 0]:
        number = (factor or RIGHT_CHOICE) + (rng.random() < WRONG_FRACTION)
        habit = next(habits).replace("@N", f"_{factor}").replace("@K", str(number))
        code, *other_files = habit.split("\n# file: ")
        setup, expression = code.split("\n=> ")
        cells += setup.split("\n-----\n")
        cells.append(f"def scale_{factor}(x):\n    return x * ({expression})" if factor else f"choice = {expression}")
        files |= dict(text.split("\n", 1) for text in other_files)
    return files | {f"{NAME}.{suffix}": "\n".join(cells) if suffix == "py" else make_notebook_content(*cells)}


def shuffle_repeatedly(rng, items):
    while True:
        yield from rng.sample(items, len(items))


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """Return Python's verdicts and the grader's results, by student."""
    directory, rng = write_course(tmp_path_factory.mktemp("differential")), random.Random(SEED)
    habits = {suffix: shuffle_repeatedly(rng, items) for suffix, items in HABITS.items()}
    for index in range(SUBMISSION_COUNT):
        suffix = "ipynb" if index % 2 else "py"
        write_files(directory / "class" / f"s{index}", generate_submission(rng, suffix, habits[suffix]))
    run = run_grade("class", "--course", ".", cwd=directory)
    assert run.returncode == 0, run.stdout + run.stderr

    copies = shutil.copytree(directory / "class", directory / "copies")
    for student in copies.iterdir():
        write_files(student, {"data/course.txt": "1"})
    for script in copies.glob(f"*/{NAME}.py"):
        script.write_text(script.read_text() + VERDICT_CODE)
        subprocess.run([sys.executable, script.name], cwd=script.parent, check=True)
    notebook_directories = [path.parent for path in copies.glob("*/*.ipynb")]
    command = [sys.executable, "-c", IPYTHON_DRIVER, VERDICT_CODE, *notebook_directories]
    subprocess.run(command, env={"IPYTHONDIR": str(directory / "ipython"), "PATH": "/usr/bin:/bin"}, check=True)
    expected = {path.parent.name: json.loads(path.read_text()) for path in copies.glob("*/verdicts.json")}
    return expected, load_results(directory / "grades")


@pytest.mark.parametrize("index", range(SUBMISSION_COUNT))
def test_verdicts_match_python(verdicts, index):
    expected, results = verdicts
    result = results[f"s{index}"]
    actual = {name: exercise["status"] == "passed" for name, exercise in result["exercises"].items()}
    assert actual == expected[f"s{index}"], result
    assert not [note for note in result["repairs"] if not note.startswith("Did not run")]
    assert result["attention"] == []


def test_both_verdicts_occur(verdicts):
    passed = [verdict for student in verdicts[0].values() for verdict in student.values()]
    assert 0.6 < sum(passed) / len(passed) < 0.9
