"""Posts into the database, each once, and out of it again for good."""
