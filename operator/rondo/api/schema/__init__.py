"""The shapes of the kinds, and of the Kubernetes types inside them, as JSON Schema."""
