"""The Python that `triage notebook` prints, for a kernel to execute."""

import sys
from pathlib import Path

from triage.workspace.job import PROBE

_CODE = """\
def _triage_load():
    import importlib.util, sys
    spec = importlib.util.spec_from_file_location("_triage_kernel", {kernel!r})
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.load({command!r}, {probe!r})
_triage_load()
del _triage_load"""


def bootstrap() -> str:
    # `-I` keeps the kernel's PYTHONPATH and folder, with their other releases of our dependencies, out of triage.
    command = [sys.executable, "-I", "-m", "triage", "notebook", "--answer"]
    kernel = Path(__file__).with_name("kernel.py")
    return _CODE.format(kernel=str(kernel), command=command, probe=str(PROBE / "__init__.py"))
