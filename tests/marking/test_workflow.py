"""From `grade` through `grade mark` in a real browser to totals, pages and uploads."""

import csv
import json
import shutil
import signal
from urllib.error import HTTPError

import psutil
import pytest
from helpers.overfitting_course import EXAMPLE, PLOT, MarkingClient, make_notebook, make_script, run_marking_server
from helpers.support import load_results, run_grade, write_files
from playwright.sync_api import expect, sync_playwright

WHY, CURVES = "overfitting/why", "overfitting/error_curves"
SHARED_ANSWER = r"It fits the noise: $\frac{1}{N}$"
ACTIVE_ANSWER = "<script>window.hasRun = 1</script><img src=x onerror='window.hasRun = 1'>\n\n![](drawing.svg)"
ACTIVE_SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>top.hasRun = 1</script></svg>'
GRADEBOOK = "Student,ID,SIS User ID,SIS Login ID,Section,HW (7)\nPoints Possible,,,,,10\n" + "".join(
    f"{name},{number},,{name},A,\n" for number, name in enumerate(["ann", "bob", "cai", "dev", "eve"], 1)
)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("marking")
    saved_plot = (
        "import matplotlib, style\nmatplotlib.use('Agg')\nplt.plot(np.loadtxt('y.txt'))\nplt.savefig('a')\nplt.close()"
    )
    files = {
        "class/ann/overfitting.ipynb": make_notebook(why=SHARED_ANSWER, error_curves=PLOT),
        "class/bob/overfitting.py": make_script(why=SHARED_ANSWER + " \n", error_curves=PLOT),
        "class/cai/overfitting.ipynb": make_notebook(why=ACTIVE_ANSWER, error_curves=saved_plot),
        "class/cai/drawing.svg": ACTIVE_SVG,
        "class/cai/style.py": "WIDTH = 2",
        "class/cai/y.txt": "1 2",
        "class/dev/overfitting.py": make_script(),
        "class/eve/overfitting.py": make_script(why="No idea.", error_curves=f"open({str(directory / 'book.csv')!r})"),
        "book.csv": GRADEBOOK,
    }
    write_files(directory, files)
    return directory, run_grade("class", "--course", EXAMPLE, "--gradebook", "book.csv", cwd=directory)


@pytest.fixture
def directory(first_run, tmp_path):
    """A copy of the graded class, at the same depth, so that its relative path to the course holds."""
    return shutil.copytree(first_run[0], tmp_path, dirs_exist_ok=True)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        expect.set_options(timeout=60_000)
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def read_upload(directory):
    rows = csv.reader((directory / "grades/upload.csv").read_text("utf-8-sig").splitlines())
    return {row[0]: float(row[-1]) for row in list(rows)[2:]}


def open_page(browser, server, question_id):
    page = browser.new_page()
    page.goto(f"{server.url}#{question_id}")
    expect(page.locator("#comment")).to_be_enabled()
    return page


def press_keys(page, *keys):
    for key in keys:
        expect(page.locator("#comment")).to_be_enabled()
        page.keyboard.press(key)
    expect(page.locator("#save-status")).to_have_text("Saved")


def test_unmarked_work_has_a_null_score_and_is_not_uploaded(first_run):
    directory, run = first_run
    results = load_results(directory / "grades")
    assert run.returncode == 1 and "Waiting for manual marks (4)" in run.stdout, run.stdout + run.stderr
    assert [results["ann"][key] for key in ("score", "status", "automatic_score")] == [None, "unmarked", 4]
    assert (results["dev"]["score"], results["dev"]["exercises"]["why"]["status"]) == (4, "not_attempted")
    assert read_upload(directory) == {"dev": 4} and results["ann"]["repairs"] == []
    assert "That is not a zero" in (directory / "grades/feedback/ann/overfitting.html").read_text()


def test_figures_are_drawn_in_the_sandbox(directory):
    with run_marking_server(directory / "grades") as server:
        answers = server.get_answers(CURVES)
        pages = {student: server.request(f"answers/{answer['digest']}") for student, answer in answers.items()}
        assert "data:image/png" in server.request(f"question?id={CURVES}")["model_answer"]
    assert answers["ann"]["count"] == 2 and "dev" not in answers
    assert pages["ann"].count("data:image/png") == pages["cai"].count("data:image/png") == 1
    assert "PermissionError" in pages["eve"]


