"""The rules for accepting an answer. They need only numpy, and are copied into the handout for students' own checks."""

from grader.checks.case import Case
from grader.checks.self_check import check

__all__ = ["Case", "check"]
