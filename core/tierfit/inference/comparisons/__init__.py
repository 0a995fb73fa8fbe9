"""Models side by side, and likelihood-ratio tests between them."""
