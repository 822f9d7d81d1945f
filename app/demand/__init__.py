"""Five-minute demand. Pure: no database, clock, settings or HTTP."""
