"""From a zone's demand to its next seven days. Pure: no database, clock or HTTP."""
