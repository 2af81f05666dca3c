"""Compute how late a submission is, and deduct the penalty."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import Self

from grader.exceptions import InputError
from grader.models.results import SubmissionResult
from grader.scoring.options import ScoringOptions
from grader.utils.dates import format_time, parse_date
from grader.utils.text import format_count

EXTREME_ZONES = timezone(timedelta(hours=-12)), timezone(timedelta(hours=14))


@dataclass(frozen=True)
class Deadline:
    """A due date and its penalty. The machine's time zone is never used, so every machine gives the same score."""

    due: datetime | None = None
    percent_per_day: float | None = None  # of the maximum score, for each started day

    @classmethod
    def parse(cls, options: ScoringOptions) -> Self:
        try:
            due = None if options.due is None else parse_date(options.due)
        except ValueError as error:
            raise InputError(f"--due: {error}.") from None
        if options.late_penalty is not None and not 0 <= options.late_penalty <= 100:
            raise InputError(f"--late-penalty is {options.late_penalty:g}. Give a percentage from 0 to 100.")
        if options.late_penalty is not None and due is None:
            raise InputError("--late-penalty needs a due date. Add --due, as in --due '2027-03-05 23:59'.")
        return cls(due, options.late_penalty)

    def find_zone_ambiguity(self, submitted: datetime) -> str:
        """Return a message if only one of `due` and `submitted` has a zone and the penalty depends on the other's."""
        if self.due is None or bool(self.due.tzinfo) == bool(submitted.tzinfo):
            return ""
        day_counts = {count_late_days(submitted, self.due, zone) for zone in EXTREME_ZONES}
        if self.percent_per_day is None:
            is_ambiguous = len(set(map(bool, day_counts))) > 1
        else:
            is_ambiguous = len({min(100, count * self.percent_per_day) for count in day_counts}) > 1
        if not is_ambiguous:
            return ""
        message = f"The time zone decides how late the work submitted at {format_time(submitted)} is"
        local_due = format_time(self.due.replace(tzinfo=None))
        if self.due.tzinfo:
            return f"{message}, and the download has none. Give --due in the platform's local time, without a zone."
        return (
            f"{message}, and the due date has none. Add your offset or zone name, as in --due '{local_due} -05:00' or "
            f"--due '{local_due} America/New_York'."
        )

    def apply(self, result: SubmissionResult, batch_has_times: bool) -> None:
        """Deduct the penalty from `result.score`. If the penalty is unknown, flag the result instead."""
        if self.due is None or result.submitted is None:
            if result.marked_late:
                cause = "there is no --due" if result.submitted else "the download does not say by how much"
                result.attention.append(f"Marked late, but {cause}: no late penalty was applied.")
            elif self.due and batch_has_times and result.status != "unreadable":
                result.attention.append("The submission has no time: no late penalty was applied.")
            return
        if ambiguity := self.find_zone_ambiguity(result.submitted):
            result.attention.append(f"{ambiguity} No late penalty was applied.")
            return
        day_count = count_late_days(result.submitted, self.due)
        if not day_count or result.status == "unmarked":  # the penalty applies once the marks are complete
            return
        has_zones = result.submitted.tzinfo and self.due.tzinfo
        submitted = result.submitted.astimezone(self.due.tzinfo) if has_zones else result.submitted
        lateness = (
            f"{format_count(day_count, 'day')} late (submitted {format_time(submitted)}, due {format_time(self.due)})"
        )
        if self.percent_per_day is None or result.score is None:
            result.attention.append(f"{lateness}. No late penalty was applied.")
            return
        penalty = min(result.score, result.max_score * day_count * self.percent_per_day / 100)
        result.score = round(result.score - penalty, 6)
        if penalty and not result.score:
            result.attention.append(f"The late penalty took every point: {lateness}. Is the due date right?")
        result.adjustments.append(
            f"{lateness}: {penalty:g} deducted, at {self.percent_per_day:g}% of the maximum a day."
        )


def count_late_days(submitted: datetime, due: datetime, default_zone: timezone = UTC) -> int:
    """Return the number of started 24-hour periods after the minute of `due`. Naive times are in `default_zone`."""
    submitted, due = (
        time.replace(second=0, microsecond=0, tzinfo=time.tzinfo or default_zone).astimezone(UTC)
        for time in (submitted, due)
    )
    return max(0, math.ceil((submitted - due) / timedelta(days=1)))
