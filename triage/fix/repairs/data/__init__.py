"""Files, columns, labels and tokens that do not suit the code that reads them."""
