from tierfit.tables.stored import from_stored, to_stored


def as_stored(table):
    return from_stored(to_stored(table))
