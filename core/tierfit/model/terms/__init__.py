"""Stage 4: code the terms."""
