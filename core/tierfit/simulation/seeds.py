"""One random stream for each replicate, so that results never depend on how work is divided."""

import secrets

import numpy as np


def generator(seed: int, cell: int, replicate: int, inner: int = 0) -> np.random.Generator:
    """Return a replicate's random generator.

    The same four numbers always give the same stream, and any others an independent one.
    """
    sequence = np.random.SeedSequence(seed, spawn_key=(cell, replicate, inner))
    return np.random.Generator(np.random.PCG64(sequence))


def fresh_seed() -> int:
    """Return a new seed, which is short enough to copy and exact in JavaScript."""
    return secrets.randbits(31)
