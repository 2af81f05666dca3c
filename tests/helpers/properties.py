"""Settings that make property-based tests repeatable and quick."""

from hypothesis import settings

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
