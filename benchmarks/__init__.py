"""Each peer beside damagemap, on the same files in the same run."""
