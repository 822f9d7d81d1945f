"""High and low flow: where the measured flow has left a reference forecast. Read in this order:

1. `reference` and `reference_maker`: each day's reference forecast. `history`: its input.
2. `residuals`: window residuals. `scale`: their usual size. `neighbours`: what others add.
3. `change_points`: the statistical tests for an event's onset and for its recovery.
4. `events`: an event's life, from `onset` to `recovery`. `baseline`: what it is measured against.
5. `allowances`: what is no event, though it has left the forecast.
"""
