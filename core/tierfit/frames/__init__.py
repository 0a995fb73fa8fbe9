"""Results as tidy tables of numbers, for pandas, R and files."""
