import csv
import io
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import openpyxl
import pytest
from helpers.gradebooks import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, MOODLE_GROUPS
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.exceptions import InputError
from grader.integrations.lms.gradebook import LmsGradebook
from grader.models.results import ExerciseResult, SubmissionResult
from grader.models.submission import Attempt, Layout, Submission, SubmissionBatch

GERMAN_MOODLE = """\
ID;Vollständiger Name;Matrikelnummer;Status;Punkte;Bestwertung;Änderbar;Geändert (Abgabe);Geändert (Bewertung);Kommentar
Teilnehmer/in7731;Jo;12;Entwurf (nicht abgegeben);;10,00;Ja;Montag, 1. März 2027, 18:02;-;Gut
"""


class Upload(NamedTuple):
    filename: str
    data: bytes
    summary: str
    submissions: list[Submission]

    @property
    def lines(self):
        return self.data.decode().splitlines()

    def get_grades(self, key, column):
        return {row[key]: row[column] for row in csv.DictReader(self.lines) if row[key]}


def make_result(student, score, name="", assignment="rda", status="passed"):
    exercises = [ExerciseResult("fit", score, 20, status, "")] if score is not None else []
    return SubmissionResult(
        student=student,
        name=name,
        assignment=assignment,
        score=score,
        raw_score=score,
        max_score=20,
        status="graded",
        exercises=exercises,
    )


@pytest.fixture(scope="module")
def fill_sheet(tmp_path_factory):
    directory = tmp_path_factory.mktemp("upload")

    def fill_sheet(sheet, results, layout=Layout.CANVAS, column=None, assignments=()):
        names = {result.student: result.name for result in results}
        batch = SubmissionBatch(layout, [Submission(student, name, [Attempt([])]) for student, name in names.items()])
        (directory / "sheet").write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
        lines = LmsGradebook.load(directory / "sheet", column, batch).write_upload(results, directory, assignments)
        [path] = directory.glob("upload.*")
        upload = Upload(path.name, path.read_bytes(), "\n".join(lines), batch.submissions)
        path.unlink()
        return upload

    return fill_sheet


def parse_rows(sheet):
    return list(csv.reader(io.StringIO(sheet)))


