"""Assemble the graded file and the student's other files into one Source.

Python's import system decides, inside the sandbox, what is imported. The guess that is made here from the text only
ranks the candidate files, and chooses the modules that are analysed and quoted like the graded file.
"""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import PurePosixPath

from grader.exceptions import UnreadableFileError
from grader.isolation.limits import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILE_COUNT
from grader.models.source import Cell, Source
from grader.models.submission import File
from grader.parsing.definitions import find_defined_names, find_implemented_names

MAX_HELPER_MODULE_COUNT = 50
MAX_ATTACHMENT_COUNT = MAX_SCRATCH_FILE_COUNT // 4  # their directories count too, and the answers need room
MAX_ATTACHMENT_BYTES = MAX_SCRATCH_BYTES // 2  # in all

_DOCUMENT_SUFFIXES = {".pdf", ".html", ".doc", ".docx", ".odt", ".rtf", ".pptx", ".ipynb"}
_ONLY_IMPORTS = re.compile(r"(?:\s*+(?:import [\w.]+(?: as \w+)?|from [\w.]+ import .*|[#%].*)(?:\n|\Z))++\s*")
# A line of code that mentions importing, with its continuation lines.
_LOADING_LINE = re.compile(
    r"^[^\n#]*?(?:\bimport(?:\b|_)|%run\b|run_line_magic)(?:\([^()]{0,5000}+\)|\\\n|[^\n#])*+", re.MULTILINE
)


@dataclass(eq=False)
class CodeFile:
    """A submitted script or notebook that has been split into cells."""

    file: File
    attempt_index: int
    code: list[Cell]
    prose: list[Cell]
    helpers: list[CodeFile] = field(default_factory=list)  # set by `link_helpers`

    @cached_property
    def name(self) -> PurePosixPath:
        return PurePosixPath(self.file.name)

    @cached_property
    def module(self) -> str:
        return self.name.parent.name if self.name.name == "__init__.py" else self.name.name.partition(".")[0]

    @cached_property
    def defined_names(self) -> set[str]:
        return set(find_defined_names(self.code + self.prose))

    @cached_property
    def implemented_names(self) -> set[str]:
        return find_implemented_names(self.code + self.prose)

    @cached_property
    def imported_names(self) -> set[str]:
        """Every word of the lines that may load another file."""
        lines = (line for cell in self.code for line in _LOADING_LINE.findall(cell.text))
        return set(re.findall(r"\w+|\*", " ".join(lines)))

    def find_answers(self, exercises: Collection[str]) -> set[str]:
        """Return the `exercises` that the file implements or imports from a helper."""
        imported = {
            name for helper in self.helpers for name in helper.implemented_names if self.imported_names & {name, "*"}
        }
        return (self.implemented_names | imported).intersection(exercises)


def link_helpers(code_files: list[CodeFile]) -> None:
    """Set each file's `helpers` to the files of the same attempt that it imports, directly or indirectly."""
    modules: dict[tuple[int, str], list[CodeFile]] = {}
    for code_file in code_files:
        if code_file.name.suffix.lower() in (".py", ".ipynb"):
            modules.setdefault((code_file.attempt_index, code_file.module), []).append(code_file)

    @cache
    def find_imports(importer: CodeFile) -> list[CodeFile]:
        suffixes = (".py", ".ipynb") if "ipynb" in importer.imported_names else (".py",)  # as in `%run util.ipynb`
        found = []
        for word in sorted(importer.imported_names):
            matches = modules.get((importer.attempt_index, word), [])[:MAX_HELPER_MODULE_COUNT]
            if matches := [other for other in matches if other.name.suffix.lower() in suffixes]:
                found.append(max(matches, key=lambda other: other.name.parent == importer.name.parent))
        return found[:MAX_HELPER_MODULE_COUNT]

    for code_file in code_files:
        found = [code_file]
        for importer in found:
            new_helpers = [helper for helper in find_imports(importer) if helper not in found]
            found += new_helpers[: MAX_HELPER_MODULE_COUNT - len(found)]
            if len(found) == MAX_HELPER_MODULE_COUNT:
                break
        code_file.helpers = found[1:]


def assemble_source(main: CodeFile, exercises: Collection[str], files: Sequence[File]) -> tuple[Source, list[str]]:
    """Return the Source of `main`, whose attempt consists of `files`, and a description of each repair."""
    cells, repairs = _include_text_cells(main, exercises)
    directory = main.name.parent
    for helper in main.helpers:
        path = helper.name.relative_to(directory) if helper.name.is_relative_to(directory) else helper.name
        module = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
        cells += [cell._replace(module=module) for cell in helper.code]
    if len(files) > 1:
        cells += _read_attachments(main, files, repairs)
    # Paths become relative to the deepest directory that contains every file.
    root = posixpath.commonpath(
        [directory.as_posix().lstrip("/"), *(posixpath.dirname(c.file).lstrip("/") for c in cells)]
    )
    if root:
        cells = [cell._replace(file=cell.file.lstrip("/").removeprefix(f"{root}/")) for cell in cells]
    return tuple(cells), repairs


def _read_attachments(main: CodeFile, files: Sequence[File], repairs: list[str]) -> list[Cell]:
    """Return the other files that the code may open, within the limits. Those that it names come first."""
    code = "\n".join(cell.text for code_file in (main, *main.helpers) for cell in code_file.code)
    quoted_names = set(re.split(r"""['"/\\\n]""", code))
    helper_files = {helper.file for helper in main.helpers}
    ranked_files = []
    for file in files:
        path = PurePosixPath(file.name)
        is_named = path.name in quoted_names
        is_nearby = path.is_relative_to(main.name.parent) and path.suffix.lower() not in _DOCUMENT_SUFFIXES
        if file not in helper_files and (is_named or is_nearby):
            ranked_files.append((not is_named, len(path.parts), file))
    attachments, remaining_bytes = [], MAX_ATTACHMENT_BYTES
    for is_unnamed, _, file in sorted(ranked_files, key=lambda entry: entry[:2])[:MAX_ATTACHMENT_COUNT]:
        try:
            content = file.read()
        except UnreadableFileError:
            continue
        if len(content) <= remaining_bytes:
            remaining_bytes -= len(content)
            attachments.append(Cell(file.name, 0, "", content=content))
        elif not is_unnamed:
            repairs.append(f"{file.name} was left out: the files exceed {MAX_ATTACHMENT_BYTES // 10**6} MB in all.")
    return attachments


def _include_text_cells(main: CodeFile, exercises: Collection[str]) -> tuple[list[Cell], list[str]]:
    """Return the code cells plus any text cells that hold imports or missing answers, and the repairs."""
    answers = [cell for cell in main.prose if not find_defined_names([cell]).keys().isdisjoint(exercises)]
    missing = set(exercises) - find_implemented_names(main.code) if answers else set()
    answers = [cell for cell in answers if find_implemented_names([cell]) & missing]
    imports = [cell for cell in main.prose if _ONLY_IMPORTS.fullmatch(cell.text) and _LOADING_LINE.search(cell.text)]
    if not answers and not imports:
        return list(main.code), []
    repairs = [f"Cell {cell.number} is a text cell but holds code, so it was run." for cell in imports + answers]
    answers = [cell._replace(text=re.sub(r"(?m)^```.*", "", cell.text)) for cell in answers]
    # They precede the other answers, so that those override any stale definition in a text cell.
    index = next(
        (index for index, cell in enumerate(main.code) if find_defined_names([cell]).keys() & {*exercises}),
        len(main.code),
    )
    return imports + main.code[:index] + answers + main.code[index:], repairs
