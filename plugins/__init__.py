"""Built-in plugins: all that knows a platform, a network, a hazard or a statistic."""