def format_rows(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def add_column(sheet, cells):
    return format_rows([*row, cell] for row, cell in zip(parse_rows(sheet), cells, strict=True))


def make_workbook(sheet):
    workbook = openpyxl.Workbook()
    for row in parse_rows(sheet):
        workbook.active.append([float(cell) if cell.replace(".", "").isdigit() else cell for cell in row])
    workbook.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("column", ["hw1", "5501", "HW1 (5501)"])
def test_canvas(fill_sheet, column):
    scores = {"4821": 15, "4822": 20, "4823": 0, "4824": 20, "4825": None, "99": 1}
    upload = fill_sheet(CANVAS, [make_result(*pair) for pair in scores.items()], column=column)
    assert upload.lines == [
        "Student,ID,SIS User ID,SIS Login ID,Section,HW1 (5501)",
        "    Points Possible,,,,,10.00",
        '"Doe, Jane",4821,0012,jdoe,A,7.50',
        '"Doe, Jane",4822,0013,jdoe2,A,10.00',
        "'=Roe(),4823,0014,roe,A,0.00",
    ]
    assert upload.summary.splitlines()[1:] == [
        "Replaces an earlier grade: Doe, Jane (4822) 3.00 -> 10.00",
        "Excused, left as they were: Poe, Ex (4824)",
        "No score for rda, left as they were: Moe, Pdf (4825)",
        "Did not submit, left as they were: Noe, Show (4826)",
        "Not on the sheet: 99",
    ]


def test_canvas_keeps_the_locale(fill_sheet):
    sheet = "\ufeffStudent;ID;Section;作業 (1)\r\nPoints Possible;;;1.000,00\r\n王小明 (WANG);4821;A;\r\n"
    upload = fill_sheet(sheet, [make_result("4821", 15, "王小明")], Layout.NTU_COOL)
    assert upload.lines == [
        "\ufeffStudent;ID;Section;作業 (1)",
        "    Points Possible;;;1.000,00",
        "王小明 (WANG);4821;A;750,00",
    ]
    assert "group" not in upload.summary


def test_canvas_upload_has_the_order_and_ids_that_the_import_needs(fill_sheet):
    results = [make_result("4821", 15)]
    resaved = format_rows(row[::-1] for row in parse_rows(CANVAS.replace("4821", "4821.0")))
    assert fill_sheet(resaved, results, column="HW1").data == fill_sheet(CANVAS, results, column="HW1").data


SHEETS = {
    "canvas": (CANVAS, Layout.CANVAS, make_result("4821", 15, "doejane"), "HW1", "4821", "7.50"),
    "moodle": (MOODLE, Layout.MOODLE, make_result("7731", 15, "José ONeil"), None, "Participant 7731", "75.00"),
    "blackboard": (BLACKBOARD, Layout.BLACKBOARD, make_result("alee", 15), None, "alee", "7.50"),
    "brightspace": (BRIGHTSPACE, Layout.BRIGHTSPACE, make_result("1", 15, "Ann Léon"), "HW1", "#0012", "7.50"),
}
RESAVES = {
    "xlsx": make_workbook,
    "cp1252": lambda sheet: sheet.encode("cp1252"),
    "reversed columns": lambda sheet: format_rows(row[::-1] for row in parse_rows(sheet)),
    "total row": lambda sheet: sheet + "Total\n",
    "title": lambda sheet: f"Spring 2027\n\n{sheet}\n,,\n",
    "upper-case header": lambda sheet: format_rows([map(str.upper, parse_rows(sheet)[0]), *parse_rows(sheet)[1:]]),
}


@pytest.mark.parametrize("resave", RESAVES)
@pytest.mark.parametrize("platform", SHEETS)
def test_a_resaved_sheet_gives_the_same_grade(fill_sheet, platform, resave):
    sheet, layout, result, column, expected_id, expected_grade = SHEETS[platform]
    upload = fill_sheet(RESAVES[resave](sheet), [result], layout, column)
    assert upload.filename == "upload.csv"
    assert {expected_id, expected_grade} <= set(parse_rows(upload.data.decode(errors="replace"))[-1])


@pytest.mark.parametrize("student", ["jdoe2", "13", "4822"])
def test_plain_directories_match_on_any_id(fill_sheet, student):
    upload = fill_sheet(CANVAS, [make_result(student, 20)], Layout.DIRECTORIES, "HW1")
    assert upload.get_grades("ID", "HW1 (5501)") == {"4822": "10.00"}


def test_a_batch_may_mix_kinds_of_id(fill_sheet):
    results = [make_result("0012", 20), make_result("0014", 10), make_result("bo@example.org", 5)]
    upload = fill_sheet(BRIGHTSPACE, results, Layout.GRADESCOPE, "HW1")
    assert upload.lines[1:] == ["#0012,#alee,10.00,#", "#0013,#broe,2.50,#", "#0014,#cpoe,5.00,#"]


@pytest.mark.parametrize(
    ("sheet", "student", "layout", "message"),
    [
        (CANVAS, "Doe, Jane", Layout.DIRECTORIES, "No student in the download"),
        (CANVAS.replace("0013", "4821"), "4821", Layout.DIRECTORIES, "both 'ID' and 'SIS User ID'"),
        (CANVAS, "4821", Layout.MOODLE, "the download is from Moodle"),
        (CANVAS, "anon_aB3dE", Layout.CANVAS, "Post the assignment's grades"),
    ],
)
def test_rows_are_never_guessed(fill_sheet, sheet, student, layout, message):
    with pytest.raises(InputError, match=message):
        fill_sheet(sheet, [make_result(student, 20)], layout, "HW1")


def test_assignments_are_summed_only_when_named(fill_sheet):
    results = [make_result(student, 20) for student in ("4821", "4822", "4823")]
    results.append(make_result("4821", 10, assignment="ols"))
    assert set(fill_sheet(CANVAS, results, column="HW1").get_grades("ID", "HW1 (5501)").values()) == {"10.00"}
    results.append(make_result("4822", 0, assignment="ols"))
    with pytest.raises(InputError, match="work on ols and rda. Name the column's with --assignment"):
        fill_sheet(CANVAS, results, column="HW1")
    upload = fill_sheet(CANVAS, results, column="HW1", assignments=["rda", "ols"])
    assert upload.get_grades("ID", "HW1 (5501)") == {"4821": "7.50", "4822": "5.00"}
    assert "No score for ols and rda, left as they were: =Roe() (4823)" in upload.summary


def test_an_untouched_lesson_from_the_handout_does_not_count(fill_sheet):
    blank = make_result("4821", 2, assignment="ols", status="not_attempted")  # with a bonus on every assignment
    assert fill_sheet(CANVAS, [make_result("4821", 20), blank], column="hw1").lines[-1].endswith(",10.00")
    assert fill_sheet(CANVAS, [blank], column="hw1").lines[-1].endswith(",1.00")


def test_canvas_group_fills_every_known_member(fill_sheet):
    results = [make_result("4821", 20, "team_3")]
    upload = fill_sheet(CANVAS, results, column="HW1")
    assert list(upload.get_grades("ID", "HW1 (5501)")) == ["4821"] and "group's work" in upload.summary
    upload = fill_sheet(
        add_column(CANVAS, ["Group", "", "", "Team 3", "Team 30", "Team 3", "", "", ""]), results, column="HW1"
    )
    assert upload.get_grades("ID", "HW1 (5501)") == {"4821": "10.00", "4823": "10.00"}
    assert "group's work" not in upload.summary


@pytest.mark.parametrize("maximum", ["100.00", "100.000", "100"])
def test_moodle(fill_sheet, maximum):
    upload = fill_sheet(MOODLE.replace("100.00", maximum), [make_result("7731", 22, "Jose ONeil")], Layout.MOODLE)
    assert upload.lines == [
        MOODLE.splitlines()[0].removesuffix(",Feedback comments"),
        f"Participant 7731,José O'Neil,jo@example.org,Submitted,100.00,{maximum},Yes,"
        '"Monday, 1 March 2027, 6:02 PM",-',
    ]
    for expected in "Cut to the maximum", "Did not submit, left as they were: Al Roe (7732)", "worksheet first":
        assert expected in upload.summary
    assert upload.submissions[0].attempts == [Attempt([], datetime(2027, 3, 1, 18, 2))]


def test_moodle_in_another_language(fill_sheet):
    upload = fill_sheet(f"Liste 1;;;\n{GERMAN_MOODLE}", [make_result("7731", 15, "Jo")], Layout.MOODLE)
    assert upload.lines == [line.rpartition(";")[0] for line in GERMAN_MOODLE.replace(";;", ";7,50;").splitlines()]
    assert upload.submissions[0].attempts == [Attempt([], datetime(2027, 3, 1, 18, 2), is_draft=True)]


def test_moodle_extension_in_another_language(fill_sheet):
    status = "Abgegeben - 2 Tage zu spät - Verlängert bis: Dienstag, 9. März 2027, 13:00"
    sheet = GERMAN_MOODLE.replace("Entwurf (nicht abgegeben)", status)
    [submission] = fill_sheet(sheet, [make_result("7731", 15, "Jo")], Layout.MOODLE).submissions
    assert (submission.extended_due, submission.attempts[0].is_draft) == (datetime(2027, 3, 9, 13), False)


@pytest.mark.parametrize(("title", "cell"), [("New deadline", "2027-03-09"), ("Extension", "2 days")])
def test_an_unknown_moodle_column_that_may_be_an_extension_is_reported(fill_sheet, title, cell):
    results = [make_result("12", 20, "Group 1")]
    assert "Not used" not in fill_sheet(MOODLE_GROUPS, results, Layout.MOODLE).summary
    upload = fill_sheet(add_column(MOODLE_GROUPS, [title, cell, "", "", ""]), results, Layout.MOODLE)
    assert f"Not used from the worksheet: '{title}'." in upload.summary


def test_moodle_extensions_and_overrides(fill_sheet):
    results = [make_result("12", 20, "Group 1"), make_result("13", 10, "Group 2"), make_result("14", 10, "Group 3")]
    due_dates = [f"{day} March 2027, 11:59 PM" for day in (5, 8, 5, 5)]
    sheet = add_column(MOODLE_GROUPS, ["Due date", *due_dates])
    sheet = sheet.replace("No submission", '"Submitted - Extension granted until: Tuesday, 9 March 2027, 1:00 PM"')
    actual = [submission.extended_due for submission in fill_sheet(sheet, results, Layout.MOODLE).submissions]
    assert actual == [None, datetime(2027, 3, 8, 23, 59), datetime(2027, 3, 9, 13)]


@pytest.mark.parametrize("title", ["Group", "Grupa"])
def test_moodle_groups_match_by_name_and_never_by_id(fill_sheet, title):
    results = [make_result("12", 20, "Group 1"), make_result("11", 10, "Group 2"), make_result("14", 5, "Group 9")]
    upload = fill_sheet(MOODLE_GROUPS.replace(",Group,", f",{title},"), results, Layout.MOODLE)
    assert upload.get_grades("Full name", "Grade") == {"Ann Lee": "10.00", "Bo Roe": "5.00", "Cy Poe": "10.00"}
    assert "Not on the sheet: Group 9 (14)" in upload.summary


def test_similar_group_names_stay_apart(fill_sheet):
    sheet = MOODLE_GROUPS.replace("Group 1", "Group 1.1").replace("Group 2", "Group 11")
    upload = fill_sheet(sheet, [make_result("1", 20, "Group 1.1"), make_result("2", 10, "Group 11")], Layout.MOODLE)
    assert upload.get_grades("Full name", "Grade") == {"Ann Lee": "10.00", "Bo Roe": "5.00", "Cy Poe": "10.00"}


@pytest.mark.parametrize("name", ["Bo Roe", "Roe Bo", "Group 2-Bo Roe", "Participant"])
def test_moodle_participants_match_by_id(fill_sheet, name):
    upload = fill_sheet(MOODLE_GROUPS, [make_result("12", 20, name)], Layout.MOODLE)
    assert upload.get_grades("Full name", "Grade") == {"Bo Roe": "10.00"}


@pytest.mark.parametrize("name", ["Team Red", "A", "1"])
def test_a_moodle_group_needs_a_group_column(fill_sheet, name):
    with pytest.raises(InputError, match="needs a Group column"):
        fill_sheet(MOODLE, [make_result("7731", 20, name)], Layout.MOODLE)


@pytest.mark.parametrize(
    ("delimiter", "encoding", "filename"), [(",", "utf-8-sig", "upload.csv"), ("\t", "utf-16", "upload.xls")]
)
def test_blackboard(fill_sheet, delimiter, encoding, filename):
    sheet = format_rows(parse_rows(BLACKBOARD), delimiter).encode(encoding)
    upload = fill_sheet(sheet, [make_result(student, 15) for student in ("alee", "broe", "cpoe")], Layout.BLACKBOARD)
    expected = (
        '"Last Name","First Name","Username","Student ID","Availability","HW1 [Total Pts: 10 Score] |664617"\r\n'
        '"Léon","Ann","alee","0012","Yes","7.50"\r\n"Roe","Bo","broe","0013","Yes","7.50"\r\n'
    )
    assert (upload.filename, upload.data) == (filename, expected.replace(",", delimiter).encode(encoding))
    assert upload.summary.splitlines()[1:] == [
        "Replaces an earlier grade: Bo Roe (broe) 4.00 -> 7.50",
        "Excused, left as they were: Cy Poe (cpoe)",
    ]


@pytest.mark.parametrize(
    ("title", "expected"),
    [("Devoir 1 [Total de points : 12,5 Note] |7", "12,50"), ("HW [Total Pts: 1,000] |7", "1000,00")],
)
def test_blackboard_in_another_language(fill_sheet, title, expected):
    sheet = f"Nom;Prénom;Nom d'utilisateur;{title}\nLee;Ann;alee;\n"
    upload = fill_sheet(sheet, [make_result("alee", 20)], Layout.BLACKBOARD)
    assert upload.lines[1] == f'"Lee";"Ann";"alee";"{expected}"'


def test_brightspace_never_guesses_between_namesakes(fill_sheet):
    results = [make_result("1", 15, "Ann Leon"), make_result("2", 20, "Roe, Bo"), make_result("3", 20, "Cy Poe")]
    upload = fill_sheet(BRIGHTSPACE, results, Layout.BRIGHTSPACE, "HW1")
    assert upload.lines == [
        "OrgDefinedId,Username,HW1 Points Grade <Numeric MaxPoints:10 Weight:4.5 Category:Homework>,"
        "End-of-Line Indicator",
        "#0012,#alee,7.50,#",
        "#0013,#broe,10.00,#",
    ]
    assert "from grades.csv: Cy Poe (0014); Cy Poe (0015)" in upload.summary
    assert "Did not submit" not in upload.summary


def test_brightspace_groups(fill_sheet):
    results = [make_result("1", 15, "Red - Ann Leon"), make_result("2", 20, "Blue - Cy Poe")]
    upload = fill_sheet(BRIGHTSPACE, results, Layout.BRIGHTSPACE, "HW1")
    assert [line.split(",")[2] for line in upload.lines[1:]] == ["7.50", "7.50", "10.00", "10.00"]


@pytest.mark.parametrize(
    ("sheet", "column", "message"),
    [
        (CANVAS, None, r"several assignments. Choose with --column: 'HW0 \(5500\)', 'HW1 \(5501\)'"),
        (CANVAS, "HW2", "no assignment 'HW2'"),
        (CANVAS.replace("10.00", "0.00"), "HW1", "row 3: the assignment is worth 0.00 points"),
        (CANVAS.replace("10.00", ""), "HW1", "no Points Possible"),
        (CANVAS.replace("10.00", "") + "Average,,,,,,8.00\n", "HW1", "no Points Possible"),
        (BLACKBOARD.splitlines()[0], None, "no students"),
        (CANVAS.replace("4822", "4821"), "HW1", "row 5: the id 4821 is also in row 4"),
        (MOODLE.replace("Maximum Grade", "Scale").replace("100.00", "Bad Good"), None, "graded in points"),
        (MOODLE.replace("Participant 7731", "?"), None, "no header row"),
        (MOODLE, "HW1", "Omit --column"),
        (GERMAN_MOODLE.replace(";;", ";Gut;"), None, "has text in 'Punkte'"),
        (BLACKBOARD.replace("10 Score", "10 Percentage"), None, "primary display to Score"),
        (BLACKBOARD.replace("Username", "Login"), None, "no column Username"),
        (BLACKBOARD, "Total", "no assignment 'Total'"),
        (BRIGHTSPACE.replace("First Name", "Notes"), "HW1", "First Name and Last Name"),
        (BRIGHTSPACE.replace(" <Numeric MaxPoints:5>", ""), "HW0", "no maximum"),
        ("name,mark\nann,1\n", None, "no header row"),
    ],
)
def test_an_invalid_sheet_names_the_cause(fill_sheet, sheet, column, message):
    with pytest.raises(InputError, match=message):
        fill_sheet(sheet, [make_result("4821", 1)], Layout.BRIGHTSPACE, column)


@seeded
@given(st.sampled_from(list(SHEETS)), st.integers(0, 400), st.integers(0, 30), st.text(',;"\n=0 ', max_size=3))
def test_a_corrupted_sheet_gives_a_message_or_a_rectangular_upload(fill_sheet, platform, start, length, inserted):
    sheet, layout, result, column, *_ = SHEETS[platform]
    with suppress(InputError):
        upload = fill_sheet(sheet[:start] + inserted + sheet[start + length :], [result], layout, column)
        assert len({len(row) for row in parse_rows(upload.data.decode())}) == 1


@pytest.mark.parametrize(("name", "encoding"), [("Ana Peña", "cp1252"), ("张伟", "gbk"), ("陳怡君", "big5")])
def test_moodle_upload_does_not_depend_on_the_guessed_encoding(fill_sheet, name, encoding):
    sheet = f"Identifier,Full name,Status,Grade,Maximum Grade\nParticipant 1,{name},Submitted for grading,,10.00\n"
    clean, legacy = (
        fill_sheet(content, [make_result("1", 10, name)], Layout.MOODLE) for content in (sheet, sheet.encode(encoding))
    )
    assert legacy.data == clean.data and clean.get_grades("Full name", "Grade") == {name: "5.00"}
    assert "does not declare its encoding" in legacy.summary and "encoding" not in clean.summary
