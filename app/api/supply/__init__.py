"""Reservoirs, tariffs, and the plans and alerts that come of them."""
