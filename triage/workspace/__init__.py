"""The user's own machine. Only the command line, the notebook extension and MCP build a `Workspace`."""

from triage.workspace.model import Workspace

__all__ = ["Workspace"]
