"""Makes `pytest` show your progress and the next thing to fix. There is no need to read or change this file."""

import ast
import importlib.util
import json
import os
import sys
import types
from pathlib import Path

import pytest
from checker import CheckResult, CheckStatus, SelfChecker, StudentCode, TimeLimitError, format_traceback, limit_cpu_time

DIRECTORY = Path(__file__).parent
MAX_SHOWN_LINE_COUNT = 40  # of what one exercise prints

checker = SelfChecker(**json.loads((DIRECTORY / "checker.json").read_text("utf-8")))
notes = []  # errors in the student's top-level code
printed = []  # what the student's code printed


class Script:
    """The student's file, run one statement at a time so that an error does not hide the later answers."""

    def __init__(self, path):
        self.path = path
        spec = importlib.util.spec_from_file_location(path.stem, path)
        self.module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
        self.namespace = vars(self.module)
        self.errors = {}  # by each name that the failed statement would have bound
        self.reused_names = {}  # the lines that bind each name, if a later one replaces a function or an answer
        self._binding_lines = {}
        self._lines = path.read_text("utf-8-sig", errors="replace").split("\n")

    def run(self):
        """Raises SyntaxError if the file cannot be parsed."""
        source = "\n".join(self._lines)
        future_flags = compile(source, self.path, "exec").co_flags
        for statement in ast.parse(source).body:
            is_import = isinstance(statement, ast.Import | ast.ImportFrom)
            before = dict(self.namespace)
            try:
                with limit_cpu_time(float("inf") if is_import else checker.time_limit_seconds):
                    exec(compile(ast.Module([statement], []), self.path, "exec", future_flags), self.namespace)
            except (Exception, SystemExit, TimeLimitError) as error:
                self._record_error(statement, error)
            self._record_bindings(statement, before)

    def _record_error(self, statement, error):
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        message = format_traceback(error)
        if isinstance(error, TimeLimitError):
            message += f": stopped after {checker.time_limit_seconds:g} s. Look for a loop that never ends."
        is_consequence = isinstance(error, NotImplementedError) or any(
            node.id in self.errors or self.namespace.get(node.id, True) is None
            for node in names
            if isinstance(node.ctx, ast.Load)
        )
        if not is_consequence:  # of an unwritten answer or of an earlier error
            notes.append(f"This code in {self.path.name} fails:\n{message}")
        self.errors |= {node.id: message for node in names if isinstance(node.ctx, ast.Store)}

    def _record_bindings(self, statement, before):
        for name, value in self.namespace.items():
            if name in before and before[name] is value:
                continue
            lines = self._binding_lines.setdefault(name, [])
            is_later_cell = lines and any(text.startswith("# %%") for text in self._lines[lines[-1] : statement.lineno])
            is_definition = isinstance(before.get(name), types.FunctionType | type)
            lines.append(statement.lineno)
            if is_definition or (is_later_cell and name in checker.exercises and before.get(name) is not None):
                self.reused_names[name] = lines

    def explain_result(self, name, result):
        """Return `result` with any cause that only the whole file shows."""
        status, message = result
        variables = checker.exercises.get(name, {}).get("defaults", {}).get("variables", [name])
        errors = [self.errors[key] for key in variables if key in self.errors and self.namespace.get(key) is None]
        if errors:
            status, message = CheckStatus.WRONG, f"The line that computes it fails:\n{errors[0]}"
        if status is not CheckStatus.PASSED:
            for key in [name, *StudentCode(self.namespace).find_used_names(self.namespace.get(name))]:
                if lines := self.reused_names.get(key):
                    notes.append(
                        f"`{key}` is defined on lines {', '.join(map(str, lines))}, and Python keeps only the last. "
                        "Rename or delete the others."
                    )
        return CheckResult(status, message)


def pytest_configure(config):
    os.environ.setdefault("MPLBACKEND", "Agg")  # a plot window would stop the checks
    if config.option.tbstyle == "auto":
        config.option.tbstyle = "no"


@pytest.fixture(scope="module")
def script(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(DIRECTORY)
        patch.syspath_prepend(DIRECTORY)
        for name in checker.modules:  # another assignment may have a module with this name
            sys.modules.pop(name, None)
        script = Script(request.path.with_name(request.path.name.removeprefix("test_")))
        try:
            script.run()
        except SyntaxError as error:
            notes.append(f"Python cannot read {script.path.name}, so nothing is checked:\n{format_traceback(error)}")
            pytest.fail(notes[-1], pytrace=False)
        yield script


@pytest.fixture
def check(script, request):
    def check_answer(name, *examples, **options):
        if name in checker.exercises and request.node.name != f"test_{name}":
            return  # the lesson checks several exercises in one cell, and each has a test of its own
        result = checker.check_answer(script.namespace, name, examples, options)
        result = checker.results[name] = script.explain_result(name, result)
        if not result.status.is_finished:
            pytest.fail(result.message or "Not started.", pytrace=False)

    return check_answer


def pytest_runtest_logreport(report):
    if report.when == "teardown" and (lines := (report.capstdout + report.capstderr).splitlines()):
        if len(lines) > MAX_SHOWN_LINE_COUNT:
            half = MAX_SHOWN_LINE_COUNT // 2
            lines[half:-half] = [f"[{len(lines) - 2 * half} more lines: run `pytest -s` to see them]"]
        printed.extend(lines)


def pytest_terminal_summary(terminalreporter):
    if not checker.results and not notes:
        return
    terminalreporter.reportchars = ""
    write_line = terminalreporter.line
    if printed:
        terminalreporter.section("printed by your code", "-")
        write_line("\n".join(printed))
    terminalreporter.section(DIRECTORY.name)
    for name, (status, _) in checker.results.items():
        is_wrong = status in (CheckStatus.WRONG, CheckStatus.TIMEOUT)
        write_line(f"  {status.value:14} {name}", green=status is CheckStatus.PASSED, red=is_wrong)
    for note in dict.fromkeys(notes):
        write_line(f"\n{note}", yellow=True)
    if checker.results:
        write_line(f"\n{format_progress()}")


def format_progress():
    statuses = [status for status, _ in checker.results.values()]
    lines = [f"{statuses.count(CheckStatus.PASSED)} of {len(statuses)} look good."]
    if answered_count := statuses.count(CheckStatus.ANSWERED):
        lines[0] += f" {answered_count} more answered: whether they are right is checked only after you hand in."
    unfinished = {name: result for name, result in checker.results.items() if not result.status.is_finished}
    if unfinished:
        name = min(unfinished, key=lambda name: unfinished[name].status is CheckStatus.NOT_STARTED)
        timeouts = [other for other, result in unfinished.items() if result.status is CheckStatus.TIMEOUT]
        if timeouts and timeouts[0] != name:  # it slows down every run
            lines.append(f"`{timeouts[0]}` may have an endless loop: run `pytest -k {timeouts[0]}` to see where.")
        lines.append(f"Next: {name}. {unfinished[name].message or 'It is not started.'}")
    else:
        lines.append("Grading uses other inputs.")
    return "\n".join(lines)
