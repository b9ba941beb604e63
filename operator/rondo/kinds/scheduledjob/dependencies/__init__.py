"""What a job waits for: its upstreams, the verdict on one instance, the backlog of many, and the graph."""
