"""Refusals of a design that cannot be estimated, or only with too much work."""
