"""The filters. Each takes one flow a slot, NaN where unknown, and flags the slots to drop.

`step` is the meter's step at each slot: twelve slots of an hourly meter are only one reading.
"""
