"""A fit as an R script, and the file of data that the script reads."""
