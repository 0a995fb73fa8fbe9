"""A fit's pages: its summary, plots and exports, and all that can be run from it."""
