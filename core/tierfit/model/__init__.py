"""From a specification and a table to the arrays that an estimator needs."""
