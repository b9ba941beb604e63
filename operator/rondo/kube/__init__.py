"""Calls to the Kubernetes API: the only importer of the client library."""
