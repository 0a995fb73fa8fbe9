"""Monte Carlo and power studies. `plan`, `merge` and `presets` load no compiled code."""
