"""Looking after a store and an installation."""
