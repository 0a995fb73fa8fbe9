"""Requests and results of the analyses that follow a fit. Nothing here imports the numerics."""
