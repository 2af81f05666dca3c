"""The messages that cross the sandbox boundary, and their encoding."""
