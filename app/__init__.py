"""Diurnal: water demand forecasts and burst alerts."""
