"""Real operators, a real cluster and real pods under faults, judged by what the pods write down: `make chaos`."""
