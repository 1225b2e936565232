"""These programs measure biomtdnn. Run one as `python -m benchmarks.FOLDER.NAME`; see scripts/README.md."""
