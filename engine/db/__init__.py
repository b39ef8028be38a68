"""Connections, the embedded server, the schema, roles, backups and the work queue."""
