"""Bootstraps of a fit, which run in chunks."""
