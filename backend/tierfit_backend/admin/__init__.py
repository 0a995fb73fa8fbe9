"""What an administrator sees and does: counts and accounts, never the contents of a project."""
