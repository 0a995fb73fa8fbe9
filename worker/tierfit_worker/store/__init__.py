"""The database: its tables, its migrations and the files kept in it."""
