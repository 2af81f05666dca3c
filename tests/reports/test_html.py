import html
import os
import re
import shutil

import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from grader.models.edits import EditKind
from grader.models.results import ExerciseResult, FileRecord, GradingReport, SubmissionResult
from grader.models.source import Cell, Excerpt
from grader.reports.code_listing import render_listing
from grader.reports.html import get_feedback_path, render_feedback_page, render_report_page
from grader.utils.files import write_atomically

MARKUP = "<b>李</b> & <img src=x>"
HINT = "Your gradient is N times too large: `E_in` is a mean."
PASSED = ExerciseResult("predict", 5, 5, "passed", "")
WRONG = ExerciseResult("gradient", 2.5, 5, "wrong", f"{HINT}\n  call:     f(`{MARKUP}`, {'1' * 200})", HINT)
SUSPECT = replace(
    WRONG, mistake="", suspect_line="return -g", suspect_location="cell 4, line 2", suspect_edit=EditKind.SIGN
)
BROKEN = ExerciseResult("gradient", None, 5, "grader_error", "")


def make_result(student="ada", score=7.5, **changes):
    plain = SubmissionResult(
        student=student, assignment="linreg", score=score, max_score=10, status="graded", raw_score=score
    )
    return replace(plain, **{"exercises": [PASSED, WRONG], **changes})


def render_report(*submissions, files=()):
    return render_report_page(GradingReport(layout="plain", submissions=list(submissions), files=list(files)))


def extract_text(page):
    return " ".join(re.sub(r"<[^>]*>", "", page.partition("<main>")[2].partition("<script>")[0]).split())


def make_code(**texts):
    return {name: [Excerpt(Cell("work.ipynb", 4, text), 1, text)] for name, text in texts.items()}


def test_feedback_path_stays_in_feedback_directory():
    assert get_feedback_path(make_result()) == "feedback/ada/linreg.html"
    assert re.fullmatch(r"feedback/[^./][^/]*/linreg\.html", get_feedback_path(make_result("../../ada")))


def test_feedback_lists_failed_exercises_first():
    page = render_feedback_page(make_result(), make_code(gradient="return a < b"))
    assert "<code>E_in</code>" in page
    assert re.search(
        r"7.5 / 10.*gradient partly right · 2.5 / 5.*return a &lt; b.*predict passed · 5 / 5", extract_text(page)
    )


def test_feedback_shows_adjustments_and_repairs_but_not_attention():
    late = make_result(
        score=6, raw_score=7.5, adjustments=["A day late."], repairs=["Renamed."], attention=["Private."]
    )
    page = render_feedback_page(late, {})
    assert "earned 7.5 points. The final score is 6. A day late. About your file: Renamed." in extract_text(page)
    assert "Private" not in page


def test_null_score_is_not_text_or_averaged_as_zero():
    ungraded = make_result(score=None, status="grader_error", exercises=[PASSED, BROKEN])
    text = extract_text(render_feedback_page(ungraded, {}))
    assert "Score: not graded" in text and "0 /" not in text and "Needs work" not in text
    assert "0 of 1 submission graded" in extract_text(render_report(ungraded))
    text = extract_text(render_report(ungraded, make_result("bo", 10, exercises=[replace(PASSED, name="gradient")])))
    assert "Not graded. No reason was recorded. ada" in text
    assert "Median 10, mean 10" in text and "gradient100%" in text


def test_report_orders_attention_by_urgency_and_causes_by_frequency():
    common = [make_result(f"s{number}", attention=["Common."]) for number in range(300)]
    rare = make_result("bo", attention=["Rare."], exercises=[replace(WRONG, mistake="Wrong sign.")])
    unread = make_result("cy", None, status="unreadable", attention=["Unreadable."], exercises=[])
    files = [FileRecord("old.py", "bo", "superseded", "a newer one exists"), FileRecord("new.py", "bo", "graded")]
    text = extract_text(render_report(rare, *common, unread, files=files))
    assert re.search(r"302 students Not graded. Unreadable. cy Rare. bo Common. Show the 300 students", text)
    assert re.search(r"300 students in gradient.*1 student in gradientWrong sign. bo.*1 file not graded.*old.py", text)
    assert "new.py" not in text


def test_report_groups_failures_by_cause():
    crashed = replace(WRONG, status="crashed", mistake="", exception="IndexError")
    exercises = [SUSPECT, SUSPECT, replace(SUSPECT, suspect_line=MARKUP), crashed, *[replace(WRONG, mistake="")] * 5]
    page = render_report(*(make_result(f"s{index}", exercises=[item]) for index, item in enumerate(exercises)))
    assert re.search(
        r"3 students in gradientOne small edit fixes it: a sign. return -g × 2 &lt;b&gt;.*"
        r"1 student in gradientIt raises IndexError. s3 5 students in gradientNo cause was found",
        extract_text(page),
    )


