"""Claude Code: its hooks, and setting them up."""
