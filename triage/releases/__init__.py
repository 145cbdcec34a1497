"""What each published release contains: which releases a traceback fits, and when each API came and went."""

from triage.releases.versions import Versions, versions_of

__all__ = ["Versions", "versions_of"]
