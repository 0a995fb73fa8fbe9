library(testthat)
library(tierfit)

test_check("tierfit")