def test_keys_mark_the_class_and_a_rubric_edit_rescores_it(directory, browser):
    with run_marking_server(directory / "grades") as server:
        page = open_page(browser, server, WHY)
        expect(page.locator("#answer mfrac")).to_be_visible()
        assert "ann" not in page.locator("#student").inner_text()
        page.check("#show-names")
        expect(page.locator("#authors")).to_have_text("ann, bob")
        press_keys(page, "c")
        page.keyboard.type("See 1 and 2")
        press_keys(page, "Escape", "2", "0", "0")
        expect(page.locator("#progress-text")).to_have_text("4 of 4 students marked")
        assert page.evaluate("window.hasRun") is None

        page.locator(".edit").nth(1).click()
        page.fill("#item-deduction", "0,5")
        page.keyboard.press("Enter")
        expect(page.locator(".toggle").nth(1)).to_contain_text("0.5")
        expect(page.locator("#next-question")).to_be_visible()
        press_keys(page, "Enter")
        expect(page.locator("#answer img")).to_be_visible()
        press_keys(page, "Shift+Digit2", "Enter", "1", "1")
        server.process.send_signal(signal.SIGINT)
        assert "ann, overfitting: not graded -> 8.5" in server.process.communicate()[0]
    assert read_upload(directory) == {"ann": 8.5, "bob": 8.5, "cai": 6, "dev": 4, "eve": 6}
    feedback = (directory / "grades/feedback/bob/overfitting.html").read_text()
    assert all(text in feedback for text in ("Partly correct (-0.5)", "See 1 and 2", "It fits the noise"))


def test_second_tab_cannot_overwrite_a_mark_unseen(directory, browser):
    with run_marking_server(directory / "grades") as server:
        page = open_page(browser, server, WHY)
        server.set_mark(WHY, "ann", items=[1])
        press_keys(page, "3")
        expect(page.locator("#error")).to_contain_text("marked in another tab")
        press_keys(page, "s", "1", ",", "5", "Enter")
        points = [answer["points"] for answer in server.get_answers(WHY).values()]
    assert points == [4, 4, 1.5, None]


def test_marks_survive_a_kill_and_a_regrade_and_changed_answers_are_flagged(directory):
    with run_marking_server(directory / "grades") as server:
        for question_id in WHY, CURVES:
            server.set_mark(question_id, "ann", items=[1])
    (directory / "grades/.cache.sqlite").unlink()
    files = {
        "class/bob/overfitting.py": make_script(why="Changed.", error_curves=PLOT),
        "changes.csv": "student,exercise,score,add,reason\neve,why,3,,\neve,error_curves,0,,\neve,,,1,bonus",
    }
    write_files(directory, files)
    run = run_grade("class", "--adjustments", "changes.csv", cwd=directory)
    assert "bob, overfitting: The answer to `why` has changed since it was given 4/4" in run.stdout
    assert read_upload(directory) == {"ann": 10, "dev": 4, "eve": 8}
    assert load_results(directory / "grades")["eve"]["status"] == "graded"
    with run_marking_server(directory / "grades") as server:
        answers = server.get_answers(WHY)
    assert answers["bob"]["previous"]["points"] == 4 and "eve" not in answers


def test_server_is_local_and_rejects_invalid_requests(directory):
    with run_marking_server(directory / "grades") as server:
        connections = psutil.Process(server.process.pid).net_connections()
        assert {connection.laddr.ip for connection in connections} == {"127.0.0.1"}
        without_token = MarkingClient(None, server.url.rsplit("/", 2)[0] + "/")
        for expected_status, send_request in [
            (403, lambda: without_token.request("questions")),
            (400, lambda: server.set_mark(WHY, "ann", score=5)),
            (400, lambda: server.set_mark(WHY, "ann", score="all")),
            (409, lambda: server.set_mark(WHY, "ann", items=[99])),
        ]:
            with pytest.raises(HTTPError) as caught:
                send_request()
            caught.value.close()
            assert caught.value.code == expected_status
    assert not (directory / "grades/marks.json").exists()


@pytest.mark.parametrize("content", ["{", json.dumps({"format": 2, "assignments": {}})])
def test_damaged_marks_file_is_reported_and_kept(directory, content):
    write_files(directory, {"grades/marks.json": content})
    for command in "class", "mark":
        run = run_grade(command, cwd=directory)
        assert run.returncode == 2 and "marks.json is not a marks file of format 1" in run.stderr
    assert (directory / "grades/marks.json").read_text() == content
