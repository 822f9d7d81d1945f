"""From a zone's demand to its next seven days. Pure: no database, clock or HTTP.

    flow = seasonal profile x level + regressors x their weights + weekday correction

A BP network gives the regressors' weights, and the band, from the circumstances of each
forecast step (the gating inputs). Read in this order:

1. `days`: demand, day types and weather as a table of local days.
2. `samples`: pairs of an origin and a target, which are what is learned and predicted.
3. `features`: the profile, its residuals, the regressors, and the design matrix that holds them.
4. `correction`: the last seven days' residual curves, and how they are weighted.
5. `network`: the varying-coefficient model, and its fit to the pinball loss. Its errors then give
   the `expected_flow`, and the bands of `sums`.
6. `model`: the three methods behind one interface. `classic` has that method's own profile.
7. `training`, then `forecast` and `total`: what the service calls.
8. `evaluation`: metrics and backtests.

`config` holds the tuning constants, and `smoothing` the filters that several steps share.
"""
