"""Discover each student's files and select the ones to grade. No student code is parsed or run here."""
