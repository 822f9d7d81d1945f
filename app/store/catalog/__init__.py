"""Zones, meters, exclusions and keys."""
