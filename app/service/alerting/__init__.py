"""The live round, and what operators do with its alerts."""
