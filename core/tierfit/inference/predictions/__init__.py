"""What a fitted model expects: for rows, for categories, and as a predictor changes."""
