import logging
import sys


def fetch():
    try:
        raise ConnectionError("the mirror is down")
    except ConnectionError:
        logging.exception("could not fetch the metrics")


def broken_hook(*_):
    raise OSError("the crash reporter has no socket")


sys.excepthook = broken_hook
fetch()
print(1 / 0)
