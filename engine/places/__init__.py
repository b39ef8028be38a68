"""Choosing among locators, the gazetteer, and what an event says about its places."""
