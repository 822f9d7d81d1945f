"""Daily figures and repairs."""
