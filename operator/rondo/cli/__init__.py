"""The rondo command."""
