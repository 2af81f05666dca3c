"""The options of `grade PATH` that determine final scores and uploads."""

from dataclasses import dataclass
from pathlib import Path

from grader.exceptions import InputError


@dataclass(frozen=True)
class ScoringOptions:
    """Command-line values, as given. The output directory remembers them for each assignment."""

    course: Path | None = None
    due: str | None = None
    late_penalty: float | None = None
    adjustments: Path | None = None
    gradebook: Path | None = None
    column: str | None = None
    names: tuple[str, ...] = ()  # the values of --assignment

    @property
    def sheets(self) -> list[Path]:
        return [sheet for sheet in (self.adjustments, self.gradebook) if sheet]

    def check_column(self) -> None:
        """Raise InputError if there is a `column` but no `gradebook`."""
        if self.column and not self.gradebook:
            raise InputError("--column needs the sheet that it is in. Add --gradebook SHEET.")
