"""What people do to a cluster. Nothing here prints or asks, so the commands and the dashboard can share it."""
