"""Routes for readings, weather and measured demand."""
