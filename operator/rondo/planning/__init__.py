"""Cron, zones, periods and dependency rules. Pure; instants are whole seconds since the epoch."""
