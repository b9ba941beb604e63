"""The Runs of one Pipeline: their turns, their status, and how long they are kept."""
