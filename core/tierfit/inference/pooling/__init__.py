"""Fits to several plausible values or imputations, combined by Rubin's rules.

fit          fits each imputation, and returns the `PooledFitted` of `fitted`
rules        Rubin's rules and the D1 test, on arrays
field_rules  the ways in which a field of a result can be pooled
summary      the rule for each field of a fit's result, with `components` and `residuals`
analyses     the rules of the analyses that run on each imputation
uncertainty  the errors and df of the analyses that test the pooled coefficients

No figure depends on the order of the imputations.
"""
