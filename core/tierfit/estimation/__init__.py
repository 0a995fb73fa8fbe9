"""Estimators: from a design to estimates."""
