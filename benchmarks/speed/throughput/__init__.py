"""This package is `make bench`, which times training and prediction against other libraries."""
