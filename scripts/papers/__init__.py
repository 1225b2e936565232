"""The runs behind both papers' tables, and the tables themselves, for `paper_tables.py`."""
