"""Building and reading Kubernetes Jobs and pods, whose fields nothing else knows. Pure."""
