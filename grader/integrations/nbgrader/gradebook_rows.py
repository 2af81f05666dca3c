"""Buffered access to the tables of nbgrader's gradebook.

nbgrader's own methods load and commit one object at a time, which costs more than grading does.
"""

from collections import defaultdict
from typing import Any

from nbgrader.api import Base, Gradebook, Student, new_uuid
from sqlalchemy import bindparam, insert, select, update

type Row = dict[str, Any]


class GradebookRows:
    def __init__(self, gradebook: Gradebook) -> None:
        self._engine = gradebook.engine
        self._new_rows: dict[Any, list[Row]] = defaultdict(list)  # by table
        self._changes: dict[tuple[Any, tuple[str, ...]], list[Row]] = defaultdict(list)  # by table and columns
        self._student_ids: dict[str, set[str]] = defaultdict(set)  # by their case-folded form
        for row in self.select_rows(Student):
            self._student_ids[row["id"].casefold()].add(row["id"])

    def find_student_ids(self, student: str) -> set[str]:
        """Return the stored and queued student ids that equal `student`, ignoring case."""
        return set(self._student_ids[student.casefold()])

    def add_student(self, student: str) -> None:
        self.write_row(Student, None, id=student)
        self._student_ids[student.casefold()].add(student)

    def select_rows(self, model: Any, **allowed_values: list[str]) -> list[Row]:
        """Return the stored rows of the ORM class `model` in which each named column has one of the allowed values."""
        table = model.__table__
        conditions = [table.c[column].in_(values) for column, values in allowed_values.items()]
        with self._engine.connect() as connection:
            return [dict(row) for row in connection.execute(select(table).where(*conditions)).mappings()]

    def write_row(self, model: Any, stored_row: Row | None, **values: Any) -> Row:
        """Queue a new row, or the changes to `stored_row`, and return the row as it will be.

        Only changed columns are written, so a mark that is entered in the formgrader meanwhile is kept.
        """
        if stored_row is None:
            row = {"id": new_uuid(), **values}
            self._new_rows[model.__table__].append(row)
            return row
        if changes := {column: value for column, value in values.items() if stored_row[column] != value}:
            self._changes[model.__table__, tuple(changes)].append({"row_id": stored_row["id"], **changes})
        return stored_row | changes

    def commit(self) -> None:
        """Write everything that is queued, in one short transaction."""
        with self._engine.begin() as connection:
            for table in Base.metadata.sorted_tables:  # referenced tables first
                if rows := self._new_rows.pop(table, None):
                    connection.execute(insert(table), rows)
            for (table, _), rows in self._changes.items():
                connection.execute(update(table).where(table.c.id == bindparam("row_id")), rows)
        self._changes.clear()
