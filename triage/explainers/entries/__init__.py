"""Known bugs: retrieval proposes entries, and their evidence decides."""
