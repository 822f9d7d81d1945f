"""Tables and queries: the only place that knows SQL or a dialect."""
