"""Write the files that an instructor uploads to a learning platform."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.integrations.lms.feedback_archive import write_feedback_archive
from grader.integrations.lms.gradebook import LmsGradebook
from grader.models.results import GradingReport
from grader.models.submission import SubmissionBatch
from grader.pipeline.sinks import GradedSubmission, ResultSink


@dataclass
class UploadWriter(ResultSink):
    """Writes the filled gradebook, if one was given, and the feedback archive, if the platform accepts one."""

    batch: SubmissionBatch
    gradebook: LmsGradebook | None
    output_directory: Path
    assignment_names: Sequence[str]

    def add(self, graded: GradedSubmission) -> None:
        if self.gradebook and graded.result.student not in self.gradebook.matched_ids:
            graded.result.attention.append("Not in the upload: no row of the gradebook matches with certainty.")

    def finish(self, report: GradingReport) -> list[str]:
        results, directory = report.submissions, self.output_directory
        notes = self.gradebook.write_upload(results, directory, self.assignment_names) if self.gradebook else []
        return notes + write_feedback_archive(self.batch, self.gradebook, results, directory)
