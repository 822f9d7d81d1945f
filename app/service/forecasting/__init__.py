"""Training models, issuing forecasts and evaluating them."""
