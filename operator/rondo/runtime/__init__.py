"""The running operator: watches, cache, work queue, probes and metrics. The only importer of kopf."""
