"""Match the rows of a gradebook with the submissions of a batch. An ambiguous match is no match."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from grader.exceptions import InputError
from grader.integrations.lms.base import (
    GROUP_WORDS,
    GradebookSheet,
    RowMatches,
    StudentRow,
    compute_name_key,
    match_ids,
)
from grader.integrations.lms.platforms import get_platform
from grader.models.submission import Submission, SubmissionBatch
from grader.utils.spreadsheets import normalize_text


class MatchResult(NamedTuple):
    matches: RowMatches
    lone_members: set[StudentRow]  # matched with what may be the work of a group whose other members are unknown


def match_rows(gradebook: GradebookSheet, batch: SubmissionBatch) -> MatchResult:
    """Match individuals first, and then groups by any column that holds their names."""
    platform = get_platform(batch.layout)
    if batch.layout in gradebook.layouts:
        candidates = gradebook.match_download(batch.submissions)
        individuals = {
            row: submission for row, submission in candidates.items() if gradebook.is_own_submission(row, submission)
        }
    elif platform and platform.has_internal_ids:
        raise InputError(
            f"{gradebook.table.path} is {gradebook.description}, but the download is from {batch.layout}, whose ids "
            "only its own gradebook has. Use that one, or take the scores from grades.csv."
        )
    else:
        candidates = individuals = _match_any_id(gradebook, batch.submissions)
    matched_ids = {submission.student for submission in individuals.values()}
    groups = _match_groups(
        gradebook, [submission for submission in batch.submissions if submission.student not in matched_ids]
    )
    lone_members = {
        row: submission
        for row, submission in candidates.items()
        if row not in individuals and row not in groups and gradebook.is_member(row, submission)
    }
    return MatchResult(groups | lone_members | individuals, set(lone_members))


def _match_any_id(gradebook: GradebookSheet, submissions: Sequence[Submission]) -> RowMatches:
    """Match on the column of logins, student numbers or addresses that fits best."""
    matches_by_column = {
        index: match_ids({row: row.row.cells[index].removeprefix("#") for row in gradebook.students}, submissions)
        for index in gradebook.id_columns
    }
    matches = _select_best_column(gradebook, matches_by_column, "ids")
    # A batch can mix kinds of id. Other columns add only non-numeric ids, because numbers coincide by accident.
    matched_ids = {submission.student for submission in matches.values()}
    for other_matches in matches_by_column.values():
        for row, submission in other_matches.items():
            if row not in matches and submission.student not in matched_ids and not submission.student.isdigit():
                matches[row] = submission
                matched_ids.add(submission.student)
    return matches


def _match_groups(gradebook: GradebookSheet, submissions: Sequence[Submission]) -> RowMatches:
    """Match each submission with the rows of all the members of the group that it is named after."""
    if not submissions:
        return {}
    matches_by_column = {}
    for index, title in enumerate(gradebook.titles):
        is_group_title = re.search(GROUP_WORDS, title)
        rows_by_group = defaultdict(list)
        for student in gradebook.students:
            # A number is a group's name only under a title that says so. Elsewhere it is an id or a grade.
            if (cell := student.row.cells[index]) and (is_group_title or any(map(str.isalpha, cell))):
                rows_by_group[cell].append(student)
        # Under any other title, a column holds groups only if its values repeat and are not parts of students' names.
        has_repeats = any(len(rows) > 1 for rows in rows_by_group.values())
        has_names = all(cell in rows[0].name for cell, rows in rows_by_group.items())
        if is_group_title or (has_repeats and not has_names):
            matches_by_column[index] = _match_group_names(rows_by_group, submissions)
    return _select_best_column(gradebook, matches_by_column, "groups")


def _match_group_names(rows_by_group: dict[str, list[StudentRow]], submissions: Sequence[Submission]) -> RowMatches:
    matches: RowMatches = {}
    for compute_key in compute_name_key, normalize_text:  # the second tells "Group 1.1" from "Group 11"
        groups_by_key = defaultdict(list)
        for group in rows_by_group:
            groups_by_key[compute_key(group)].append(group)
        pairs = []
        for submission in submissions:
            name = submission.name or submission.student
            # Brightspace appends the name of the member who submitted.
            groups = groups_by_key[compute_key(name)] or groups_by_key[compute_key(name.rpartition(" - ")[0])]
            if len(groups) == 1 and compute_key(groups[0]):
                pairs.append((groups[0], submission))
        submission_counts = Counter(group for group, _ in pairs)
        matches |= {
            row: submission
            for group, submission in pairs
            if submission_counts[group] == 1
            for row in rows_by_group[group]
        }
    return matches


def _select_best_column(gradebook: GradebookSheet, matches_by_column: dict[int, RowMatches], noun: str) -> RowMatches:
    """Return the matches of the column that finds the most submissions. Raise InputError for a conflicting tie."""
    counts = {
        index: len({submission.student for submission in matches.values()})
        for index, matches in matches_by_column.items()
    }
    best_count = max(counts.values(), default=0)
    best_columns = [index for index, count in counts.items() if count == best_count]
    if not best_count:
        return {}
    first, *others = best_columns
    matches = matches_by_column[first]
    matched_ids = {submission.student for submission in matches.values()}
    for other in others:
        if any(
            matches.get(row) is not submission and submission.student in matched_ids
            for row, submission in matches_by_column[other].items()
        ):
            header = gradebook.table.header
            raise InputError(
                f"{gradebook.table.path} has the download's {noun} in both '{header[first]}' and '{header[other]}', "
                "for different students. Clear the column that does not apply."
            )
    return dict(matches)
