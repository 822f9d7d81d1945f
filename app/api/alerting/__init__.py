"""Routes for alerts, channels and the overview."""
