"""The data behind a model, before any model is assumed."""
