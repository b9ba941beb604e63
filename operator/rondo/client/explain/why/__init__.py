"""Why something waits or has failed, and the commands that mend it."""
