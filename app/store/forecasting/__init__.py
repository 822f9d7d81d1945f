"""Models, and the forecasts that were issued."""
