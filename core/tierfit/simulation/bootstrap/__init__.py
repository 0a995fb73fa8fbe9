"""Bootstraps of a fit, in one go or in chunks that give the same numbers."""

from tierfit.simulation.bootstrap.run import bootstrap, chunk_size, merge, plan, run_chunk

__all__ = ["bootstrap", "chunk_size", "merge", "plan", "run_chunk"]
