"""Power in closed form."""
