"""Chooses among locators, with the gazetteer and the place statistics of an event."""
