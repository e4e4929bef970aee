"""The plain types, the settings, and the protocols that the other packages meet at."""
