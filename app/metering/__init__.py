"""From readings to five-minute slots to a zone's demand. Pure: no database, clock or HTTP.

Read `zone_data`, then `resampling`, then `zone`, which calls the filters in `cleaning`.
`condensing` bounds the memory that a meter which reports every second takes.
"""
