"""The steps that prepare a table. Each changes a `Draft`, and gives notes on what it did."""
