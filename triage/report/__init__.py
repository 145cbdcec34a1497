"""Reads a crash report, as people really paste it, into a `Report`."""

from triage.report.missing import REQUESTS
from triage.report.model import Error, Failure, Frame, Report
from triage.report.redaction import printable, redact
from triage.report.sources import read_parts, read_paths, read_stream, read_text

__all__ = [
    "REQUESTS",
    "Error",
    "Failure",
    "Frame",
    "Report",
    "printable",
    "read_parts",
    "read_paths",
    "read_stream",
    "read_text",
    "redact",
]
