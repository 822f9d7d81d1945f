"""Alerts, the detectors' state, and channels."""
