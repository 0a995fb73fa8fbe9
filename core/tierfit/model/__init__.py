"""From a table and a specification to a `Design`: the arrays that an estimator needs.

`tierfit.fit` calls `build.build_design`, which takes the table through five stages. Each is a
folder, which imports only from the stages before it (`pyproject.toml` holds that contract).

1. `formula/`   Parse the formula.        text                 → `Formula`
2. `columns/`   Read the columns.         table                → a `Source` for each column
3. `rows/`      Choose the rows.          sources              → `Selection`, with its `Frame`
4. `terms/`     Code the terms.           selection            → `CodedTerms`
5. `matrices/`  Build the matrices.       coded terms          → the fields of a `Design`

The stages share `spec` (what the user asks for), `design` and `grouping` (what comes out),
`partitions` (rows divided into groups) and `threads`. The rest comes after them:

`checks/`      refuses matrices that cannot be estimated, or only with too much work
`derived/`     works from a finished design: its names, some of its rows, its coding of new rows
`imputations`  builds a design for each plausible value or imputation
`validation`   refuses a request without fitting it
`stored_estimator`  gives a specification the choices that its stored result records

Nothing here imports Numba, so that the web process can validate a model at once.
"""
