"""Stage 6: refuse a design that cannot be estimated."""
