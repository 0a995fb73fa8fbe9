"""Degrees of freedom, and the default's wider errors, for any spelling of a model."""
