"""Files to typed tables, and what is in their columns."""
