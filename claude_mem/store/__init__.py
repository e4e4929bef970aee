"""The files, which are the truth: where they are, how they are read, and how they change."""
