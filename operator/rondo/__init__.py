"""Rondo: periodic jobs that wait for each other, and jobs that never stop."""
