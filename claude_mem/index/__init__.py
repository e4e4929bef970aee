"""Searching a snapshot of the entries, by keywords and by vectors."""
