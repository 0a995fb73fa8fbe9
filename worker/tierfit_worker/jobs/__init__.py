"""Jobs: their life cycle, their kinds, and how one is run."""
