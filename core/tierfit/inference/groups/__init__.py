"""What a fit says about each group."""
