"""Routes for forecasts, models, accuracy and exports."""
