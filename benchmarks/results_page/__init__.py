"""This package writes docs/results.md from the records in results/."""
