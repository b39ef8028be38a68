"""Takes stored posts through the analyzers, to each post's result."""
