"""Apply the scoring policy to each result, before any sink stores it."""

from grader.models.results import GradingReport
from grader.pipeline.batch_survey import BatchSurvey
from grader.pipeline.sinks import GradedSubmission, ResultSink
from grader.scoring.policy import ScoringPolicy


class ScoreAdjuster(ResultSink):
    """Turns each raw score into the final score."""

    def __init__(self, policy: ScoringPolicy) -> None:
        self._policy = policy

    def add(self, graded: GradedSubmission) -> None:
        self._policy.apply(graded.result)

    def finish(self, report: GradingReport) -> list[str]:
        return self._policy.build_notes(BatchSurvey.from_results(report.submissions).main_assignments)
