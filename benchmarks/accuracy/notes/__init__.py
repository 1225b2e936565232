"""Measures checking statements against whole notes."""
