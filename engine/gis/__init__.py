"""Layers, and what GIS tools need to open them: roles, styles, projects and files."""
