"""Opens what people bring, within limits, and hands ingestors its rows and records."""
