"""Sending alerts to webhooks, e-mail and chat."""
