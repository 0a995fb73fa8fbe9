"""The measures and waves that the names of a wide table's columns speak of."""
