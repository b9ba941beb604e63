"""What to do about a ScheduledJob and its Backfills. Pure."""
