"""Locate a student's answers to the manually marked questions of a lesson."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from grader.course.assignment import Assignment
from grader.course.exercises import ManualQuestion
from grader.course.handout import build_handout_cells
from grader.course.stubs import CODE_PLACEHOLDER, TEXT_PLACEHOLDER, build_stub
from grader.models.source import Cell
from grader.parsing.definitions import find_defined_names
from grader.parsing.documents import Block

# The text of ManualQuestion.start_marker and end_marker, whether or not the emphasis survived.
_MARKER = re.compile(r"\*{0,2}(?:Your answer to `(?P<start>\w++)`:|End of your answer to `\w++`\.?)\*{0,2}")
_PLACEHOLDER_LINE = re.compile(rf"(?m)^[# ]*(?:{TEXT_PLACEHOLDER}|{CODE_PLACEHOLDER}) *$\n?")
_MISSING_MARKERS_NOTE = "The lines that delimit this answer were removed. This is all that the student added."
_MISPLACED_NOTE = "The answer cell is untouched, but the student added this elsewhere."


class AnswerLocation(NamedTuple):
    indices: list[int]  # of the answer's blocks; empty if the question is untouched
    note: str = ""  # for the marker, if the answer is not where the handout asks for it


class AnswerLocator:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment, self._questions = assignment, assignment.manual_questions
        self._stub_lines = {
            name: _count_lines([build_stub(question, assignment.cells)]) for name, question in self._questions.items()
        }
        script_texts, notebook_texts = (
            [_MARKER.sub("", cell.text) for cell in build_handout_cells(assignment, handout_format)]
            for handout_format in ("script", "notebook")
        )
        self._handout_line_counts = _count_lines(script_texts) | _count_lines(notebook_texts)
        self._handout_cells = [_count_lines([text]) for text in script_texts + notebook_texts]

    def locate_answers(self, file_blocks: list[Block]) -> tuple[list[Block], dict[str, AnswerLocation]]:
        """Return `file_blocks` split at the markers, and the location of each answer among the split blocks."""
        blocks, regions = _split_at_markers(file_blocks)
        blocks = [block._replace(text=_PLACEHOLDER_LINE.sub("", block.text)) for block in blocks]
        for name in self._questions.keys() - regions.keys():
            if tagged := [range(i, i + 1) for i, block in enumerate(blocks) if f"manual-{name}" in block.tags]:
                regions[name] = tagged
        answered = {index for ranges in regions.values() for region in ranges for index in region}
        # Lines are counted, because an answer such as "no" may repeat a line of its question.
        added_lines = _count_lines(block.text for block in blocks) - self._handout_line_counts
        locations = {}
        for name, question in self._questions.items():
            indices = [index for region in regions.get(name, ()) for index in region if blocks[index].text.strip()]
            if _count_lines(blocks[index].text for index in indices).keys() - self._stub_lines[name]:
                locations[name] = AnswerLocation(indices)
                continue
            # Before an answer counts as untouched, look for it wherever else the student may have put it.
            candidates = _list_candidates(regions, name, len(blocks)) if name in regions else range(len(blocks))
            indices = [
                index
                for index in candidates
                if index not in answered
                and self._is_added(blocks[index], question, added_lines)
                and not (name in regions and self._is_autograded(blocks[index]))
            ]
            locations[name] = AnswerLocation(indices, _MISPLACED_NOTE if name in regions else _MISSING_MARKERS_NOTE)
        return blocks, locations

    def _is_autograded(self, block: Block) -> bool:
        names = () if block.is_prose else find_defined_names([Cell("", 0, block.text)])
        return any(name in self._assignment.exercises for name in names)

    def _is_added(self, block: Block, question: ManualQuestion, added_lines: Counter[str]) -> bool:
        """Return whether `block` has one of `added_lines` that could answer `question`."""
        if question.is_code == block.is_prose and (question.is_code or block.number):
            return False
        is_comment_only = not (question.is_code or block.is_prose)  # in a script, any comment can be prose
        texts = re.findall(r"(?m)^#.*", block.text) if is_comment_only else [block.text]
        return bool(_count_lines(texts) & added_lines) and _count_lines([block.text]) not in self._handout_cells


def _list_candidates(regions: dict[str, list[range]], name: str, block_count: int) -> list[int]:
    """Return the indexes of the blocks from the question `name` to the next question, and after the last question."""
    all_regions = [region for ranges in regions.values() for region in ranges]
    indices = set(range(max(region.stop for region in all_regions), block_count))
    for region in regions[name]:
        next_start = min((other.start for other in all_regions if other.start > region.start), default=block_count)
        indices.update(range(max(region.start - 1, 0), next_start))
    return sorted(indices)


def _split_at_markers(file_blocks: list[Block]) -> tuple[list[Block], dict[str, list[range]]]:
    """Return the blocks without the markers, and for each question the ranges of blocks between its two markers."""
    blocks: list[Block] = []
    regions: dict[str, list[range]] = {}
    open_name, start_index = None, 0
    for block in file_blocks:
        position = 0
        for marker in _MARKER.finditer(block.text):
            blocks.append(_slice_block(block, position, marker.start()))
            if open_name and not marker["start"]:
                regions.setdefault(open_name, []).append(range(start_index, len(blocks)))
            open_name, start_index, position = marker["start"], len(blocks), marker.end()
        blocks.append(_slice_block(block, position, len(block.text)))
    return blocks, regions


def _slice_block(block: Block, start: int, end: int) -> Block:
    text = block.text[start:end]
    if not block.number:  # a marker in a script is inside a comment, which the cut must neither open nor close
        text = "#" + text if start and not text.startswith("\n") else text
        text = re.sub(r"(?:^|\n)# ?\Z", "", text)
    return block._replace(text=text)


def _count_lines(texts: Iterable[str]) -> Counter[str]:
    """Count the non-empty lines of `texts`, without whitespace and comment prefixes."""
    return Counter(filter(None, ("".join(line.split()).lstrip("#") for text in texts for line in text.split("\n"))))
