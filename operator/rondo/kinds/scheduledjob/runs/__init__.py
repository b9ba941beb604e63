"""A task's part in the runs of its Pipeline."""
