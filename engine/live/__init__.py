"""The sources that a watch follows: live feeds and folders."""
