"""Analyzers of text."""
