"""Time, units, the calendar and errors: what every other package shares."""
