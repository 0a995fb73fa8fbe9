"""Further analyses of a fit, one route for each entry of `tierfit.analyses`."""
