"""Errors, intervals and tests of the variance components."""
