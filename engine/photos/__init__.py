"""Photos: fetching, decoding, storing and grouping them."""
