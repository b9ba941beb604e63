"""What a Notifier tells, when, and with which Job. Pure."""
