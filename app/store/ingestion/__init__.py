"""Readings, weather, imports and what undoes them."""
