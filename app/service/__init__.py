"""Use cases: where storage meets the maths."""
