"""Front ends parse, call Memory, and format."""
