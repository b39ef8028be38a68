"""What `damagemap train text` does."""
