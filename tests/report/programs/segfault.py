import ctypes
import faulthandler
import threading


def read_null():
    ctypes.string_at(0)


faulthandler.enable()
threading.Thread(target=threading.Event().wait, daemon=True).start()
read_null()
