"""What is derived from a design once it is built."""
