"""From a report to a verdict: retrieval proposes entries, and their evidence decides."""
