"""Deciding what is worth keeping, and how it fits with what is kept already."""
