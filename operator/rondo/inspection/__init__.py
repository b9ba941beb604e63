"""Answers about manifests and jobs, shared by the command line and the dashboard."""
