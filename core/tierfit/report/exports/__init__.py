"""Results as files: tables for a paper, a report, data, and code that repeats the fit."""
