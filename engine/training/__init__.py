"""Training analyzers on labelled files, and scoring them."""
