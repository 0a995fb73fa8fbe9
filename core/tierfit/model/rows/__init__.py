"""Stage 3: choose the rows."""
