"""Tables: reading a data file, describing it, and making a new table from it.

`read.read_table` takes a file through these stages:

1. `source` and `compressed` give its bytes, its format and, for text, UTF-8.
2. `delimited`, or a reader in `formats/`, gives its `Contents`: the names and the raw cells. For
   text, `layout` finds the separator and header, `footer` the last row, and `pieces` parses.
3. `decimal_marks` and `missing` settle what the cells' spellings mean.
4. `columns`, `labelled` and `dates` turn each column into numbers, labels or times.
5. `codebook` joins them to a DataFrame, and `reading_notes` says what was decided.

A DataFrame that was sent to a server skips stages 2 to 4: see `formats.sent_frames`. `given` turns
whatever a caller of the library passes into a DataFrame.

`profile` and `overview` describe a table, `prepare` applies the `steps/`, and `stored` is the form
in which the service keeps it.
"""
