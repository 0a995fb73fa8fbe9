"""Plots drawn from results alone, so that a process without the estimators can serve them."""
