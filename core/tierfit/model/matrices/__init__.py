"""Stage 5: build the matrices."""
