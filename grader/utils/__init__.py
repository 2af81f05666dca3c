"""Helpers that know nothing about grading."""
