"""From readings to five-minute slots to a zone's demand. Pure: no database, clock or HTTP."""
