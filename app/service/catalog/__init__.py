"""What a utility has declared: zones, meters, exclusions and keys."""
