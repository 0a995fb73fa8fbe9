"""The example requests of `/docs`, and the reserved ids with which they work as they stand."""
