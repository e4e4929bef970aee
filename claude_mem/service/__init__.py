"""The resident service, one for each HOME: the warm model, the watchers, queued capture."""
