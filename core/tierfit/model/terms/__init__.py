"""Stage 4: code the terms.

`coded.code_terms` checks the `outcome`, and computes each predictor with `functions` and `bases`.
A `coding.Coder` turns the predictors into contrasts and products, for fixed and `random_terms`.
`factors` says which contrasts each categorical predictor gets.
"""
