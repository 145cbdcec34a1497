import sys
from pathlib import Path

# `-m` puts the working directory first on the path, where a `csv.py` of the user's would be imported.
if not sys.flags.safe_path and Path(sys.path[0]) == Path.cwd():
    del sys.path[0]

from triage.cli import main

main()
