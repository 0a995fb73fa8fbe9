"""Storage, the life cycle of jobs, and the two runners that carry them out."""
