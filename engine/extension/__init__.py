"""Finds, configures and lists plugins and trained models."""
