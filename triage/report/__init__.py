"""Reads a crash report, as people really paste it, into a `Report`."""

from triage.report.input.sources import read_parts, read_paths, read_stream, read_text
from triage.report.missing import REQUESTS
from triage.report.model import Error, Failure, Frame, Report

__all__ = [
    "REQUESTS",
    "Error",
    "Failure",
    "Frame",
    "Report",
    "read_parts",
    "read_paths",
    "read_stream",
    "read_text",
]
