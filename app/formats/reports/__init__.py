"""A study's result, for people to read."""
