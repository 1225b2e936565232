"""This package writes docs/train/results.md from the records in results/."""
