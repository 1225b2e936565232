"""Finds a terminology's concepts in text."""