def test_call_of_several_lines_is_shown_verbatim():
    message = "Wrong.\n  call:\n\ndef use(f):\n    return f(`1`)\nuse(f)\n\n  yours:    1\n  expected: 2"
    page = render_feedback_page(make_result(exercises=[replace(WRONG, message=message)]), {})
    lines = ["call:", "  def use(f):", "      return f(`1`)", "  use(f)", "yours:    1", "expected: 2"]
    assert re.findall("<samp>(.*?)</samp>", page) == lines


def test_raising_line_is_marked_only_in_its_own_file():
    crashed = replace(WRONG, exception="IndexError", exception_location="helpers.py, line 8")
    excerpts = [Excerpt(Cell("helpers.py", 0, "", "helpers"), 7, "a\nb"), Excerpt(Cell("work.py", 0, ""), 7, "c\nd")]
    page = render_feedback_page(make_result(exercises=[crashed]), {"gradient": excerpts})
    assert re.findall(r'<mark data-line="(\d+)" data-label="(.*?)">.*?>(\w)<', page) == [
        ("8", "raises IndexError", "b")
    ]


@seeded
@given(st.lists(st.sampled_from([*"\n\n #\\'{}<&\x0c\u2028é", '"""', 'f"', "def ", "x"])).map("".join), st.booleans())
def test_listing_preserves_every_line(source, is_highlighted):
    listing = render_listing(make_code(answer=source)["answer"], {} if is_highlighted else None)
    lines = re.findall(r'<span data-line="(\d+)">(.*)\n', listing)
    expected = [(str(number), line) for number, line in enumerate(source.split("\n"), 1)]
    assert [(number, html.unescape(re.sub("<[^>]*>", "", line))) for number, line in lines] == expected


def test_report_of_empty_class():
    assert "0 submissions from 0 students" in extract_text(render_report())


@pytest.fixture
def page():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if "CI" in os.environ else pytest.skip)("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser.new_page(viewport={"width": 375, "height": 700})


def test_pages_escape_text_sort_filter_and_print_in_browser(page, tmp_path):
    hostile = make_result(
        "=李 #1?%20",
        10,
        name=MARKUP,
        exercises=[PASSED, SUSPECT],
        attention=[MARKUP + "x" * 200],
        repairs=[MARKUP],
        file="y" * 200,
    )
    results = [
        make_result("none", None),
        make_result("nine", 9),
        hostile,
        *(make_result(f"s{number}", 2) for number in range(60)),
    ]
    write_atomically(
        tmp_path / "report.html", render_report(*results, files=[FileRecord(MARKUP, MARKUP, "ignored", MARKUP)])
    )
    write_atomically(
        tmp_path / get_feedback_path(hostile),
        render_feedback_page(hostile, make_code(gradient=f"</pre>{MARKUP}" * 9 + "\nreturn -g", predict="X @ w")),
    )
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))

    def check_page():
        assert MARKUP in page.inner_text("main") and page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    page.goto((tmp_path / "report.html").as_uri())
    check_page()
    scores = page.locator(".students td:nth-child(2)")
    assert scores.count() == 50
    page.get_by_role("button", name="Score").click()
    page.get_by_role("button", name="Show all").click()
    assert scores.all_inner_texts() == ["2"] * 60 + ["9", "10", "not graded"]
    page.get_by_role("button", name="Score").click()
    assert scores.all_inner_texts()[:3] == ["10", "9", "2"]
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert scores.count() == 63
    page.get_by_role("searchbox").fill("李")
    page.locator(".students a").click()

    page.wait_for_url("**/linreg.html")
    check_page()
    assert f"f(`{MARKUP}`" in page.inner_text("samp")
    marked_line = page.locator("mark")
    assert marked_line.inner_text().strip() == "return -g"
    assert marked_line.evaluate("line => getComputedStyle(line, '::before').content") == '"2"'
    assert page.evaluate(
        "getComputedStyle(document.querySelector('mark .k')).color != getComputedStyle(document.body).color"
    )
    assert "X @ w" not in page.inner_text("main")
    page.emulate_media(media="print")
    assert "X @ w" in page.inner_text("main")
    assert len(requests) == 2 and all(url.startswith("file:") for url in requests)
    assert not errors
