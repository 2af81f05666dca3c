"""The supported learning platforms."""

from grader.integrations.lms.base import Platform
from grader.integrations.lms.blackboard import BLACKBOARD, BlackboardGradebook
from grader.integrations.lms.brightspace import BRIGHTSPACE, BrightspaceGradebook
from grader.integrations.lms.canvas import CANVAS, NTU_COOL, CanvasGradebook
from grader.integrations.lms.gradescope import GRADESCOPE
from grader.integrations.lms.moodle import MOODLE, MoodleWorksheet
from grader.models.submission import Layout

# Both are tried in order, so the loosest pattern comes last.
PLATFORMS = GRADESCOPE, MOODLE, BRIGHTSPACE, BLACKBOARD, NTU_COOL, CANVAS
GRADEBOOK_TYPES = BlackboardGradebook, BrightspaceGradebook, CanvasGradebook, MoodleWorksheet


def get_platform(layout: Layout) -> Platform | None:
    return next((platform for platform in PLATFORMS if platform.layout is layout), None)
