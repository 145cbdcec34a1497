"""`triage fix`: repairing a project, and proving the repair by rehearsing its command."""

from triage.fix.result import Outcome, Repair
from triage.fix.start import repair
from triage.fix.undo import undo

__all__ = ["Outcome", "Repair", "repair", "undo"]
