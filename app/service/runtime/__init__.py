"""What keeps the service running: workers, the scheduler, metrics and backups."""
