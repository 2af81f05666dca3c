"""Orchestrate a grading run: select files, evaluate them in parallel, cache and write the results."""
