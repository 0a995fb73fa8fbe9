"""Monte Carlo and power studies, which run in chunks, and closed-form power."""
