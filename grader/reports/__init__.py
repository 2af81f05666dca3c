"""Render results as HTML, CSV, JSON and terminal text."""
