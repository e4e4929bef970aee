"""What is asked of the checkout and of git: commits, authors, and the code that an entry cites."""
