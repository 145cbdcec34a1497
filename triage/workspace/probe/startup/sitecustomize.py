"""Starts the probe in any Python that has this folder on PYTHONPATH, then runs the `sitecustomize` that it hides.

Every Python that the job starts reads this file, so its syntax suits those that are too old for the probe.
"""

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [path for path in sys.path if os.path.abspath(path) != _here]

if sys.version_info >= (3, 9) and os.environ.get("TRIAGE_PROBE") and "_triage_probe" not in sys.modules:
    try:
        from importlib.machinery import ModuleSpec, SourceFileLoader

        _loader = SourceFileLoader("_triage_probe", os.path.join(os.path.dirname(_here), "__init__.py"))
        _probe = sys.modules["_triage_probe"] = type(sys)("_triage_probe")
        _probe.__spec__ = ModuleSpec("_triage_probe", _loader, origin=_loader.path, is_package=True)
        _probe.__path__ = [os.path.dirname(_here)]
        _probe.__package__ = "_triage_probe"
        _probe.__file__ = _loader.path
        _loader.exec_module(_probe)
        _probe.start(os.environ["TRIAGE_PROBE"], os.environ.get("TRIAGE_PROBE_EXTRA", ""))
    except Exception:
        pass

# If there is no other, the ImportError reaches `site`, which expects it.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
