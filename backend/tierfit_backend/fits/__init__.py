"""Fits: queueing a model on a data set and showing its result."""
