"""Stage 5: build the matrices.

`predictors` gives the columns of X, and `groupings` joins those of each Z to its groups and finds
how the groups nest. The other modules add what only some models have, such as `weights`.
"""
