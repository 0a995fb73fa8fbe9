"""Checks of a fitted model: residuals, influence, collinearity and assumptions."""
