"""From a forecast to a reservoir's level and its pump plan. Pure: no database, clock or HTTP.

Flows are in m3/h, and storage is in m3 above the minimum level. Read in this order:

1. `reservoir`: the mass balance, and the reserve that a plan must keep.
2. `tariff`: weekly periods and dated prices, as a price for each step.
3. `pumps` and `flow_range`: the two kinds of station, and how each is scheduled.
4. `gauges`: the present level and inflow, from readings.
5. `plan`: what the service calls.

`config` holds the tuning constants.
"""
