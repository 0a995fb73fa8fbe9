"""Projects: who can see and change which data sets."""
