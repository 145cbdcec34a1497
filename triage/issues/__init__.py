"""Reading GitHub issues, for the Action, Slack, the command line and the tracker index."""
