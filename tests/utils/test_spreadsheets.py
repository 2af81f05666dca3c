import csv
import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from helpers.properties import seeded
from hypothesis import given
from hypothesis import strategies as st

from grader.exceptions import InputError
from grader.utils.files import build_zip
from grader.utils.spreadsheets import StudentIndex, parse_number, read_sheet


@pytest.fixture(scope="module")
def read_content(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheets") / "sheet.csv"

    def read_content(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(path, lambda cells, _: "id" in cells and "note" in cells, "id and note")

    return read_content


@pytest.mark.parametrize(
    "text",
    [
        'id,note\n007,"a, b"\n',
        "\ufeffid;note\r\n007;a, b\r\n",
        "id\tnote\r007\ta, b",
        'Marks, spring; draft\n\n id , note ,,\n,,,\n 007\xa0, "a, b" ,,\n\n',
        "sep=;\nid;note\n007;a, b\n",
        ',id,note\n,007,"a, b"\n',
    ],
)
def test_delimiters_titles_and_margins(read_content, text):
    sheet = read_content(text)
    assert (sheet.header, [row.cells for row in sheet.rows]) == (["id", "note"], [["007", "a, b"]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x05\x06" + bytes(18), "neither CSV nor .xlsx"),
        (b"PK\x03\x04\x00\x00", "CSV UTF-8"),
        ("", "no header row. Expected id and note"),
        ("id,note\n\n1,7,5\n", "row 3: '5' is beyond the last column"),
        ('id,note\n1,"a\n2,b\n', "row 2: a quotation mark"),
    ],
)
def test_a_bad_sheet_names_the_cause(read_content, content, message):
    with pytest.raises(InputError, match=message):
        read_content(content)


@pytest.mark.parametrize(
    ("text", "number"),
    [("7", 7), ("+7,5", 7.5), ("−2.5", -2.5), (",5", 0.5), ("0.125", 0.125), ("1.2340", 1.234), ("７", 7)]
    + [("1,55E+01", 15.5), ("1,000.50", 1000.5), ("1.000,50", 1000.5), ("1\xa0000,50", 1000.5)],
)
def test_numbers(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize("text", ["1.234", "1,234", "nan", "inf", "1e999", "1_0", "50%", "1,2,3", "", "9" * 400])
def test_invalid_and_ambiguous_numbers_are_rejected(text):
    with pytest.raises(ValueError, match="ambiguous" if len(text) == 5 and text.endswith("234") else "not a number"):
        parse_number(text)


def test_ids_survive_a_spreadsheet():
    index = StudentIndex(["007", "08", "8", "009", "09", "Ann"])
    assert [index.find(cell) for cell in ("7", "8", "9", "ANN", "")] == [["007"], ["8"], ["009", "09"], ["Ann"], []]
    assert [index.find(cell) for cell in ("7.0", "7,00", "'007", "7.5")] == [["007"], ["007"], ["007"], []]


@seeded
@given(st.integers(-(10**7), 10**7), st.sampled_from(".,"))
def test_hundredths_are_read_back(hundredths, separator):
    assert parse_number(f"{hundredths / 100:.2f}".replace(".", separator)) == hundredths / 100


@seeded
@given(st.lists(st.text('ab7 ,;\t"\n王').map(str.strip), max_size=5), st.sampled_from(",;\t"))
def test_cells_are_read_back(read_content, notes, delimiter):
    rows, text = [["1", note] for note in notes], io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["id", "note"], *rows])
    assert [row.cells for row in read_content(text.getvalue()).rows] == rows


@seeded
@given(st.binary() | st.text('a,;"\r\n\0 ').map(str.encode))
def test_any_bytes_give_a_sheet_or_a_message(read_content, tail):
    try:
        assert all(len(row.cells) == 2 for row in read_content(b"id,note\n" + tail).rows)
    except InputError as error:
        assert "sheet.csv" in str(error)


@pytest.mark.parametrize(
    ("encoding", "note"),
    [
        ("cp1252", "José Núñez – doctor’s note"),
        ("cp1252", "spät"),
        ("gbk", "迟交已批准"),
        ("big5", "許功蓋病假"),
        ("cp932", "病欠のため"),
        ("cp949", "김민수 병가"),
        ("cp1251", "Иванов, болезнь"),
        ("utf-16", "王小明"),
        ("utf-8-sig", "王小明"),
    ],
)
def test_excel_encodings(read_content, encoding, note):
    data = f"id\tnote\r\n1\t{note}\r\n".encode(encoding)
    sheet = read_content(data)
    assert sheet.rows[0].cells == ["1", note]
    assert f"id\tnote\r\n1\t{note}\r\n".encode(sheet.encoding) == data


def build_workbook(**worksheets):
    workbook = openpyxl.Workbook()
    for title, rows in worksheets.items():
        worksheet = workbook.create_sheet(title)
        for row in rows:
            worksheet.append(row)
    return workbook


def serialize_workbook(workbook):
    workbook.save(data := io.BytesIO())
    return data.getvalue()


def test_workbook_cells_keep_their_meaning(read_content):
    values = [4821.0, 1.234, 0.1 + 0.2, date(2027, 3, 8), datetime(2027, 3, 8, 12, 30), " a ", None, 0.85]
    workbook = build_workbook(marks=[["Title"], [], ["id", "note"], *([1, value] for value in values)])
    workbook["marks"]["B11"].number_format = "0%"
    sheet = read_content(serialize_workbook(workbook))
    expected = ["4821", "1.2340", "0.3", "2027-03-08", "2027-03-08 12:30:00", "a", "", "85%"]
    assert [row.cells[1] for row in sheet.rows] == expected
    assert (sheet.rows[1].number, sheet.get_number(sheet.rows[1], 1)) == (5, 1.234)


def test_a_table_on_two_visible_worksheets_is_ambiguous(read_content):
    workbook = build_workbook(old=[["id", "note"], [1, "a"]], new=[["id", "note"], [1, "b"]])
    with pytest.raises(InputError, match="several worksheets: old, new"):
        read_content(serialize_workbook(workbook))
    workbook["old"].sheet_state = "hidden"
    assert read_content(serialize_workbook(workbook)).rows[0].cells == ["1", "b"]


def test_a_formula_without_a_saved_value_is_not_an_empty_cell(read_content):
    workbook = openpyxl.Workbook()
    for row in ["id", "note"], ["1", "=1+1"], ["2", "=T(0)"]:
        workbook.active.append(row)
    workbook.save(data := io.BytesIO())
    with zipfile.ZipFile(data) as archive:  # give B3 the saved value "", as Excel would
        entries = {name: archive.read(name).replace(b'r="B3"', b'r="B3" t="str"') for name in archive.namelist()}
    sheet = read_content(build_zip(entries))
    assert sheet.rows[1].cells == ["2", ""]
    with pytest.raises(InputError, match="row 2: .* has no saved value"):
        sheet.get_number(sheet.rows[0], 1)
