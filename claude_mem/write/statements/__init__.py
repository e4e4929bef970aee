"""Reads two short statements closely enough to tell a repeat from a change of mind."""
