"""What to do about a ContinuousJob. Pure."""
