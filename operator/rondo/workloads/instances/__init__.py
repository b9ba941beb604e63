"""The Jobs of a ScheduledJob's instances."""
