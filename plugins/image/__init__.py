"""Analyzers of photos."""
