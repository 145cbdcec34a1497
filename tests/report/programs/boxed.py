import steps
from rich.console import Console
from rich.traceback import install

install(console=Console(width=60, force_terminal=True, stderr=True), show_locals=True)
steps.run()
