"""Bursts, leaks and meter faults, found in a zone's readings. Nothing here stores or sends.

A burst is raised when the measured flow has left a reference forecast, made before the day
began, by several times that forecast's usual residual. It ends when a CUSUM test finds the flow
back. A residual is always measured less forecast flow, in m3/h. Read in this order:

1. `alert`: what is raised, and the states that it goes through.
2. `detector`: `detect` runs every check on what has arrived. `replay` runs them over the past.
3. `measured`: the flow that the checks see. `late_readings`: what happens when it changes.
   `deliveries` and `held_values`: how far the silence of an on-change meter is believed.
4. `flow`: high and low flow, against each day's reference forecast.
5. `night_flow`, `night_rise` and `meter_faults`: the other checks, which need no forecast.

`config` holds the tuning constants of them all, but for those of `night_rise`.
"""
