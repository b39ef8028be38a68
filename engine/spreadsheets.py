"""Keeps strangers' text from running as a formula when a CSV file is opened."""

FORMULA_STARTS = ("=", "+", "-", "@")


def inert(value: object) -> object:
    """Text that a spreadsheet would run gets a leading apostrophe. Numbers stay as they are."""
    if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
