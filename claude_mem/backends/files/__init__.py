"""The default store: JSON files in the repo and in HOME, with SQLite caches over them."""
