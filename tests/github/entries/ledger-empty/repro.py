rows = []
if not rows:
    raise IndexError("the ledger has no rows")


def check():
    assert rows
