"""How well a model fits, and where its variance lies."""
