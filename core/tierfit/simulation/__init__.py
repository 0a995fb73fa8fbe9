"""Bootstraps, and Monte Carlo and power studies."""
