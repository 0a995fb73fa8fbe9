"""Stage 3: choose the rows.

`selection.choose_rows` leaves out those that lack a value or weigh nothing. A `frame.Frame` then
gives each column on the kept rows, as numbers, categories or groups.
"""
