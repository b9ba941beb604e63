"""What will run, worked out from manifests alone."""
