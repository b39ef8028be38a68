"""Analysis on several machines, which share only the database and the photo store."""
