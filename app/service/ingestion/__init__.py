"""Readings and weather: storing them, and loading them again."""
