"""Moving memories in from other files."""
