"""Which zones lose water, how much, and the volumes that they take.

1. `daily`: a zone's readings as a few figures a day, with `gaps` estimated. All else rests on them.
2. `losses`: a zone's weekly night flow against its best, and what a repair saved.
3. `league`: zones side by side, in the order in which to survey them.
4. `volumes`: measured and estimated volumes by day, week and month.
"""
