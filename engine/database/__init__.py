"""Reaching PostGIS: the embedded server, connections and migrations."""
