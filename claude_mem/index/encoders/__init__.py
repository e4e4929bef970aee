"""Text to vectors: a converted model, a model in a child process, or an embeddings URL."""
