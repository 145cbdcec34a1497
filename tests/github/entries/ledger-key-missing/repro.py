ledgers = {}
if "main" not in ledgers:
    raise KeyError("no ledger named main")


def check():
    assert ledgers["main"] == []
