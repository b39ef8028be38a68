"""Writes layers to GIS files and spreadsheets."""
