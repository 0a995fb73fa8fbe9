"""The two ways to get jobs run: local worker processes, or Celery."""
