"""Stage 2: read the columns that the model names."""
