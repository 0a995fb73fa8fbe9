"""Accounts: passwords, sessions, API tokens and one-time links."""
