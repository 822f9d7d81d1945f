"""Night flow, losses, repairs and volumes."""
