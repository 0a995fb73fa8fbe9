"""Further tests of the coefficients, and their sizes on common scales."""
