"""Guards: checks the rules that entries carry against tool calls, commands and diffs."""
