"""Evaluate one submission against one assignment. Every verdict is reached here, in a trusted process."""
