"""Files other than delimited text: one module for each library that reads them."""
