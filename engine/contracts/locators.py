"""Locators say where a post is."""

from .plugin import Plugin


class Locator(Plugin):
    pass
