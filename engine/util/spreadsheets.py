"""Keeps strangers' text from running as a formula when a CSV file is opened."""

import re

# A spreadsheet that expects semicolons or tabs starts a new cell inside our quoted ones.
FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@])""")


def escape_formula(value: object) -> object:
    """Text gets an apostrophe wherever a formula could start. Numbers stay as they are."""
    return FORMULA_START.sub("'", value) if isinstance(value, str) else value
