"""Routes for zones and meters."""
