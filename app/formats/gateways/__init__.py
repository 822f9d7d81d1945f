"""What SCADA gateways post."""
