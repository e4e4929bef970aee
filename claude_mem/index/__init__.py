"""Caches over the files: the catalog, keywords, vectors, and what keeps them current."""
