"""Long-range studies. Pure: no database, clock, settings or HTTP."""
