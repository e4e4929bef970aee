"""The one way to write an entry: compare, plan, apply."""
