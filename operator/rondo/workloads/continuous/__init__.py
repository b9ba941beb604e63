"""The pods of a ContinuousJob."""
