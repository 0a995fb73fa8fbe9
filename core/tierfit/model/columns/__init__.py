"""Stage 2: read the columns that the model names.

`column.Column` is the one description of a column, which `tierfit.tables` uses too.
`inputs.read_sources` turns each into a `source.Source`: its values as plain arrays, with its gaps
and its range. For a new model, `doubts` then refuses columns whose meaning is unclear.
"""
