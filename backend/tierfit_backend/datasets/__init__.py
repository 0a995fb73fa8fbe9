"""Data sets: uploading, describing and deleting tables."""
