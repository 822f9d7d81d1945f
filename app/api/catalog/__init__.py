"""Routes for zones, meters and keys."""
