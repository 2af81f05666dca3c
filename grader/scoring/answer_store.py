"""The answers that `grade` extracts for `grade mark`. Every run rebuilds them, so they are not user data."""

from pathlib import Path

import msgspec
from msgspec import Struct

from grader.exceptions import InputError
from grader.models.answers import Part, Question
from grader.utils.files import write_atomically

ANSWERS_DIRECTORY = ".answers"
_INDEX_FILE = "index"


class Response(Struct, array_like=True):
    """Which answer one student gave."""

    student: str
    name: str
    digest: str
    source_digest: str = ""


class QuestionResponses(Struct):
    question: Question
    responses: list[Response] = []  # of the students whose answer needs a mark


class AnswerIndex(Struct):
    questions: list[QuestionResponses]
    submissions_path: str  # relative to the output directory
    assignment_names: tuple[str, ...]  # the values of --assignment


class AnswerStore:
    """An index, and one file for each distinct answer, so that no run holds a whole class's figures in memory."""

    def __init__(self, output_directory: Path) -> None:
        self._directory = output_directory / ANSWERS_DIRECTORY

    def write_answer(self, digest: str, parts: list[Part]) -> None:
        write_atomically(self._directory / digest, msgspec.msgpack.encode(parts))

    def read_answer(self, digest: str) -> list[Part]:
        return self._read_file(digest, list[Part])

    def write_index(self, index: AnswerIndex) -> None:
        """Replace the index, and delete the answers that it does not refer to."""
        if index.questions:
            write_atomically(self._directory / _INDEX_FILE, msgspec.msgpack.encode(index))
        digests = {response.digest for entry in index.questions for response in entry.responses}
        for path in self._directory.glob("*"):
            if path.name not in digests and not (index.questions and path.name == _INDEX_FILE):
                path.unlink()

    def read_index(self) -> AnswerIndex:
        return self._read_file(_INDEX_FILE, AnswerIndex)

    def _read_file[T](self, name: str, type: type[T]) -> T:
        try:
            return msgspec.msgpack.decode((self._directory / name).read_bytes(), type=type)
        except FileNotFoundError, msgspec.DecodeError:
            raise InputError(
                f"{self._directory.parent} holds no current answers to mark. Run `grade SUBMISSIONS` on an assignment "
                "with manually marked questions, and then `grade mark` on its output directory. For an nbgrader "
                "course directory, give the course itself."
            ) from None
